#include "gpu/kernels/step.cuh"
#include "portable/steps/lists.hpp"

namespace gable::detail::gpu {

GABLE_STEP(count_up, CountUp)
GABLE_STEP(copy_indices, CopyIndices)
GABLE_STEP(gather_values, GatherValues)
GABLE_STEP(find_runs, FindRuns)
GABLE_STEP(check_range, CheckRange)

}  // namespace gable::detail::gpu
