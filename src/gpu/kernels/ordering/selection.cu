#include "gpu/kernels/step.cuh"
#include "portable/steps/selection.hpp"

namespace gable::detail::gpu {

GABLE_STEP(take_groups, TakeGroups)
GABLE_STEP(write_indices, WriteIndices)
GABLE_STEP(list_set_elements, ListSetElements)

}  // namespace gable::detail::gpu
