#include "gpu/kernels/step.cuh"
#include "portable/steps/determinants.hpp"
#include "portable/steps/row_maxima.hpp"

// The steps that have no file of their own.
namespace gable::detail::gpu {

GABLE_STEP(count_up, CountUp)
GABLE_STEP(copy_indices, CopyIndices)
GABLE_STEP(gather_values, GatherValues)
GABLE_STEP(find_runs, FindRuns)
GABLE_STEP(check_range, CheckRange)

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

GABLE_STEP(add_to_dense, EachEntry<AddToDense>)
GABLE_STEP(scale_lines, EachEntry<ScaleLines>)
GABLE_STEP(check_symmetry, EachEntry<CheckSymmetry>)
GABLE_STEP(mark_new_entries, EachEntry<MarkNewEntries>)
GABLE_STEP(place_sum_rows, PlaceSumRows)
GABLE_STEP(add_old_entries, EachEntry<AddOldEntries>)
GABLE_STEP(add_new_entries, EachEntry<AddNewEntries>)

GABLE_STEP(set_diagonal, SetDiagonal)
GABLE_STEP(copy_blocks, CopyBlocks)
GABLE_STEP(invert_blocks, InvertBlocks)
GABLE_STEP(multiply_blocks, MultiplyBlocks)
GABLE_STEP(sparse_row_maxima, EachEntry<SparseRowMaxima>)
GABLE_STEP(square_row_maxima, SquareRowMaxima)

GABLE_STEP(determinants, Determinants)

}  // namespace gable::detail::gpu
