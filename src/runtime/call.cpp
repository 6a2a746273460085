#include "runtime/call.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/devices/devices.hpp"
#include "runtime/fail.hpp"
#include "runtime/graphs/recording.hpp"
#include "runtime/memory/checking.hpp"
#include "runtime/profile.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/streams/watch.hpp"

namespace gable::detail {
namespace {

thread_local int profiled_depth = 0;

constexpr std::size_t most_watched_bytes = 16;
constexpr unsigned char unwritten = 0xa5;

/// A byte that still looks `unwritten` once others have changed may be late or may have that value: only a wait tells.
bool sees_all_arrive(std::span<const volatile unsigned char> bytes) {
  const auto has_arrived = [](unsigned char byte) { return byte != unwritten; };
  return watch_for([&] { return std::ranges::any_of(bytes, has_arrived); }) && std::ranges::all_of(bytes, has_arrived);
}

}  // namespace

Call::Call(const char* operation, Device device, std::int64_t bytes)
    : operation_(operation), bytes_(bytes), entered_(backend_of(device)) {
  if (const ActiveScope* scope = scope_on(device)) {
    stream_ = scope->handle;
    recording_ = scope->recording;
  }
  if (checking() && device.is_gpu() && !is_recorded()) {
    exceptions_ = std::uncaught_exceptions();
    watch_for_element_loops(operation, device);
    wait_and_blame("work that was queued before it, outside Gable, failed");
  }
  if (profiling() && !is_recorded()) {
    if (profiled_depth == 0) backend().wait(stream_);
    ++profiled_depth;
    start_ = std::chrono::steady_clock::now();
  }
  backend().begin_range(operation);
}

Call::~Call() noexcept(false) {
  backend().end_range();
  if (profiling() && !is_recorded() && --profiled_depth == 0) {
    wait_quietly(device());
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
    record_call(operation_, device(), bytes_, time.count());
  }
  if (checking() && std::uncaught_exceptions() == exceptions_) check_queued_work();
}

void Call::check_queued_work() const {
  if (checking() && device().is_gpu() && !is_recorded()) wait_and_blame("its work on the device failed");
}

void Call::wait_and_blame(const char* when) const {
  try {
    backend().wait(stream_);
  } catch (const DeviceError& error) {
    fail<DeviceError>("{}: {}: {}", operation_, when, error.what());
  }
  state_of(device()).streams.throw_faults(stream_);
}

void Call::upload(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  require_waitable();
  backend().copy({to, from, bytes}, stream_);
  wait();
}

void Call::download(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0 || bytes > StagingPages::bytes || device().is_cpu()) return upload(to, from, bytes);
  const StagingPages::Loan page(state_of(device()).staging_pages, backend());
  if (bytes > most_watched_bytes) {
    upload(page.data(), from, bytes);
  } else {
    require_waitable();
    std::memset(page.data(), unwritten, bytes);
    backend().copy({page.data(), from, bytes}, stream_);
    wait_unless(sees_all_arrive({static_cast<const volatile unsigned char*>(page.data()), bytes}));
  }
  std::memcpy(to, page.data(), bytes);
}

void Call::wait_unless(bool seen) const {
  Rehearsal::interrupt_if_dry();
  state_of(device()).streams.wait(operation_, stream_, seen);
}

void Call::require_waitable() const { state_of(device()).streams.refuse_while_recording(operation_); }

void* Call::recorded_zeros(std::size_t bytes) const { return recording_->zeros(bytes); }

FaultReport Call::fault_report() const { return {state_of(device()).streams.fault_of(stream_), operation_}; }

void Call::fail_for_want_of(const char* family) const {
  fail<DeviceError>("{}: {} has no {} routines", operation_, device().name(), family);
}

}  // namespace gable::detail
