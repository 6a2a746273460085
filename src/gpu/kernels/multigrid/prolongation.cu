#include "gpu/kernels/step.cuh"
#include "portable/steps/prolongation.hpp"

// The steps that scale a level of multigrid, and make its prolongator.
namespace gable::detail::gpu {

GABLE_STEP(find_scales, FindScales)
GABLE_STEP(scale_entries, EachRow<ScaleEntries>)
GABLE_STEP(measure_aggregates, EachRow<MeasureAggregates>)
GABLE_STEP(smooth_scalar_row, SmoothScalarRow)
GABLE_STEP(factor_aggregates, FactorAggregates)
GABLE_STEP(smooth_block_row, EachRow<SmoothBlockRow>)

}  // namespace gable::detail::gpu
