#pragma once

#include <atomic>
#include <chrono>

namespace gable::detail {

/// Spins until `arrived()` sees a device's write in pinned memory, which on an H100 is 2 µs before a wait for the
/// stream would end. False if that takes so long that the gain no longer matters.
template <class Arrived>
bool watch_for(const Arrived& arrived) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!arrived()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  return true;
}

}  // namespace gable::detail
