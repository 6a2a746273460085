// A large matrix times a vector, reading the matrix once. `lanes` threads go along whichever axis is contiguous,
// `width` elements each. A block takes one piece of the sums of a few outputs; several pieces go to finish.cu.
//
// Parameters: T, width, lanes, and `ahead`, the loads that a thread has under way.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu::dense {

constexpr int slices = gemv_threads / lanes;

struct GemvTask {
  int64_t group;  ///< of outputs
  int64_t piece, begin, end;

  __device__ GemvTask(const GemvArguments& args, int64_t block)
      : group(block % args.groups),
        piece(block / args.groups),
        begin(piece * args.piece_length),
        end(smaller(begin + args.piece_length, args.k)) {}

  __device__ void leave(const GemvArguments& args, int64_t i, T sum) const {
    if (args.partials != nullptr) {
      args.partials[piece * args.m + i] = sum;
    } else {
      args.output.write(i, 0, sum);
    }
  }
};

/// For contiguous rows. Each slice of a block takes `gemv_rows` of them, which share their loads of x.
GABLE_KERNEL(gemv_by_rows, GemvArguments, gemv_threads, 4) {
  const GemvTask task(args, blockIdx.x);
  const int lane = threadIdx.x % lanes;
  const int64_t first = (task.group * slices + threadIdx.x / lanes) * gemv_rows;
  const T* x = static_cast<const T*>(args.x.data);
  const T* rows[gemv_rows];
#pragma unroll
  for (int r = 0; r < gemv_rows; ++r) {
    rows[r] = static_cast<const T*>(args.a.data) + smaller(first + r, args.m - 1) * args.a.row_stride;
  }

  T sums[gemv_rows] = {};
  constexpr int steps = ahead / gemv_rows;
  for (int64_t at = task.begin + lane * width; at < task.end; at += steps * lanes * width) {
    Pack<T, width> a[steps][gemv_rows] = {}, b[steps] = {};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int64_t j = at + step * lanes * width;
      if (j >= task.end) continue;
#pragma unroll
      for (int r = 0; r < gemv_rows; ++r) a[step][r] = load_pack<width, static_cast<Cache>(hint)>(rows[r] + j);
      b[step] = load_pack<width, Cache::read_only>(x + j * (width > 1 ? 1 : args.x.row_stride));
    }
#pragma unroll
    for (int e = 0; e < steps * width; ++e) {
#pragma unroll
      for (int r = 0; r < gemv_rows; ++r) sums[r] += a[e / width][r][e % width] * b[e / width][e % width];
    }
  }
#pragma unroll
  for (int r = 0; r < gemv_rows; ++r) {
    const T sum = reduce_threads<lanes, gemv_threads>(sums[r]);
    if (lane == 0 && first + r < args.m) task.leave(args, first + r, sum);
  }
}

/// For contiguous columns. The slices of a block take the columns in turn.
GABLE_KERNEL(gemv_by_columns, GemvArguments, gemv_threads, 4) {
  __shared__ T of_slice[slices][lanes * width];
  const GemvTask task(args, blockIdx.x);
  const int lane = threadIdx.x % lanes, slice = threadIdx.x / lanes;
  const int64_t first = task.group * (lanes * width);
  const T* top = static_cast<const T*>(args.a.data) + smaller(first + lane * width, args.m - width);
  const T* x = static_cast<const T*>(args.x.data);

  T sums[width] = {};
  for (int64_t at = task.begin + slice; at < task.end; at += ahead * slices) {
    Pack<T, width> a[ahead] = {};
    T b[ahead] = {};
#pragma unroll
    for (int step = 0; step < ahead; ++step) {
      const int64_t j = at + step * slices;
      if (j >= task.end) continue;
      a[step] = load_pack<width, static_cast<Cache>(hint)>(top + j * args.a.col_stride);
      b[step] = load<Cache::read_only>(x + j * args.x.row_stride);
    }
#pragma unroll
    for (int e = 0; e < ahead * width; ++e) sums[e % width] += a[e / width][e % width] * b[e / width];
  }
#pragma unroll
  for (int w = 0; w < width; ++w) of_slice[slice][lane * width + w] = sums[w];
  __syncthreads();
  for (int i = threadIdx.x; i < lanes * width && first + i < args.m; i += gemv_threads) {
    T sum = 0;
    for (int other = 0; other < slices; ++other) sum += of_slice[other][i];
    task.leave(args, first + i, sum);
  }
}

}  // namespace gable::detail::gpu::dense
