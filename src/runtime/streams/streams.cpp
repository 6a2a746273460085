#include "runtime/streams/streams.hpp"

#include <utility>

#include "runtime/fail.hpp"
#include "runtime/profile.hpp"

namespace gable::detail {

StreamUser& Streams::current() {
  ActiveScope* scope = scope_on(backend_.device());
  if (scope != nullptr && scope->recording != nullptr) scope = scope_on(backend_.device(), scope->outer);
  return scope != nullptr ? *scope : legacy_;
}

void Streams::begin_scope(StreamUser& scope, StreamHandle outer) {
  if (scope.handle != outer) backend_.order(outer, scope.handle);
  const std::lock_guard lock(mutex_);
  scopes_.push_back(&scope);
  scope.id = tick();
  has_scopes_ = true;
}

void Streams::end_scope(StreamUser& scope, StreamHandle outer) {
  pass_faults(scope.handle, outer);
  // Under one lock, so that another thread finds this scope's work either in the list or behind `outer`.
  const std::lock_guard lock(mutex_);
  std::erase(scopes_, &scope);
  if (scope.handle != outer) backend_.order(scope.handle, outer);
  has_scopes_ = !scopes_.empty();
}

void Streams::before_reuse(StreamUser& user, const LastUse& last) {
  if (user.arena != 0) return callers_.catch_up(user.arena, user.handle);
  if (!has_scopes_) return;
  if (std::max(last.by_any, last.user != user.id ? last.by_one : 0) <= user.caught_up) return;
  const EnteredDevice entered(backend_);
  const std::lock_guard lock(mutex_);
  const std::uint64_t now = clock_;
  // The legacy stream stands for scopes that have ended, and for per-thread streams, which only their threads can name.
  if (user.handle != nullptr) backend_.order(nullptr, user.handle);
  for (const StreamUser* scope : scopes_) {
    const StreamHandle other = scope->handle;
    if (other != user.handle && other != nullptr && other != backend_.per_thread_stream()) {
      backend_.order(other, user.handle);
    }
  }
  user.caught_up = now;
}

void Streams::refuse_while_recording(const char* operation) const {
  if (recording_on(backend_.device()) == nullptr) return;
  fail<DeviceError>("{}: cannot wait for {} while recording a graph, since the recorded work has not run", operation,
                    backend_.device().name());
}

void Streams::wait(const char* operation, StreamHandle stream, bool seen) {
  if (backend_.device().is_cpu()) return;
  refuse_while_recording(operation);
  if (!seen) backend_.wait(stream);
  record_event(Event::host_wait);
  throw_faults(stream);
}

void Streams::pass_faults(StreamHandle from, StreamHandle to) {
  if (!has_faults_) return;
  const std::lock_guard lock(mutex_);
  const StreamKey key(backend_, from);
  for (FaultSlot& slot : faults_) {
    if (slot.origin == key || slot.heir == key) slot.heir = {backend_, to};
  }
}

void Streams::throw_faults(StreamHandle stream) {
  if (!has_faults_) return;
  const std::lock_guard lock(mutex_);
  const StreamKey key(backend_, stream);
  for (const FaultSlot& slot : faults_) {
    if (slot.fault->operation == nullptr || (slot.origin != key && slot.heir != key)) continue;
    fail(std::exchange(*slot.fault, {}));
  }
}

Fault* Streams::fault_of(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  const StreamKey key(backend_, stream);
  const auto found = std::ranges::find(faults_, key, &FaultSlot::origin);
  if (found != faults_.end()) {
    if (found->fault->operation == nullptr) found->heir = key;
    return found->fault;
  }
  void* pinned = backend_.allocate(sizeof(Fault), Memory::pinned);
  if (pinned == nullptr) fail<MemoryError>("{}: there is no pinned memory left", backend_.device().name());
  faults_.push_back({new (pinned) Fault{}, key, key});
  has_faults_ = true;
  return faults_.back().fault;
}

}  // namespace gable::detail
