#pragma once

#include "portable/cg_state.hpp"

namespace gable::detail::gpu {

constexpr int cg_held_entries = 8;

struct CgArguments {
  const void* offsets;
  const void* columns;
  const void* values;
  const void* inverse_diagonal;  ///< or null
  const void* weights;           ///< of r in its norm, or null
  void* x;
  void* r;
  void* p;
  int64_t x_stride, rows;
  double scale, threshold;
  int64_t iterations;
  CgState state;

  CgState* result;
  unsigned* arrivals;  ///< 0 at the start
  void* block_sums;    ///< two sets of two for each block
  void* directions;    ///< z and p for each row
};

}  // namespace gable::detail::gpu
