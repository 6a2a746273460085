// The second pass of a long sum: adds up the pieces in a fixed order, and writes the output. A block takes
// 256 / `slices` neighbouring elements, and `slices` threads share the pieces of each.
//
// Parameters: T, slices.
#include "gpu/kernels/dense/arguments.hpp"

namespace gable::detail::gpu::dense {

using Sum = computing_t<T>;
using Wide = wide_t<T>;

GABLE_KERNEL(finish_sums, FinishArguments, 256) {
  constexpr int width = 256 / slices;
  __shared__ Wide sums[slices][width];
  const int lane = threadIdx.x % width, slice = threadIdx.x / width;
  const int64_t size = args.m * args.n, index = int64_t{blockIdx.x} * width + lane;
  const int64_t i = index / args.n, j = index - i * args.n;
  const bool exists = index < size && !(args.gram && j < i);

  const auto* partials = static_cast<const Wide*>(args.partials);
  Wide sum = {};
  if (exists) {
#pragma unroll 8
    for (int64_t piece = slice; piece < args.pieces; piece += slices) sum += partials[piece * size + index];
  }
  sums[slice][lane] = sum;
  __syncthreads();
  if (!exists || slice != 0) return;
#pragma unroll
  for (int other = 1; other < slices; ++other) sum += sums[other][lane];
  if (contains(args.part, i, j)) args.output.write<Sum, T>(i, j, static_cast<Sum>(sum));
  if (args.gram && i != j && contains(args.part, j, i)) args.output.write<Sum, T>(j, i, static_cast<Sum>(sum));
}

}  // namespace gable::detail::gpu::dense
