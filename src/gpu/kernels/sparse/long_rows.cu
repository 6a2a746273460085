#include "gpu/kernels/sparse/product.cuh"

// Finishes the rows that were summed in parts. A block has one of them and `lanes` of C's columns, and its other
// threads share the parts. They add in double, so that the length of a row costs no accuracy.
namespace gable::detail::gpu {

GABLE_KERNEL(finish_long_rows, ProductArguments, threads) {
  __shared__ double sums[threads];
  const int64_t block = args.first_block + blockIdx.x;
  const LongRow row = args.long_rows[block % args.blocks_per_panel];
  const int64_t col = block / args.blocks_per_panel * lanes + threadIdx.x % lanes;
  const T* const parts =
      static_cast<const T*>(args.partial_sums) + row.first_part * args.cols + smaller(col, args.cols - 1);
  double sum = 0;
#pragma unroll 8
  for (int64_t part = threadIdx.x / lanes; part < row.parts; part += threads / lanes) sum += parts[part * args.cols];
  sums[threadIdx.x] = sum;
  for (int distance = threads / 2; distance >= lanes; distance /= 2) {
    __syncthreads();
    if (threadIdx.x < distance) sums[threadIdx.x] += sums[threadIdx.x + distance];
  }
  if (threadIdx.x < lanes && col < args.cols)
    write_result(args, row.row, col, Pack<T, 1>{{static_cast<T>(sums[threadIdx.x])}});
}

}  // namespace gable::detail::gpu
