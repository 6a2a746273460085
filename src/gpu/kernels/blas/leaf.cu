// b = alpha L b or alpha L⁻¹ b, for lower triangles of up to `leaf_order` rows: what is left when a large triangle has
// been halved around general products. A block keeps L in shared memory, and each thread one column of b in registers.
// b is read and written once.
//
// Parameters: T, solves.
#include "gpu/kernels/blas/sums.cuh"

namespace gable::detail::gpu::blas {

using Triangle = T[leaf_order][leaf_order];  // by columns, and the identity past its order

__device__ inline void apply_triangle(const Triangle& l, bool unit, int order, T (&x)[leaf_order]) {
#pragma unroll
  for (int step = 0; step < leaf_order; ++step) {
    const int j = solves ? step : leaf_order - 1 - step;
    if (j >= order) continue;
    if (solves && !unit) x[j] /= l[j][j];
    const T factor = solves ? -x[j] : x[j];
#pragma unroll
    for (int i = j + 1; i < leaf_order; ++i) add_term(x[i], l[j][i], factor);
    if (!solves && !unit) x[j] *= l[j][j];
  }
}

GABLE_KERNEL(apply_leaf, LeafArguments, leaf_threads) {
  __shared__ Triangle l;
  const int64_t groups = ceil_div(args.cols, leaf_threads);
  for (int64_t block = blockIdx.x; block < args.count * groups; block += gridDim.x) {
    const int64_t item = block / groups, col = block % groups * leaf_threads + threadIdx.x;
    const int order = col < args.cols ? args.order : 0;
    T* const column = args.b.at<T>(item, 0, col);
    T x[leaf_order];
#pragma unroll
    for (int i = 0; i < leaf_order; ++i) x[i] = i < order ? column[i * args.b.row_stride] : T(0);

    const bool unit = args.diagonal == Diagonal::unit;
#pragma unroll 8
    for (int e = threadIdx.x; e < leaf_order * leaf_order; e += leaf_threads) {
      const int i = e % leaf_order, j = e / leaf_order;
      l[j][i] = i < args.order && i >= j + unit ? args.l.read<T>(item, i, j) : T(i == j ? 1 : 0);
    }
    __syncthreads();

    apply_triangle(l, unit, args.order, x);
    const T alpha = args.alpha.as<T>();
#pragma unroll
    for (int i = 0; i < leaf_order; ++i) {
      if (i < order) column[i * args.b.row_stride] = args.alpha.is(1) ? x[i] : alpha * x[i];
    }
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu::blas
