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

/// Calls `visit(in shared memory, in b)` for this thread's share of `cols` columns, in the order of b's memory.
template <class Visitor>
__device__ inline void for_each_element(const LeafArguments& args, Columns& x, T* corner, int cols, Visitor visit) {
#pragma unroll 8
  for (int e = threadIdx.x; e < leaf_order * leaf_threads; e += leaf_threads) {
    const int i = args.by_columns ? e % leaf_order : e / leaf_threads,
              j = args.by_columns ? e / leaf_order : e % leaf_threads;
    if (i < args.order && j < cols) visit(x[i][j], corner[i * args.b.row_stride + j * args.b.col_stride]);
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
    T* const corner = args.b.at<T>(item, 0, left);
    for_each_element(args, x, corner, cols, [](T& near, const T& far) { near = far; });
#pragma unroll 8
    for (int e = threadIdx.x; e < leaf_order * leaf_order; e += leaf_threads) {
      const int i = e / leaf_order, j = e % leaf_order;
      if (i < args.order && i >= j + (args.diagonal == Diagonal::unit)) l[i][j] = args.l.read<T>(item, i, j);
    }
    __syncthreads();
    if (threadIdx.x < cols) apply_triangle(args, l, x);
    __syncthreads();
    for_each_element(args, x, corner, cols,
                     [&](const T& near, T& far) { far = args.alpha.is(1) ? near : alpha * near; });
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu::blas
