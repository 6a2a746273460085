#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/factor/arguments.hpp"
#include "portable/rank.hpp"
#include "portable/small/jacobi.hpp"

// A block reads a status in each lane of its warps, and then takes the doubtful items among those in turn. Such items
// are rare, so the kernels keep their code from being unrolled, which would take three times as long to compile.
//
// Parameter: T.
namespace gable::detail::gpu {

struct Block {
  __device__ static void sync() { __syncthreads(); }

  template <class Value, class Combine>
  __device__ Value reduce(Value value, Combine combine) const {
    __shared__ Value of_warp[most_settling_threads / warp_size];
    value = reduce_lanes(value, combine);
    sync();
    if (size == warp_size) return value;
    if (lane_id() == 0) of_warp[warp_id()] = value;
    sync();
    constexpr int most_warps = most_settling_threads / warp_size;
    const int own = lane_id() % most_warps, warps = size / warp_size;
    value = of_warp[smaller(own, warps - 1)];
#pragma unroll 1
    for (int distance = 1; distance < warps; distance *= 2) {
      const Value other = shuffle_xor(value, distance);
      if ((own & distance) == 0 && own + distance < warps) value = combine(value, other);
    }
    return shuffle(value, 0);
  }

  static constexpr int lanes = 32;
  int rank = threadIdx.x, size = blockDim.x;
};

template <class Careful, class Problems>
__device__ inline void settle_each(const SettleArguments<Problems>& args) {
  using Wide = wide_t<T>;
  const Problems& all = args.problems;
  Wide* const workspace = args.workspaces == nullptr
                              ? dynamic_shared<Wide>()
                              : static_cast<Wide*>(args.workspaces) + blockIdx.x * args.workspace_elements;
  // Neighbouring items go to different blocks, unless there are so many that reading their statuses takes time.
  const int run = all.count >= int64_t{gridDim.x} * warp_size * warp_size ? warp_size : 1;
  const int64_t step = run == 1 ? gridDim.x : 1;
  for (int64_t first = int64_t{blockIdx.x} * run; first < all.count; first += int64_t{gridDim.x} * warp_size) {
    const int64_t own = first + lane_id() * step;
    for (uint64_t left = ballot(own < all.count && all.status[own] == Verdict::doubtful); left != 0; left &= left - 1) {
      const int64_t item = first + (__ffsll(static_cast<long long>(left)) - 1) * step;
      const Verdict verdict = Careful(all, item, workspace, {}).run();
      __syncthreads();
      if (threadIdx.x == 0) all.report(item, verdict);
    }
  }
}

}  // namespace gable::detail::gpu
