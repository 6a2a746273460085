// x = L⁻¹ x for a few columns, with a block for each item and a thread for each row. Strip by strip of 32 columns of L,
// one warp substitutes by shuffles and the rows below take its results out. L is read once, and x read and written
// once.
//
// Parameter: T.
#include "gpu/kernels/factor/arguments.hpp"
#include "portable/part.hpp"

namespace gable::detail::gpu {

constexpr int strip = 32;

GABLE_KERNEL(solve_narrow, NarrowArguments, narrow_rows) {
  __shared__ T known[strip][narrow_columns];
  const int i = threadIdx.x;
  const bool stored = i < args.n;
  for (int64_t item = blockIdx.x; item < args.count; item += gridDim.x) {
    const auto element = [&](int j) { return conj_if(args.conjugated, args.l.at<T>(item, i, j)); };
    const Divisor<T> diagonal(stored && !args.unit ? element(i) : T(1));
    T x[narrow_columns];
#pragma unroll
    for (int c = 0; c < narrow_columns; ++c) x[c] = stored && c < args.cols ? args.x.at<T>(item, i, c) : T(0);

    for (int first = 0; first < args.n; first += strip) {
      if (warp_id() == first / warp_size) {
        const bool inside = stored && i / strip == first / strip;
#pragma unroll 4
        for (int j = 0; j < strip; ++j) {
          const bool later = inside && i > first + j;
          const T factor = later ? -element(first + j) : T(0);
#pragma unroll
          for (int c = 0; c < narrow_columns; ++c) {
            const T solved = shuffle(diagonal.into(x[c]), j, strip);
            if (later) accumulate(x[c], factor, solved);
          }
        }
#pragma unroll
        for (int c = 0; c < narrow_columns; ++c) {
          if (inside) known[i % strip][c] = x[c] = diagonal.into(x[c]);
        }
      }
      __syncthreads();
      if (stored && i >= first + strip) {
#pragma unroll 8
        for (int j = 0; j < strip; ++j) {
          const T factor = -element(first + j);
#pragma unroll
          for (int c = 0; c < narrow_columns; ++c) accumulate(x[c], factor, known[j][c]);
        }
      }
      __syncthreads();
    }
#pragma unroll
    for (int c = 0; c < narrow_columns; ++c) {
      if (stored && c < args.cols) args.x.at<T>(item, i, c) = x[c];
    }
  }
}

}  // namespace gable::detail::gpu
