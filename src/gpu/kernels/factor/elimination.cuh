#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/factor/tile.cuh"

// Gaussian elimination with partial pivoting of an item in registers. Rows are never exchanged: one that becomes the
// pivot notes its position and drops out.
namespace gable::detail::gpu {

constexpr int unplaced = -1;

struct PivotRow {
  int owner;  ///< the member that holds it
  int slot;   ///< in the owner; other members have their own best here
};

/// The unplaced row with the largest element in column `k`. A NaN counts as the largest, so that it is reported.
__device__ inline PivotRow find_pivot(const T (&a)[slots][n], const int (&position)[slots], int k) {
  Real best = -1;
  int slot = 0;
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    const Real size = fmin(taxicab(a[s][k]), infinity());
    if (position[s] == unplaced && size > best) {
      best = size;
      slot = s;
    }
  }
  if constexpr (lanes == 1) {
    return {0, slot};
  } else {
    const Real largest = reduce_lanes<lanes>(best, [](Real x, Real y) { return fmax(x, y); });
    const int first = __ffs(static_cast<int>(ballot(best == largest) >> (lane_id() - member())));
    return {first - 1, slot};
  }
}

__device__ inline bool is_finite_number(T x) {
  return fabs(real_part(x)) < infinity() && fabs(imag_part(x)) < infinity();
}

/// Gives 0, or one more than the index of the first bad pivot. The positions start as `unplaced`, or n for a spare
/// slot.
__device__ __forceinline__ int eliminate(T (&a)[slots][n], int (&position)[slots]) {
  int status = 0;
#pragma unroll
  for (int k = 0; k < n; ++k) {
    const PivotRow row = find_pivot(a, position, k);
    const auto of_pivot_row = [&](int j) {
      T element = a[0][j];
#pragma unroll
      for (int s = 1; s < slots; ++s) element = row.slot == s ? a[s][j] : element;
      return from_member(element, row.owner);
    };
    const T pivot = of_pivot_row(k);
    if (status == 0 && !(pivot != T{} && is_finite_number(pivot))) status = k + 1;

    // A true division, so that equal rows cancel exactly and are found singular.
    T multiplier[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (member() == row.owner && s == row.slot) position[s] = k;
      const T quotient = a[s][k] / (pivot == T{} ? T(1) : pivot);
      multiplier[s] = position[s] == unplaced ? quotient : T{};
      a[s][k] = position[s] == unplaced ? quotient : a[s][k];
    }
#pragma unroll
    for (int j = k + 1; j < n; ++j) {
      const T top = of_pivot_row(j);
#pragma unroll
      for (int s = 0; s < slots; ++s) accumulate(a[s][j], -multiplier[s], top);
    }
  }
  return status;
}

}  // namespace gable::detail::gpu
