#pragma once

#include "portable/steps/lists.hpp"

// A kernel for a step of portable/steps, in which a thread takes a turn.
namespace gable::detail::gpu {

using namespace steps;

template <class Step>
__device__ inline void take_turns(const Loop<Step>& loop) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t turn = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; turn < loop.turns; turn += threads)
    loop.step(turn);
}

#define GABLE_STEP(name, Step) \
  GABLE_KERNEL(name, Loop<Step>, 256) { take_turns(args); }

}  // namespace gable::detail::gpu
