#include "runtime/call.hpp"

#include "runtime/devices.hpp"
#include "runtime/fail.hpp"
#include "runtime/pending.hpp"
#include "runtime/profile.hpp"

namespace gable::detail {
namespace {

thread_local int profiled_depth = 0;

Backend& settled_backend(Device device) {
  settle();
  return backend_of(device);
}

}  // namespace

void settle() {
  if (pending != nullptr) pending->finish();
}

Call::Call(const char* operation, Device device, std::int64_t bytes)
    : operation_(operation), bytes_(bytes), entered_(settled_backend(device)) {
  const ActiveScope* scope = scope_on(device);
  stream_ = scope != nullptr ? scope->handle : nullptr;
  if (profiling()) {
    if (profiled_depth == 0) backend().wait(stream_);
    ++profiled_depth;
    start_ = std::chrono::steady_clock::now();
  }
  backend().begin_range(operation);
}

Call::~Call() {
  backend().end_range();
  if (!profiling() || --profiled_depth != 0) return;
  try {
    backend().wait(stream_);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
    record_call(operation_, device(), bytes_, time.count());
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
}

void Call::upload(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  backend().copy({to, from, bytes}, stream_);
  wait();
}

void Call::download(void* to, const void* from, std::size_t bytes) const { upload(to, from, bytes); }

void Call::wait() const { state_of(device()).streams.wait(stream_); }

FaultReport Call::fault_report() const { return {state_of(device()).streams.fault_of(stream_), operation_}; }

void Call::fail_for_want_of(const char* family) const {
  fail<DeviceError>("{}: {} has no {} routines", operation_, device().name(), family);
}

}  // namespace gable::detail
