#include "gpu/kernels/step.cuh"
#include "portable/steps/aggregation.hpp"

// The steps that find the aggregates of multigrid.
namespace gable::detail::gpu {

GABLE_STEP(measure_couplings, EachRow<MeasureCouplings>)
GABLE_STEP(mark_strengths, EachRow<MarkStrengths>)
GABLE_STEP(spread_states, EachRow<SpreadStates>)
GABLE_STEP(decide_roots, EachRow<DecideRoots>)
GABLE_STEP(join_aggregates, EachRow<JoinAggregates>)
GABLE_STEP(number_aggregates, NumberAggregates)

}  // namespace gable::detail::gpu
