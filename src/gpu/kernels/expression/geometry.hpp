#pragma once

#include "gpu/kernels/fast_divisor.hpp"

namespace gable::detail::gpu::fused {

constexpr int block_threads = 256;
constexpr int max_tile_height = 128;
constexpr int short_lines_each = 3;     ///< for a thread of short_lines.cuh
constexpr int most_softmax_items = 16;  ///< of a line that a thread keeps in registers
constexpr int long_softmax_threads = 512;
constexpr int shifted_sum_bytes = 32;        ///< that each block of a long line hands to the others
constexpr int counter_pitch = 32;            ///< which gives each counter that blocks wait on a cache line
constexpr int column_softmax_rows = 8;       ///< of a pack of columns that a thread keeps in registers
constexpr int staged_line_bytes = 16 << 10;  ///< of a block of staged_lines.cuh
constexpr int column_cumsum_threads = 128;

GABLE_PORTABLE constexpr int max_softmax_threads(int value_bytes) { return 4096 / value_bytes; }

/// The columns of a pack whose totals go through shared memory at once.
GABLE_PORTABLE constexpr int merged_together(uint64_t accumulator_bytes, int width) {
  return accumulator_bytes * width <= 64 ? width : 1;
}

struct ArrayArgument {
  void* data;
  int64_t strides[3];
};

/// How a pass is divided among threads. None of it is compiled in, so no size needs a kernel of its own.
struct Geometry {
  FastDivisor inner;   ///< the extent of the last axis
  FastDivisor middle;  ///< of the one before
  int64_t size;
  int64_t lines;     ///< that are reduced or scanned
  int64_t length;    ///< of each
  int32_t packed;    ///< for a map, whether every array allows accesses of `pack_size` elements
  int32_t along;     ///< threads of a block that share a line; for tiles, log2 of their width
  int32_t across;    ///< lines, or packs of them, side by side in a block; for tiles, log2 of their height
  int32_t segments;  ///< blocks that share a line
  void* partials;    ///< one result for each of them
  unsigned* counters;
};

}  // namespace gable::detail::gpu::fused
