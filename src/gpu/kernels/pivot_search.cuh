#pragma once

#include "gpu/kernels/collective.cuh"
#include "portable/numbers.hpp"

// The search for LU's pivot among rows that threads hold in registers.
//
// Parameters: T, and strip, the columns that a thread holds.
namespace gable::detail::gpu {

/// A NaN counts as the largest, so that it is reported.
__device__ inline real_t<T> pivot_size(T x) { return fmin(taxicab(x), real_t<T>(__int_as_float(0x7f800000))); }

/// The first lane with the largest `size`, which is not NaN, and is -1 in a lane that has none.
template <class Real>
__device__ inline int lane_of_largest(Real size) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  int words[sizeof size / 4];
  memcpy(words, &size, sizeof size);
  bool largest = words[sizeof size / 4 - 1] == __reduce_max_sync(~0U, words[sizeof size / 4 - 1]);
  if constexpr (sizeof size == 8) {
    const unsigned low = largest ? words[0] : 0;
    largest &= low == __reduce_max_sync(~0U, low);
  }
#else
  const bool largest = size == reduce_lanes(size, [](Real a, Real b) { return fmax(a, b); });
#endif
  const uint64_t votes = ballot(largest);
  return (warp_size == 32 ? __ffs(static_cast<int>(votes)) : __ffsll(static_cast<long long>(votes))) - 1;
}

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
