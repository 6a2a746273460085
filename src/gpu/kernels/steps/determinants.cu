#include "gpu/kernels/step.cuh"
#include "portable/steps/determinants.hpp"

namespace gable::detail::gpu {

GABLE_STEP(determinants, Determinants)

}  // namespace gable::detail::gpu
