#pragma once

#include "gpu/kernels/collective.cuh"
#include "portable/numbers.hpp"

// The search for LU's pivot among rows that threads hold in registers.
//
// Parameters: T, and strip, the columns that a thread holds.
namespace gable::detail::gpu {

/// A NaN counts as the largest, so that it is reported.
__device__ inline real_t<T> pivot_size(T x) { return fmin(taxicab(x), real_t<T>(__int_as_float(0x7f800000))); }

/// The best row of a warp, or of a block.
struct alignas(16) Candidate {
  T row[strip];
  real_t<T> size;
  int place;
};

/// Of no more than a warp has lanes. The whole warp must call it.
__device__ inline const Candidate& best_of(const Candidate* all, int count) {
  return all[lane_of_largest(lane_id() < count ? all[lane_id()].size : -1)];
}

}  // namespace gable::detail::gpu
