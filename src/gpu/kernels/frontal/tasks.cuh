#pragma once

#include "gpu/kernels/board.cuh"
#include "gpu/kernels/frontal/arguments.hpp"
#include "gpu/kernels/memory.cuh"

// Parameters: T, and the side of a `tile`.
namespace gable::detail::gpu {

using Real = real_t<T>;
constexpr int threads = frontal_lanes * tile, per_lane = tile / frontal_lanes;

template <class Work>
__device__ __forceinline__ void for_each_drawn_task(const FrontalLaunch& args, const Work& work) {
  __shared__ unsigned drawn;
  while (true) {
    __syncthreads();
    if (threadIdx.x == 0) drawn = atomicAdd(args.ticket, 1U);
    __syncthreads();
    if (drawn >= args.tasks) return;
    work(drawn);
  }
}

}  // namespace gable::detail::gpu
