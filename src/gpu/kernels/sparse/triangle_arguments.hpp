#pragma once

#include "portable/base.hpp"

namespace gable::detail::gpu {

constexpr int triangle_threads = 128;

struct TriangleArguments {
  const void *offsets, *columns;
  void* values;
  const void* order;           ///< of the rows, or null for the natural one
  void* board;                 ///< a result for each row and column, all of whose bits start as ones
  unsigned long long* ticket;  ///< likewise
  const void* b;
  int64_t b_row_stride, b_col_stride;
  int64_t rows, cols;
  int direction;  ///< 1 for the lower triangle, and -1 for the upper
  bool unit, conjugated;
};

}  // namespace gable::detail::gpu
