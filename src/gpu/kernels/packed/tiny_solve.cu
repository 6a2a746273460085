// The solve of solve.cu for so few rows that latency is all: one warp, with an element of x in each lane.
//
// Parameters: T, transposed.
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

GABLE_KERNEL(solve_tiny, PackedSolveArguments, warp_size) {
  __shared__ T l[packed_tiny_order * (packed_tiny_order + 1) / 2];
  const int n = static_cast<int>(args.chain.n), i = threadIdx.x;
  const auto row_start = [](int row) { return row * (row + 1) / 2; };
  T x = i < n ? args.x.at<T>(i) : 0;
#pragma unroll 4
  for (int at = i; at < row_start(n); at += warp_size) l[at] = static_cast<const T*>(args.p)[at];
  sync_warp();

#pragma unroll 1
  for (int step = 0; step < n; ++step) {
    const int j = transposed ? n - 1 - step : step;
    if (i == j && !args.chain.unit) x /= l[row_start(j) + j];
    const T solved = shuffle(x, j);
    if (transposed ? i < j : i > j && i < n) x -= l[transposed ? row_start(j) + i : row_start(i) + j] * solved;
  }
  if (i < n) args.x.at<T>(i) = x;
}

}  // namespace gable::detail::gpu
