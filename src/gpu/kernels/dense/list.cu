// Small products of any sizes and strides, one for each block of 8 × 8 threads. The block goes through the output
// square by square, with 4 × 4 sums in each thread, and leaves it to the cache to read the inputs once.
//
// Parameters: T and Out, the types of the inputs and of the output.
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/in_global.cuh"

namespace gable::detail::gpu::dense {

using Sum = computing_t<T>;

constexpr int threads_across = 8, own = square_side / threads_across;

__device__ inline void multiply_square(const ListedProduct& p, const Output& output, int top, int left) {
  const T *rows[own], *cols[own];
#pragma unroll
  for (int e = 0; e < own; ++e) {
    rows[e] = static_cast<const T*>(p.a.data) + smaller(top + e * threads_across, p.m - 1) * p.a.row_stride;
    cols[e] = static_cast<const T*>(p.b.data) + smaller(left + e * threads_across, p.n - 1) * p.b.col_stride;
  }
  Sum sums[own * own] = {};
#pragma unroll 2
  for (int term = 0; term < p.k; ++term) {
#pragma unroll
    for (int e = 0; e < own * own; ++e) {
      accumulate<Sum>(sums[e], conj_if(p.a_conjugated, rows[e / own][term * p.a.col_stride]),
                      conj_if(p.b_conjugated, cols[e % own][term * p.b.row_stride]));
    }
  }
#pragma unroll
  for (int e = 0; e < own * own; ++e) {
    const int i = top + e / own * threads_across, j = left + e % own * threads_across;
    if (i < p.m && j < p.n) output.write<Sum, Out>(i, j, sums[e]);
  }
}

GABLE_KERNEL(multiply_listed, ListArguments, 64) {
  for (int64_t index = blockIdx.x; index < args.count; index += gridDim.x) {
    ListedProduct p = args.products[index];
    p.a.data = in_global(p.a.data), p.b.data = in_global(p.b.data), p.c.data = in_global(p.c.data);
    for (int top = threadIdx.x / threads_across; top < p.m; top += square_side) {
      for (int left = threadIdx.x % threads_across; left < p.n; left += square_side) {
        multiply_square(p, {p.c, args.alpha, args.beta}, top, left);
      }
    }
  }
}

}  // namespace gable::detail::gpu::dense
