// Copies or fills elements of any size, a word of `word_bytes` to a thread. Each byte is read once and written once.
#include "gpu/kernels/element_copy.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(element_copy, ElementCopyArguments, 256) {
  using Word = Pack<unsigned char, word_bytes>;
  const int64_t count = args.shape[0] * args.shape[1] * args.shape[2] * args.words;
  for (int64_t at = int64_t{blockIdx.x} * 256 + threadIdx.x; at < count; at += int64_t{gridDim.x} * 256) {
    int64_t out = at % args.words;
    int64_t in = out;
    int64_t rest = at / args.words;
#pragma unroll
    for (int axis = 2; axis >= 0; --axis) {
      out += rest % args.shape[axis] * args.to_strides[axis];
      in += rest % args.shape[axis] * args.from_strides[axis];
      rest /= args.shape[axis];
    }
    static_cast<Word*>(args.to)[out] = static_cast<const Word*>(args.from != nullptr ? args.from : args.element)[in];
  }
}

}  // namespace gable::detail::gpu
