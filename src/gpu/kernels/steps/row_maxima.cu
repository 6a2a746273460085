#include "gpu/kernels/step.cuh"
#include "portable/steps/row_maxima.hpp"

namespace gable::detail::gpu {

GABLE_STEP(sparse_row_maxima, EachEntry<SparseRowMaxima>)
GABLE_STEP(square_row_maxima, SquareRowMaxima)

}  // namespace gable::detail::gpu
