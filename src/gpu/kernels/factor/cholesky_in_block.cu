// Cholesky of items too large for registers, in place, with a block for each. It reads and writes their lower triangles
// once.
#include "gpu/kernels/factor/strips.cuh"

namespace gable::detail::gpu {

template <class Move>
__device__ inline void for_each_element(T* shared, T* global, unsigned n, Move move) {
#pragma unroll 4
  for (unsigned e = threadIdx.x; e < n * pitch; e += threads) {
    const unsigned j = e / pitch, i = e % pitch;
    if (j <= i && i < n) move(shared + e, global + j * n + i);
  }
}

GABLE_KERNEL(cholesky_in_block, BlockCholeskyArguments, threads) {
  T* s = dynamic_shared<T>();
  for (int64_t item = blockIdx.x; item < args.count; item += gridDim.x) {
    T* a = static_cast<T*>(args.a) + item * args.n * args.n;
    for_each_element(s, a, args.n, [](T* shared, T* global) { start_copy<1>(shared, global); });
    factor_strips(s, args.n);
    for_each_element(s, a, args.n, [](T* shared, T* global) { *global = *shared; });
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu
