#pragma once

#include "portable/base.hpp"

// What the kernels of the portable LAPACK and their launch logic agree on.
namespace gable::detail::gpu::lapack {

/// A batch of column-major matrices, and a few columns of each from the diagonal down.
struct Panel {
  void* data;
  int64_t count, item_stride;
  int64_t rows, lead;  ///< of the whole matrices
  int64_t first;
  int width;

  template <class T>
  GABLE_PORTABLE T* corner(int64_t item) const {
    return static_cast<T*>(data) + item * item_stride + first * (lead + 1);
  }
};

constexpr int widest_panel = 32, corner_threads = 64;

struct CornerArguments {
  Panel panel;
  int32_t* info;
};

/// A block of `exchange_rows` has a thread for each row that may move, in `exchange_lanes` columns at a time.
constexpr int exchange_lanes = 4, exchange_threads = 2 * widest_panel * exchange_lanes, exchange_columns = 32;

struct PivotArguments {
  Panel panel;
  int32_t* swaps;
  bool staged;  ///< the panel fits in shared memory
};

constexpr int reflector_panel = 16, reflector_threads = 256;

struct ReflectArguments {
  void* corner;        ///< the diagonal element of the column that is reflected
  int64_t rows, lead;  ///< from there
  int cols;
  void* tau;  ///< null for a panel's first launch, which only prepares column 1
  /// Lines of `reflector_panel` wide numbers: the pivot's row, and then each block's sums.
  const void* prepared;
  void* preparing;
};

struct BalanceArguments {
  void* data;
  int64_t rows, cols, parts;  ///< `parts` blocks share a column
  int32_t* exponents;
};

}  // namespace gable::detail::gpu::lapack
