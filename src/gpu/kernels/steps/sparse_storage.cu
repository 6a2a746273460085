#include "gpu/kernels/step.cuh"
#include "portable/steps/sparse_storage.hpp"

namespace gable::detail::gpu {

GABLE_STEP(write_row, EachEntry<WriteRow>)
GABLE_STEP(check_offsets, CheckOffsets)
GABLE_STEP(check_ascending, EachEntry<CheckAscending>)
GABLE_STEP(check_order, CheckOrder)
GABLE_STEP(mark_firsts, MarkFirsts)
GABLE_STEP(merge_duplicates, MergeDuplicates)
GABLE_STEP(probe_mirrors, ProbeMirrors)
GABLE_STEP(mirror_values, EachEntry<MirrorValues>)
GABLE_STEP(write_to_dense, EachEntry<WriteToDense>)
GABLE_STEP(list_nonzeros, ListNonzeros)
GABLE_STEP(copy_diagonal_blocks, CopyDiagonalBlocks)
GABLE_STEP(measure_rows, MeasureRows)
GABLE_STEP(copy_rows, EachEntry<CopyRows>)
GABLE_STEP(list_poisson, ListPoisson)

}  // namespace gable::detail::gpu
