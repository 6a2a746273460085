// Cholesky of a panel's diagonal square, in shared memory, with a block for each item and a thread for each row.
//
// Parameter: T.
#include "gpu/kernels/blas/sums.cuh"
#include "gpu/kernels/lapack/arguments.hpp"

namespace gable::detail::gpu::lapack {

GABLE_KERNEL(factor_corner, CornerArguments, corner_threads) {
  __shared__ T l[widest_panel][widest_panel];  // by columns
  __shared__ real_t<T> pivot;
  const Panel& panel = args.panel;
  const int i = threadIdx.x, owned = i < panel.width ? i + 1 : 0;
  for (int64_t item = blockIdx.x; item < panel.count; item += gridDim.x) {
    T* const row = panel.corner<T>(item) + i;
#pragma unroll 8
    for (int j = 0; j < owned; ++j) l[j][i] = row[j * panel.lead];

    for (int j = 0; j < panel.width; ++j) {
      T rest = 0;
      if (j < owned) {
        rest = l[j][i];
#pragma unroll 8
        for (int k = 0; k < j; ++k) blas::add_term(rest, -l[k][i], conj(l[k][j]));
      }
      if (i == j) {
        pivot = sqrt(real_part(rest));
        if (!(pivot > 0) && args.info[item] == 0) args.info[item] = static_cast<int32_t>(panel.first + j + 1);
      }
      __syncthreads();
      if (j < owned) row[j * panel.lead] = l[j][i] = i == j ? T(pivot) : rest / pivot;
      __syncthreads();
    }
  }
}

}  // namespace gable::detail::gpu::lapack
