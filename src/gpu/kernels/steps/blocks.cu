#include "gpu/kernels/step.cuh"
#include "portable/steps/blocks.hpp"

namespace gable::detail::gpu {

GABLE_STEP(copy_blocks, CopyBlocks)
GABLE_STEP(invert_blocks, InvertBlocks)
GABLE_STEP(multiply_blocks, MultiplyBlocks)

}  // namespace gable::detail::gpu
