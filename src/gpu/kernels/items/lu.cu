// LU with partial pivoting of each item, with a block for each, as rows.cuh says. It reads A, and writes its factors
// and its permutation, once.
#include "gpu/kernels/items/pivoting.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(lu, BlockLuArguments, threads) {
  alignas(16) __shared__ int list[Rows::list_length];
#pragma unroll 1
  for (int64_t item = blockIdx.x; item < args.count; item += gridDim.x) {
    const Rows rows(args.work, list);
    const int n = rows.n;
    rows.read(args.a, item);
    const int status = eliminate(rows, rows.sides);

    const StridedItems& out = args.factors;
    T* const to = &out.at<T>(item, 0, 0);
    if (rows.moves_in_packs(out, n)) {
      rows.for_each_pack(n, [&](int i, int j) { store_pack(to + i * out.row + j, load_pack<pack>(rows[i] + j)); });
    } else {
      rows.for_each(out, n, [&](int i, int j) { to[i * out.row + j * out.col] = rows[i][j]; });
    }
    if (threadIdx.x < n) args.permutation[item * n + threadIdx.x] = rows.offsets[threadIdx.x] / rows.pitch;
    if (threadIdx.x == 0) args.status[item] = status;
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu
