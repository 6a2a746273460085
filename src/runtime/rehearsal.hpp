#pragma once

#include <gable/device.hpp>

#include <chrono>
#include <future>
#include <string>
#include <vector>

namespace gable::detail {

/// Compiles the kernels of a job at once, and not in turn, where the cache lacks them.
///
/// From its first missing kernel on, the job runs dry: it launches nothing, and each further missing kernel starts to
/// compile on a thread of its own. That goes on until the job ends or needs a result from the device. Once the kernels
/// are ready it starts again. So a job must change nothing but what it returns, or stores after a wait.
class Rehearsal {
 public:
  template <class Job>
  static auto of(Device device, const Job& job) {
    while (true) {
      const Rehearsal rehearsal(device);
      try {
        auto result = job();
        if (rehearsal.compiling_.empty()) return result;
      } catch (const Interruption&) {
        if (rehearsal.compiling_.empty()) throw;  // to an outer job
      }
    }
  }

  /// Whether this thread's job runs dry, or could from here on.
  GABLE_API static bool is_dry();
  GABLE_API static bool may_run_dry();
  /// Makes it run dry. It starts again once `binary` is ready.
  GABLE_API static void miss(std::shared_future<std::string> binary);
  /// Ends a dry run. It is for before work that needs what the kernels so far would have written.
  GABLE_API static void interrupt_if_dry();

 private:
  struct Interruption {};

  explicit Rehearsal(Device device);
  Rehearsal(const Rehearsal&) = delete;
  ~Rehearsal();

  Device device_;
  std::chrono::steady_clock::time_point start_;
  mutable std::vector<std::shared_future<std::string>> compiling_;
};

}  // namespace gable::detail
