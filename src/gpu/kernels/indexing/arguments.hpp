#pragma once

#include "portable/fault.hpp"
#include "portable/indexed.hpp"

namespace gable::detail::gpu {

constexpr int indexing_threads = 256;

struct GatherArguments {
  Indexed job;
  FaultReport report;
  int lanes_log2;  ///< threads along the axis that is contiguous in the output
  int64_t tiles_across, tiles;
};

/// Sorted entries whose sum is made ahead of time, if they all go to one place.
constexpr int scatter_chunk = 256;
/// The most elements of a line that one thread sums.
constexpr int scatter_span = 8;

struct ScatterArguments {
  Indexed job;
  FaultReport report;
  int64_t* keys;
  const int64_t* entries;
  void* chunk_sums;  ///< a line for each whole chunk
  int64_t lanes;     ///< the threads that share a line
};

struct RangeArguments {
  RangeSums job;
  FaultReport report;
  int64_t groups;  ///< of lines: group g has the lines g, g + groups and so on
  int repeats;     ///< lines in a group
};

}  // namespace gable::detail::gpu
