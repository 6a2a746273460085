#include <gable/detail/storage.hpp>
#include <gable/error.hpp>
#include <gable/stream.hpp>

#include <memory>

#include "runtime/call.hpp"
#include "runtime/devices/devices.hpp"
#include "runtime/fail.hpp"

namespace gable {

struct detail::StreamOwner {
  std::atomic<int> references = 1;
};

Stream Stream::create(Device device) {
  const detail::EnteredDevice entered(detail::backend_of(device));
  auto owner = std::make_unique<detail::StreamOwner>();
  void* native = entered.backend().create_stream();
  return {device, native, owner.release()};
}

Stream Stream::per_thread(Device device) { return wrap(detail::backend_of(device).per_thread_stream(), device); }

Stream::Stream(const Stream& other) noexcept : Stream(other.device_, other.native_, other.owner_) {
  if (owner_ != nullptr) ++owner_->references;
}

Stream& Stream::operator=(Stream other) noexcept {
  std::swap(device_, other.device_);
  std::swap(native_, other.native_);
  std::swap(owner_, other.owner_);
  return *this;
}

Stream::~Stream() {
  if (owner_ == nullptr || --owner_->references != 0) return;
  delete owner_;
  if (!detail::lost_to_fork(device_)) detail::backend_of(device_).destroy_stream(native_);
}

void Stream::synchronize() const {
  detail::DeviceState& state = detail::state_of(device_);
  const detail::EnteredDevice entered(state.backend);
  state.streams.wait("synchronize", native_);
}

StreamScope::StreamScope(const Stream& stream) {
  detail::DeviceState& state = detail::state_of(stream.device());
  const detail::EnteredDevice entered(state.backend);
  if (detail::recording_on(stream.device()) != nullptr) {
    detail::fail<DeviceError>("StreamScope: cannot leave the stream on which a graph is being recorded");
  }
  auto scope = std::make_unique<detail::ActiveScope>(stream);
  scope->handle = stream.native().handle;
  if (stream.device().is_gpu()) state.streams.begin_scope(*scope, state.streams.current().handle);
  scope->outer = detail::innermost_scope;
  detail::innermost_scope = scope_ = scope.release();
}

StreamScope::~StreamScope() {
  const std::unique_ptr<detail::ActiveScope> scope(scope_);
  unlink_scope(*scope);
  if (scope->stream.device().is_cpu()) return;
  try {
    detail::DeviceState& state = detail::state_of(scope->stream.device());
    const detail::EnteredDevice entered(state.backend);
    state.streams.end_scope(*scope, state.streams.current().handle);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
}

Stream current_stream(Device device) {
  const detail::ActiveScope* scope = detail::scope_on(device);
  return scope != nullptr ? scope->stream : Stream::wrap(nullptr, device);
}

void* detail::stream_zeros(const Call& call, std::size_t bytes) {
  if (ActiveScope* scope = scope_on(call.device())) {
    if (scope->zeros.data() == nullptr) {
      Buffer fresh(bytes, call.device());
      call.zero(fresh.data(), bytes);
      scope->zeros = std::move(fresh);
    }
    return scope->zeros.data();
  }
  DeviceState& state = state_of(call.device());
  std::call_once(state.legacy_zeros_made, [&] {
    void* fresh = call.backend().allocate(bytes, Memory::device);
    if (fresh == nullptr) fail<MemoryError>("{}: {} has no memory left", call.operation(), call.device().name());
    call.zero(fresh, bytes);
    state.legacy_zeros = fresh;
  });
  return state.legacy_zeros;
}

void detail::wait_quietly(Device device) noexcept {
  try {
    DeviceState& state = state_of(device);
    const EnteredDevice entered(state.backend);
    state.backend.wait(state.streams.current().handle);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): as above
  }
}

void synchronize(Device device) { current_stream(device).synchronize(); }

}  // namespace gable
