#pragma once

#include "harness/case.hpp"

namespace gable::bench {

struct Timer {
  Device device;
  Clock clock = Clock::device;
  Job reset;
  int burst = 1;  ///< calls in a row between two events

  /// The seconds that each of `calls` calls in a row took.
  std::vector<double> sample(const Job& job, int calls) const;
  /// Each job's median time, after a warm-up. The jobs take turns for about `seconds` in all, so that a drifting
  /// clock rate slows them alike.
  std::vector<double> medians(const std::vector<Job>& jobs, double seconds) const;
};

/// Bytes read and written each second by a large copy within the device. Measured once.
double copy_rate(Device device);

}  // namespace gable::bench
