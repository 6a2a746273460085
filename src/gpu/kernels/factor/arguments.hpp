#pragma once

#include "portable/base.hpp"
#include "portable/coefficient.hpp"
#include "portable/plain_lu.hpp"
#include "portable/rank.hpp"

namespace gable::detail::gpu {

/// A batch of matrices, with strides in elements.
struct ItemArray {
  void* data;
  int64_t item, row, col;
  bool flat;  ///< contiguous, and row-major
};

/// Where the rows and items of a warp's tile lie in shared memory, in elements.
struct TilePitch {
  int row, item;
};

/// Pads so that lanes which each read `width` elements of their own row hit distinct banks. `lanes` share an item.
GABLE_PORTABLE constexpr TilePitch tile_pitch(int rows, int cols, int width, int lanes, int element_bytes) {
  const int packs = cols / width;
  if (lanes == 1) return {cols, (rows * packs | 1) * width};
  const int row = packs | 1, banks = 128 / (width * element_bytes);
  int item = rows * row;
  while ((item - lanes * row) % banks != 0) ++item;
  return {row * width, item * width};
}

/// The elements that move as one access to an array of Gable's own.
GABLE_PORTABLE constexpr int flat_width(int cols, int element_bytes) {
  return cols * element_bytes % 16 == 0 ? 16 / element_bytes : 1;
}

struct Tiling {
  int64_t count;        ///< of items
  int64_t first_block;  ///< of this launch, where one grid does not hold them all
  int elements;         ///< of each warp's tile
};

struct SmallFactorArguments {
  Tiling tiling;
  ItemArray a, factors;
  int32_t* permutation;
  int32_t* status;
  bool conjugated;  ///< for Cholesky
};

struct SubstituteArguments {
  Tiling tiling;
  ItemArray a, b, x;
  const int32_t* permutation;
  Coefficient alpha;
  Sweep lower, upper;
  bool mirrored, conjugated;
  int64_t cols;
};

struct SmallSystemArguments {
  Tiling tiling;
  ItemArray a, b, x;
  Systems systems;
};

/// For lu_panel.cu, whose comment has the terms.
struct LuPanelArguments {
  void* a;  ///< by rows
  int64_t lead;
  int n, first, width;
  int left, right;  ///< the columns of the panel's block
  int32_t* permutation;
  /// Where each of the panel's pivots came from, and then where each of its first rows went. Later panels' follow.
  int32_t* moves;
  void* board;  ///< zeros before the first panel
};

constexpr int largest_lu_crew = 32, lu_exchange_threads = 256;
/// The 32-bit words of a `Candidate` that are in use.
GABLE_PORTABLE constexpr int candidate_words(int strip, int element_bytes, int real_bytes) {
  return (strip * element_bytes + real_bytes) / 4 + 1;
}

struct SmallFitArguments {
  Tiling tiling;
  ItemArray a;
  Fits fits;
};

/// The outputs are contiguous and row-major, and those that the kernel is not specialised for are null.
struct SmallDecompositionArguments {
  Tiling tiling;
  ItemArray a;
  bool conjugated;
  void *left, *right, *values;  ///< Q and R; the eigenvectors and values; or U, V and the values
  int32_t* status;
};

constexpr int most_settling_threads = 512;

/// A `CarefulSolve` or a `CarefulFit` of the doubtful items.
template <class Problems>
struct SettleArguments {
  Problems problems;
  void* workspaces;  ///< one for each block, or null if they lie in shared memory
  int64_t workspace_elements;
};

/// The rows or columns that a block of systems.cu scales, and the threads that share each.
constexpr int scaled_lines = 32, line_threads = 8, system_threads = scaled_lines * line_threads;

constexpr int mending_threads = 256;

/// The most that narrow.cu takes.
constexpr int narrow_rows = 256, narrow_columns = 8;

struct NarrowArguments {
  StridedItems l, x;
  int64_t count;
  int n, cols;
  bool unit, conjugated;
};

struct ComposeSwapsArguments {
  const int32_t* swaps;
  int32_t* permutation;
  int64_t count, n;
};

struct PermuteRowsArguments {
  ItemArray b, x;
  const int32_t* permutation;
  int64_t count, rows, cols;
};

constexpr int small_factor_threads = 128;

struct PanelArguments {
  void* a;
  void* squares;  ///< `panel` elements for each column
  int64_t n, lead;
  int64_t first;  ///< the panel's first column
  int64_t band;   ///< how far above the diagonal the updates write
};

/// One for each 4 × 4 elements of the tallest strip that is updated.
GABLE_PORTABLE constexpr int panel_threads(int panel, int below) { return 2 * (panel + below - 32); }

}  // namespace gable::detail::gpu
