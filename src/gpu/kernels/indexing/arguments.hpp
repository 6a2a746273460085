#pragma once

#include "gpu/kernels/fast_divisor.hpp"
#include "portable/coefficient.hpp"
#include "portable/fault.hpp"
#include "portable/indexed.hpp"

namespace gable::detail::gpu {

constexpr int indexing_threads = 256;

struct GatherArguments {
  Indexed job;
  FaultReport report;
  FastDivisor inner;  ///< the accesses along the axis that is contiguous in the output
  int accesses;       ///< or the elements of a run
  Coefficient factor = {};
};

/// Sorted entries whose sum is made ahead of time, if they all go to one place.
constexpr int scatter_chunk = 256;

struct ScatterArguments {
  Indexed job;
  FaultReport report;
  void* keys;
  const void* entries;  ///< null if the lines are in the order of the keys
  void* chunk_sums;     ///< a line for each whole chunk, or null
  FastDivisor lanes;    ///< the threads that share a line
  int stretch;          ///< of sorted entries: a multiple of those that a thread has in flight
};

struct RangeArguments {
  RangeSums job;
  FaultReport report;
  int64_t groups;  ///< of lines: group g has the lines g, g + groups and so on
  int repeats;     ///< lines in a group
};

}  // namespace gable::detail::gpu
