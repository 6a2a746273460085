// The row exchanges of a large LU. Each thread makes one element of the output.
#include "gpu/kernels/factor/arguments.hpp"

namespace gable::detail::gpu {

template <class Work>
__device__ inline void for_each_output(int64_t count, Work work) {
  for (int64_t e = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; e < count; e += int64_t{gridDim.x} * blockDim.x)
    work(e);
}

// Follows row i back through the exchanges, of which only the first i + 1 can have moved it.
GABLE_KERNEL(compose_swaps, ComposeSwapsArguments, small_factor_threads) {
  for_each_output(args.count * args.n, [&](int64_t e) {
    const int32_t* swaps = args.swaps + e / args.n * args.n;
    int32_t row = static_cast<int32_t>(e % args.n);
#pragma unroll 8
    for (int32_t k = row; k >= 0; --k) {
      const int32_t other = swaps[k] - 1;
      if (other > k && other < args.n) row = row == k ? other : row == other ? k : row;
    }
    args.permutation[e] = row;
  });
}

GABLE_KERNEL(permute_rows, PermuteRowsArguments, small_factor_threads) {
  for_each_output(args.count * args.rows * args.cols, [&](int64_t e) {
    const int64_t line = e / args.cols, j = e % args.cols, item = line / args.rows, i = line % args.rows;
    const ItemArray &b = args.b, &x = args.x;
    static_cast<T*>(x.data)[item * x.item + i * x.row + j * x.col] =
        static_cast<const T*>(b.data)[item * b.item + args.permutation[line] * b.row + j * b.col];
  });
}

}  // namespace gable::detail::gpu
