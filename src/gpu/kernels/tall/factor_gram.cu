// The Cholesky factor of a small Gram matrix, its inverse and their gain, by one block in shared memory. Elimination of
// (G, I) leaves D^½ R in the upper triangle of the first and D^½ R⁻ᴴ in the lower triangle of the second, so one square
// holds both. A warp takes a row at a time, with one barrier for each pivot.
//
// Parameter: T, which is in double precision.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/tall/arguments.hpp"
#include "portable/small/lane_math.hpp"

namespace gable::detail::gpu::dense {

constexpr int threads = factor_gram_threads;

GABLE_KERNEL(factor_gram, FactorGramArguments, threads) {
  const int n = args.n, pitch = n | 1;
  T* const a = dynamic_shared<T>();
  const auto given = [&](int i, int j) {
    return static_cast<const T*>(args.gram.data)[i * args.gram.row_stride + j * args.gram.col_stride];
  };
  for (int e = threadIdx.x; e < n * n; e += threads) {
    const int i = e % n, j = e / n;
    a[i * pitch + j] = i <= j ? conj(given(j, i)) : T{};
  }
  double* const squares = reinterpret_cast<double*>(a + n * pitch);
  if (threadIdx.x < n) squares[threadIdx.x] = real_part(given(threadIdx.x, threadIdx.x));

#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    __syncthreads();
    const T* const above = a + k * pitch;
    if (k + 1 + warp_id() >= n) continue;
    const double reciprocal = -quick_reciprocal(real_part(above[k]));
#pragma unroll 1
    for (int i = k + 1 + warp_id(); i < n; i += threads / warp_size) {
      const T factor = conj(above[i]) * reciprocal;
      for (int j = lane_id(); j < n; j += warp_size) {
        if (j <= k || j >= i) accumulate(a[i * pitch + j], factor, j == k ? T(1) : above[j]);
      }
    }
  }
  __syncthreads();

  double gain = 0;
#pragma unroll 1
  for (int i = warp_id(); i < n; i += threads / warp_size) {
    const double pivot = real_part(a[i * pitch + i]), scale = rsqrt(pivot);
    double sum = 0;
    for (int j = lane_id(); j < n; j += warp_size) {
      const T element = a[i * pitch + j] * scale, inverse = j < i ? conj(element) : T(j == i ? scale : 0);
      static_cast<T*>(args.r)[i * n + j] = j > i ? element : T(j == i ? pivot * scale : 0);
      static_cast<T*>(args.inverse)[j * n + i] = inverse;
      sum += squared_magnitude(inverse) * squares[j];
    }
    sum = reduce_lanes(sum);
    const bool sound = sum >= 0 && squares[i] >= args.least && squares[i] <= args.most;
    gain = fmax(gain, sound ? sum : static_cast<double>(__int_as_float(0x7f800000)));
  }
  gain = reduce_threads<threads>(gain, [](double x, double y) { return fmax(x, y); });
  if (threadIdx.x == 0) *args.gain = gain;
}

}  // namespace gable::detail::gpu::dense
