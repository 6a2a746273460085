#pragma once

#include "gpu/kernels/factor/tile.cuh"

// Substitution with an item in registers, for a vector whose elements are dealt round the lanes as its rows are.
namespace gable::detail::gpu {

/// Forward or back substitution.
template <bool Forward>
__device__ inline void sweep(Sweep kind, const T (&a)[slots][n], const Divisor<T> (&diagonal)[slots], T (&x)[slots]) {
  if (kind == Sweep::none) return;
#pragma unroll
  for (int step = 0; step < n; ++step) {
    const int k = Forward ? step : n - 1 - step, holder = k / lanes;
    if (kind == Sweep::stored && row_of(holder) == k) x[holder] = diagonal[holder].into(x[holder]);
    const T known = from_member(x[holder], k % lanes);
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (Forward ? s >= holder && row_of(s) > k : s <= holder && row_of(s) < k) accumulate(x[s], -a[s][k], known);
    }
  }
}

__device__ inline ItemArray from_column(ItemArray array, int64_t column) {
  array.data = static_cast<T*>(array.data) + column * array.col;
  return array;
}

}  // namespace gable::detail::gpu
