#include "gpu/kernels/sparse/product.cuh"

// Finishes the rows that were summed in parts, `lanes` of C's columns at a time. A row with many parts has a block,
// whose threads share them; any other has a thread for each column. They add in double, so that the length of a row
// costs no accuracy.
namespace gable::detail::gpu {

constexpr int groups = threads / lanes;
using Sum = wide_t<T>;

__device__ inline Sum sum_parts(const ProductArguments& args, const LongRow& row, int64_t col, int first, int step) {
  const T* const parts = static_cast<const T*>(args.partial_sums) + row.first_part * args.cols + col;
  Sum sum = 0;
#pragma unroll 8
  for (int64_t part = first; part < row.parts; part += step) {
    sum += Sum(load<Cache::streaming>(parts + part * args.cols));
  }
  return sum;
}

GABLE_KERNEL(finish_long_rows, ProductArguments, threads) {
  __shared__ Sum sums[threads];
  const int64_t block = (args.first_block + blockIdx.x) % args.blocks_per_panel;
  const int64_t col = (args.first_block + blockIdx.x) / args.blocks_per_panel * lanes + threadIdx.x % lanes;
  const int group = threadIdx.x / lanes;
  const auto write = [&](const LongRow& row, Sum sum) {
    write_result(args, row.row, col, Pack<T, 1>{{static_cast<T>(sum)}});
  };
  if (block >= args.many_part_rows) {
    const int64_t index = args.many_part_rows + (block - args.many_part_rows) * groups + group;
    if (index >= args.long_row_count || col >= args.cols) return;
    const LongRow row = args.long_rows[index];
    return write(row, sum_parts(args, row, col, 0, 1));
  }

  const LongRow row = args.long_rows[block];
  sums[threadIdx.x] = col < args.cols ? sum_parts(args, row, col, group, groups) : 0;
  for (int distance = threads / 2; distance >= lanes; distance /= 2) {
    __syncthreads();
    if (threadIdx.x < distance) sums[threadIdx.x] += sums[threadIdx.x + distance];
  }
  if (group == 0 && col < args.cols) write(row, sums[threadIdx.x]);
}

}  // namespace gable::detail::gpu
