// The product of product.cu in one launch, for matrices so small that a second launch costs more than reading them
// twice from the cache. A block computes `results` elements of y, from their rows and from their columns. It writes
// after its last read, so y may overlap the inputs if there is only one block.
//
// Parameters: T, by_rows, by_columns, contiguous_x, results, threads, depth.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

/// The threads that share a result.
constexpr int team = threads / results;

__device__ inline int row_start(int i) { return i * (i + 1) / 2; }

/// The sum of P(k, line) x[k], or else P(line, k) x[k], over every `team`-th k from `first` on that lies in
/// [least, end). Most addresses are a constant away from another, since instructions are what limits it.
template <bool Down>
__device__ inline T sum_along(const PackedProductArguments& args, int line, int first, int least, int end) {
  const int64_t stride = contiguous_x ? 1 : args.x.stride;
  if (first < least) first += ceil_div(least - first, team) * team;
  T sum = 0;
#pragma unroll 1
  for (; first < end; first += depth * team) {
    const T* const p = static_cast<const T*>(args.p) + (Down ? row_start(first) + line : row_start(line) + first);
    const T* const x = static_cast<const T*>(args.x.data) + first * stride;
    T elements[depth] = {}, factors[depth] = {};
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int ahead = i * team;
      if (ahead >= end - first) continue;
      elements[i] = Down ? (p + int64_t{first} * ahead)[row_start(ahead)] : p[ahead];
      factors[i] = x[ahead * stride];
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) sum += elements[i] * factors[i];
  }
  return sum;
}

GABLE_KERNEL(multiply_small, PackedProductArguments, threads) {
  const int n = static_cast<int>(args.n), first = blockIdx.x * results;
  const int i = first + threadIdx.x / team, member = threadIdx.x % team;
  const bool leads = i < n && member == 0;
  const T on_diagonal = leads && !args.unit ? static_cast<const T*>(args.p)[row_start(i) + i] : 1;
  const T factor = leads ? args.x.at<T>(i) : 0;

  // Down the columns neighbouring threads take neighbouring results, and along the rows they share one.
  __shared__ T of_column[results][team + 1];
  if constexpr (by_columns) {
    const int j = first + threadIdx.x % results;
    of_column[j - first][threadIdx.x / results] = sum_along<true>(args, j, first + threadIdx.x / results, j + 1, n);
  }
  T sum = by_rows && i < n ? sum_along<false>(args, i, member, 0, i) : 0;
  sum += on_diagonal * factor;
  __syncthreads();
  if constexpr (by_columns) sum += of_column[threadIdx.x / team][member];
  sum = reduce_threads<team, threads>(sum);
  if (leads) args.write<T>(i, sum);
}

}  // namespace gable::detail::gpu
