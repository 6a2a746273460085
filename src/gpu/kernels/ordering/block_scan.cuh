#pragma once

#include "gpu/kernels/collective.cuh"

namespace gable::detail::gpu {

/// The sum of the values of the threads before this one. The whole block must call it.
template <int Threads, class T>
__device__ inline T sum_before_thread(T value) {
  __shared__ T of_warp[Threads / warp_size];
  const T through = scan_lanes(value);
  __syncthreads();  // an earlier call may still be reading
  if (lane_id() == warp_size - 1) of_warp[warp_id()] = through;
  __syncthreads();
  T before = through - value;
  for (int warp = 0; warp < warp_id(); ++warp) before += of_warp[warp];
  return before;
}

}  // namespace gable::detail::gpu
