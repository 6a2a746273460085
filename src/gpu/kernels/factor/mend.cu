// A block reads the diagonal of one item's LU, and factors that item again if the vendor met a pivot whose reciprocal
// is out of range. That is slow for a large matrix, and rare.
//
// Parameter: T.
#include "gpu/kernels/factor/arguments.hpp"

namespace gable::detail::gpu {

struct WholeBlock {
  static constexpr int size = mending_threads;
  __device__ static void sync() { __syncthreads(); }
  int rank;
};

GABLE_KERNEL(mend_extreme_pivots, VendorLu, mending_threads) {
  for (int64_t item = blockIdx.x; item < args.count; item += gridDim.x) {
    const T* factors = static_cast<const T*>(args.factors) + item * args.n * args.n;
    bool extreme = false;
    for (int64_t k = threadIdx.x; k < args.n; k += mending_threads) extreme |= is_extreme(factors[k * (args.n + 1)]);
    if (__syncthreads_or(extreme)) factor_plainly<T>(args, item, WholeBlock{static_cast<int>(threadIdx.x)});
  }
}

}  // namespace gable::detail::gpu
