#include "runtime/rehearsal.hpp"

#include "runtime/memory/checking.hpp"
#include "runtime/profile.hpp"
#include "runtime/streams/streams.hpp"

namespace gable::detail {
namespace {

thread_local const Rehearsal* current_rehearsal = nullptr;

/// Doing more than this again would cost more than it saves.
constexpr std::chrono::seconds longest_repeated{1};

}  // namespace

// A recording would keep what a dry run began with, and checking and profiling wait after each step.
Rehearsal::Rehearsal(Device device) : device_(device) {
  if (device.is_cpu() || current_rehearsal != nullptr || recording_on(device) != nullptr || checking() || profiling())
    return;
  start_ = std::chrono::steady_clock::now();
  current_rehearsal = this;
}

Rehearsal::~Rehearsal() {
  if (current_rehearsal == this) current_rehearsal = nullptr;
  for (const auto& binary : compiling_) binary.wait();
}

bool Rehearsal::is_dry() { return current_rehearsal != nullptr && !current_rehearsal->compiling_.empty(); }

bool Rehearsal::may_run_dry() {
  return is_dry() || (current_rehearsal != nullptr &&
                      std::chrono::steady_clock::now() - current_rehearsal->start_ < longest_repeated);
}

void Rehearsal::miss(std::shared_future<std::string> binary) {
  current_rehearsal->compiling_.push_back(std::move(binary));
}

void Rehearsal::interrupt_if_dry() {
  if (!is_dry()) return;
  wait_quietly(current_rehearsal->device_);  // earlier kernels may still write to the job's memory on the host
  throw Interruption{};
}

}  // namespace gable::detail
