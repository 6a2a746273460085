#pragma once

#include "portable/part.hpp"

// What the kernels of Precision::split and their launch logic agree on. A *line* is a row of A or a column of B.
//
// Each line is scaled by a power of two that brings its largest element just under 2¹⁵. An element x is then held as
// two halves, with x = high + 2⁻¹¹ low to within 2⁻²³ |x|. That fails for a *stray*, an element over 2²⁸ times smaller
// than the largest: it is held as 0, and its products are added afterwards. A line with more than two strays, an
// infinity or a NaN is *unfit*, and the tiles of C that it touches are computed without the split.
namespace gable::detail::gpu::split_precision {

/// Lines in a panel, which is also the side of a tile of C.
constexpr int panel_lines = 128;
/// Terms in a chunk. A packed panel is, for each chunk, 16 bytes of high halves for each line, and then the low ones.
constexpr int chunk_terms = 8, half_chunk_bytes = panel_lines * 16, chunk_bytes = 2 * half_chunk_bytes;
constexpr float low_weight = 0x1p-11F;

/// Starts as zeros.
struct LineNotes {
  uint32_t largest;  ///< the bits of the largest magnitude
  uint32_t strays;
  uint32_t last_stray, first_stray_inverted;  ///< positions; both forms grow by atomicMax

  /// The power of two that the line is scaled by.
  GABLE_PORTABLE int shift() const { return smaller(127 + 14 - static_cast<int>(largest >> 23), 127); }
};

enum PanelMark : uint32_t { has_strays = 1, is_unfit = 2 };

struct Lines {
  const float* data;
  int64_t count, line_stride, term_stride;
  LineNotes* notes;  ///< for whole panels
  uint32_t* marks;   ///< for each panel
  char* packed;

  GABLE_PORTABLE int panels() const { return static_cast<int>(ceil_div(count, panel_lines)); }
  GABLE_PORTABLE float at(int64_t line, int64_t term) const { return data[line * line_stride + term * term_stride]; }
};

/// How a pass over an operand is shared out. Each thread keeps to one line.
struct Sweep {
  bool along_lines;  ///< a block takes 8 lines and 32 chunks at a time, and not a panel and 2 chunks
  bool wide;         ///< a chunk is two aligned loads
  int blocks_across, rounds;

  GABLE_PORTABLE int lines() const { return along_lines ? 8 : panel_lines; }
};

constexpr int pack_threads = 256, chunks_in_round = 4;

struct PackArguments {
  Lines lines[2];
  Sweep sweeps[2];
  int64_t k, chunks;
  unsigned first_blocks;  ///< those of `lines[0]`
};

constexpr int multiply_threads = 384, exact_threads = 512;

struct MultiplyArguments {
  Lines a, b;
  int64_t k, chunks;
  float* c;
  int64_t row_stride, col_stride;
  float alpha, beta;
  Part part;

  GABLE_PORTABLE bool holds(int64_t i, int64_t j) const { return i < a.count && j < b.count && contains(part, i, j); }
  GABLE_PORTABLE float* element(int64_t i, int64_t j) const { return c + i * row_stride + j * col_stride; }
};

}  // namespace gable::detail::gpu::split_precision
