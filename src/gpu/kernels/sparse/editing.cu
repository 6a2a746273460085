#include "gpu/kernels/step.cuh"
#include "portable/steps/sparse_editing.hpp"

namespace gable::detail::gpu {

GABLE_STEP(permute_sides, PermuteSides)
GABLE_STEP(assemble_entries, AssembleEntries)
GABLE_STEP(list_firsts, ListFirsts)
GABLE_STEP(fix_unknowns, FixUnknowns)
GABLE_STEP(find_bare_diagonal, FindBareDiagonal)
GABLE_STEP(clear_fixed, EachEntry<ClearFixed>)
GABLE_STEP(sample_products, SampleProducts)
GABLE_STEP(place_kronecker_rows, PlaceKroneckerRows)
GABLE_STEP(multiply_kronecker, EachEntry<MultiplyKronecker>)

}  // namespace gable::detail::gpu
