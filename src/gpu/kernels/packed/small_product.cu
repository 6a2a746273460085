// The product of product.cu in one launch, for matrices so small that a second launch costs more than reading them
// twice from the cache. A block computes `results` elements of y, from their rows and from their columns. It writes
// after its last read, so y may overlap the inputs if there is only one block.
//
// Parameters: T, by_rows, by_columns, results, threads.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/packed/arguments.hpp"

namespace gable::detail::gpu {

/// The threads that share a result.
constexpr int team = threads / results;

GABLE_KERNEL(multiply_small, PackedProductArguments, threads) {
  const T* p = static_cast<const T*>(args.p);
  const int n = static_cast<int>(args.n), first = blockIdx.x * results;
  const auto row_start = [](int i) { return i * (i + 1) / 2; };

  // Down the columns neighbouring threads take neighbouring results, and along the rows they share one.
  __shared__ T of_column[results][team + 1];
  if constexpr (by_columns) {
    const int j = first + threadIdx.x % results;
    T sum = 0;
#pragma unroll 8
    for (int i = first + threadIdx.x / results; i < n; i += team) {
      if (i > j) sum += p[row_start(i) + j] * args.x.at<T>(i);
    }
    of_column[threadIdx.x % results][threadIdx.x / results] = sum;
  }

  const int i = first + threadIdx.x / team, member = threadIdx.x % team;
  T sum = 0;
  if (i < n && member == 0) sum = (args.unit ? 1 : p[row_start(i) + i]) * args.x.at<T>(i);
  if (by_rows && i < n) {
#pragma unroll 8
    for (int j = member; j < i; j += team) sum += p[row_start(i) + j] * args.x.at<T>(j);
  }
  __syncthreads();
  if constexpr (by_columns) sum += of_column[threadIdx.x / team][member];
  sum = reduce_threads<team, threads>(sum);
  if (i < n && member == 0) args.write<T>(i, sum);
}

}  // namespace gable::detail::gpu
