// Adds the partial sums that the tiles of product.cu left, in a fixed order. A block has `packed_results` elements of
// y.
//
// Parameters: T, by_rows, by_columns.
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

GABLE_KERNEL(add_partial_sums, PackedProductArguments, packed_threads) {
  constexpr int groups = packed_threads / packed_results;
  __shared__ T of_group[groups][packed_results];
  const int lane = threadIdx.x % packed_results, group = threadIdx.x / packed_results;
  const int i = blockIdx.x * packed_results + lane;
  T sum = 0;
  const auto add = [&](const void* sums, int first, int last) {
#pragma unroll 8
    for (int k = first + group; k <= last; k += groups) sum += static_cast<const T*>(sums)[k * args.n + i];
  };
  if (by_rows && i < args.n) add(args.row_sums, 0, i / packed_strip);
  if (by_columns && i < args.n) add(args.column_sums, i / args.band, static_cast<int>(args.n - 1) / args.band);
  of_group[group][lane] = sum;
  __syncthreads();
  if (group != 0 || i >= args.n) return;
#pragma unroll
  for (int other = 1; other < groups; ++other) sum += of_group[other][lane];
  args.write(i, sum);
}

}  // namespace gable::detail::gpu
