// A `CarefulFit` of each item whose rank is in doubt, divided as doubts.cuh says.
#include "gpu/kernels/factor/doubts.cuh"

#define for GABLE_KEEP_LOOP for
#include "portable/careful_fit.hpp"
#undef for

namespace gable::detail::gpu {

GABLE_KERNEL(settle_doubts, SettleArguments<Fits>, most_settling_threads) { settle_each<CarefulFit<T, Block>>(args); }

}  // namespace gable::detail::gpu
