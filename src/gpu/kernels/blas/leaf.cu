// b = alpha L b or alpha L⁻¹ b, for lower triangles of up to `leaf_order` rows: what is left when a large triangle has
// been halved around general products. A block keeps L and some columns of b in shared memory, and each thread works
// through one column. b is read and written once.
//
// Parameter: T.
#include "gpu/kernels/blas/sums.cuh"

namespace gable::detail::gpu::blas {

using Triangle = T[leaf_order][leaf_order];
using Columns = T[leaf_order][leaf_threads + 1];

/// A solve goes down the column, and a product up it, so that each may overwrite what it has finished with.
__device__ inline void apply_triangle(const LeafArguments& args, const Triangle& l, Columns& x) {
  const bool unit = args.diagonal == Diagonal::unit;
  for (int step = 0; step < args.order; ++step) {
    const int i = args.solves ? step : args.order - 1 - step;
    T sum = 0;
#pragma unroll 8
    for (int j = 0; j < i; ++j) add_term(sum, l[i][j], x[j][threadIdx.x]);
    T& own = x[i][threadIdx.x];
    if (args.solves) {
      own = unit ? own - sum : (own - sum) / l[i][i];
    } else {
      own = (unit ? own : own * l[i][i]) + sum;
    }
  }
}

struct Place {
  int i, j;
};

/// Where this thread's `e`th element of the block's columns is, going in the order of b's memory.
__device__ inline Place place_in_columns(const LeafArguments& args, int e) {
  const int index = e * leaf_threads + threadIdx.x;
  return args.by_columns ? Place{index % leaf_order, index / leaf_order} : Place{e, index % leaf_threads};
}

/// Every load is under way before the first is waited for.
__device__ inline void stage(const LeafArguments& args, int64_t item, int64_t left, int cols, Triangle& l, Columns& x) {
  constexpr int rows_at_once = leaf_threads / leaf_order;
  T of_l[leaf_order / rows_at_once] = {}, of_b[leaf_order] = {};
  const int row = threadIdx.x / leaf_order, col = threadIdx.x % leaf_order;
#pragma unroll
  for (int e = 0; e < leaf_order; ++e) {
    const Place at = place_in_columns(args, e);
    if (at.i < args.order && at.j < cols) of_b[e] = *args.b.at<T>(item, at.i, left + at.j);
  }
#pragma unroll
  for (int i = 0; i < leaf_order; i += rows_at_once) {
    const bool stored = row + i < args.order && row + i >= col + (args.diagonal == Diagonal::unit);
    if (stored) of_l[i / rows_at_once] = *args.l.at<T>(item, row + i, col);
  }
#pragma unroll
  for (int e = 0; e < leaf_order; ++e) {
    const Place at = place_in_columns(args, e);
    x[at.i][at.j] = of_b[e];
    if (e % rows_at_once == 0) l[row + e][col] = conj_if(args.l.conjugated, of_l[e / rows_at_once]);
  }
}

GABLE_KERNEL(apply_leaf, LeafArguments, leaf_threads) {
  constexpr int triangle_bytes = sizeof(Triangle);
  static_assert(triangle_bytes + sizeof(Columns) == leaf_elements * sizeof(T));
  Triangle& l = *dynamic_shared<Triangle>();
  Columns& x = *reinterpret_cast<Columns*>(dynamic_shared<char>() + triangle_bytes);
  const T alpha = args.alpha.as<T>();
  const int64_t groups = ceil_div(args.cols, leaf_threads);
  for (int64_t block = blockIdx.x; block < args.count * groups; block += gridDim.x) {
    const int64_t item = block / groups, left = block % groups * leaf_threads;
    const int cols = static_cast<int>(smaller<int64_t>(args.cols - left, leaf_threads));
    stage(args, item, left, cols, l, x);
    __syncthreads();
    if (threadIdx.x < cols) apply_triangle(args, l, x);
    __syncthreads();
#pragma unroll 8
    for (int e = 0; e < leaf_order; ++e) {
      const auto [i, j] = place_in_columns(args, e);
      if (i < args.order && j < cols) *args.b.at<T>(item, i, left + j) = args.alpha.is(1) ? x[i][j] : alpha * x[i][j];
    }
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu::blas
