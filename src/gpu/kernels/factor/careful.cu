// A `CarefulSolve` of each item that the screen doubts, divided as doubts.cuh says.
#include "gpu/kernels/factor/doubts.cuh"

#define for GABLE_KEEP_LOOP for
#include "portable/careful_solve.hpp"
#undef for

namespace gable::detail::gpu {

GABLE_KERNEL(settle_doubts, SettleArguments<Systems>, most_settling_threads) {
  settle_each<CarefulSolve<T, Block>>(args);
}

}  // namespace gable::detail::gpu
