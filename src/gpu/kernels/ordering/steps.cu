#include "portable/steps/determinants.hpp"
#include "portable/steps/row_maxima.hpp"

// A kernel for each step, in which a thread takes a turn.
namespace gable::detail::gpu {

using namespace steps;

template <class Step>
__device__ inline void take_turns(const Loop<Step>& loop) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t turn = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; turn < loop.turns; turn += threads)
    loop.step(turn);
}

#define GABLE_STEP(name, Step) \
  GABLE_KERNEL(name, Loop<Step>, 256) { take_turns(args); }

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
GABLE_STEP(list_terms, EachEntry<ListTerms>)

GABLE_STEP(copy_blocks, CopyBlocks)
GABLE_STEP(invert_blocks, InvertBlocks)
GABLE_STEP(multiply_blocks, MultiplyBlocks)
GABLE_STEP(sparse_row_maxima, EachEntry<SparseRowMaxima>)
GABLE_STEP(square_row_maxima, SquareRowMaxima)

GABLE_STEP(determinants, Determinants)

}  // namespace gable::detail::gpu
