#include "gpu/kernels/step.cuh"
#include "portable/steps/sparse_algebra.hpp"

namespace gable::detail::gpu {

GABLE_STEP(add_to_dense, EachEntry<AddToDense>)
GABLE_STEP(scale_lines, EachEntry<ScaleLines>)
GABLE_STEP(set_diagonal, SetDiagonal)
GABLE_STEP(check_symmetry, EachEntry<CheckSymmetry>)
GABLE_STEP(mark_new_entries, EachEntry<MarkNewEntries>)
GABLE_STEP(place_sum_rows, PlaceSumRows)
GABLE_STEP(add_old_entries, EachEntry<AddOldEntries>)
GABLE_STEP(add_new_entries, EachEntry<AddNewEntries>)

}  // namespace gable::detail::gpu
