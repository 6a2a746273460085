#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/items/arguments.hpp"
#include "gpu/kernels/memory.cuh"
#include "portable/small/lane_math.hpp"

// The threads that share an item. The teams of a warp must take the same branches up to each of these calls.
//
// Parameters: T, and team, a power of two.
namespace gable::detail::gpu {

using Real = real_t<T>;
constexpr int pack = 16 / sizeof(T);
constexpr int threads = block_of_teams(team), teams = threads / team;

__device__ inline int team_rank() { return teams == 1 ? threadIdx.x : threadIdx.x % team; }
__device__ inline int own_team() { return teams == 1 ? 0 : threadIdx.x / team; }

__device__ inline void sync_team() {
  if constexpr (team <= warp_size) {
    sync_warp();
  } else {
    __syncthreads();
  }
}

/// It is a barrier too.
template <class Value, class Combine = Plus>
__device__ inline Value reduce_team(Value value, Combine combine = {}) {
  if constexpr (team <= warp_size) sync_warp();
  return reduce_threads<team, threads>(value, combine);
}

struct Greatest {
  __device__ Real operator()(Real a, Real b) const { return fmax(a, b); }
};

/// Calls `work(task, wanted)` for this team's share of `tasks`. A team with none left repeats the last one beside its
/// neighbours, with `wanted` false. Each `crew` blocks take the same tasks.
template <class Work>
__device__ __forceinline__ void for_each_task(int64_t tasks, const Work& work, int crew = 1) {
  const int64_t step = int64_t{gridDim.x / crew} * teams;
#pragma unroll 1
  for (int64_t first = int64_t{blockIdx.x / crew} * teams; first < tasks; first += step) {
    work(smaller(first + own_team(), tasks - 1), first + own_team() < tasks);
    sync_team();
  }
}

}  // namespace gable::detail::gpu
