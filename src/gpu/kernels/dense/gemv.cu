// A large matrix with contiguous rows times a vector, reading the matrix once. `lanes` threads go along two rows, which
// share their loads of x, `width` elements at a time and `steps` such loads ahead. A block takes one piece of the sums
// of its rows; several pieces go to finish.cu.
//
// Parameters: T and Out, the types of the inputs and of the output; width, lanes, steps; streams.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu::dense {

using Sum = computing_t<T>;
constexpr Cache matrix_cache = streams ? Cache::streaming : Cache::normal;

GABLE_KERNEL(multiply_rows, GemvArguments, gemv_threads, 4) {
  const int64_t piece = blockIdx.x / args.groups, group = blockIdx.x % args.groups;
  const int64_t begin = piece * args.piece_length, end = smaller(begin + args.piece_length, args.k);
  const int64_t first = (group * (gemv_threads / lanes) + threadIdx.x / lanes) * gemv_rows;
  const int lane = threadIdx.x % lanes;
  const T* x = static_cast<const T*>(args.x.data);
  const T* rows[gemv_rows];
#pragma unroll
  for (int r = 0; r < gemv_rows; ++r) {
    rows[r] = static_cast<const T*>(args.a.data) + smaller(first + r, args.m - 1) * args.a.row_stride;
  }

  const bool flips_x = args.a_conjugated != args.x_conjugated;  // conj(a) x is the conjugate of a conj(x)
  Sum sums[gemv_rows] = {};
  for (int64_t at = begin + lane * width; at < end; at += steps * lanes * width) {
    Pack<T, width> a[steps][gemv_rows] = {}, b[steps] = {};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int64_t j = at + step * lanes * width;
      if (j >= end) continue;
#pragma unroll
      for (int r = 0; r < gemv_rows; ++r) a[step][r] = load_pack<width, matrix_cache>(rows[r] + j);
      b[step] = load_pack<width>(x + j * (width > 1 ? 1 : args.x.row_stride));
    }
#pragma unroll
    for (int e = 0; e < steps * width; ++e) {
#pragma unroll
      for (int r = 0; r < gemv_rows; ++r) {
        accumulate<Sum>(sums[r], a[e / width][r][e % width], conj_if(flips_x, b[e / width][e % width]));
      }
    }
  }

#pragma unroll
  for (int r = 0; r < gemv_rows; ++r) {
    const Sum sum = conj_if(args.a_conjugated, reduce_threads<lanes, gemv_threads>(sums[r]));
    if (lane != 0 || first + r >= args.m) continue;
    if (args.partials != nullptr) {
      static_cast<wide_t<T>*>(args.partials)[piece * args.m + first + r] = wide_t<T>(sum);
    } else {
      args.output.write<Sum, Out>(first + r, 0, sum);
    }
  }
}

}  // namespace gable::detail::gpu::dense
