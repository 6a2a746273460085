#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/factor/tile.cuh"
#include "portable/small/lane_math.hpp"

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
  } else if constexpr (lanes == warp_size) {
    return {lane_of_largest(best), slot};
  } else {
    const Real largest = reduce_lanes<lanes>(best, [](Real x, Real y) { return fmax(x, y); });
    const int first = __ffs(static_cast<int>(ballot(best == largest) >> (lane_id() - member())));
    return {first - 1, slot};
  }
}

__device__ inline bool is_finite_number(T x) {
  return fabs(real_part(x)) < infinity() && fabs(imag_part(x)) < infinity();
}

/// Pivots that one loop takes, so that a large order compiles about as quickly as a small one.
constexpr int loop_steps = ceil_div(n, is_complex_number<T> ? 4 : 8);

/// Takes the pivots from `First` on. Each step of a loop finds its column in the place `First`, and moves it to the end
/// while the others move down.
template <int First>
__device__ __forceinline__ void eliminate_from(T (&a)[slots][n], int (&position)[slots], int& status) {
  constexpr int steps = smaller(loop_steps, n - First), width = n - First;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const PivotRow row = find_pivot(a, position, First);
    T top[width];
#pragma unroll
    for (int j = 0; j < width; ++j) {
      T element = a[0][First + j];
#pragma unroll
      for (int s = 1; s < slots; ++s) element = pick(row.slot == s, a[s][First + j], element);
      top[j] = from_member(element, row.owner);
    }
    const T pivot = top[0];
    if (status == 0 && !(pivot != T{} && is_finite_number(pivot))) status = First + step + 1;

    // A true division, so that equal rows cancel exactly and are found singular.
    T multiplier[slots], finished[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (member() == row.owner && s == row.slot) position[s] = First + step;
      const T quotient = a[s][First] / (pivot == T{} ? T(1) : pivot);
      multiplier[s] = position[s] == unplaced ? quotient : T{};
      finished[s] = position[s] == unplaced ? quotient : a[s][First];
    }
#pragma unroll
    for (int j = First + 1; j < n; ++j) {
      const T above = pick(j <= n - steps || j < n - step, top[j - First], T{});
#pragma unroll
      for (int s = 0; s < slots; ++s) accumulate(a[s][j - 1] = a[s][j], -multiplier[s], above);
    }
#pragma unroll
    for (int s = 0; s < slots; ++s) a[s][n - 1] = finished[s];
  }
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    T turned[width];
#pragma unroll
    for (int j = 0; j < width; ++j) turned[(j + steps) % width] = a[s][First + j];
#pragma unroll
    for (int j = 0; j < width; ++j) a[s][First + j] = turned[j];
  }
  if constexpr (First + steps < n) eliminate_from<First + steps>(a, position, status);
}

/// Gives 0, or one more than the index of the first bad pivot. The positions start as `unplaced`, or n for a spare
/// slot.
__device__ __forceinline__ int eliminate(T (&a)[slots][n], int (&position)[slots]) {
  int status = 0;
  eliminate_from<0>(a, position, status);
  return status;
}

}  // namespace gable::detail::gpu
