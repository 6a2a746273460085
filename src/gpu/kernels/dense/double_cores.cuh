#pragma once

// Products on the tensor cores that take doubles. They are as fast as plain float, and multiply floats exactly.
namespace gable::detail::gpu::dense {

/// c += a b for 8 × 4 by 4 × 8 doubles over 32 lanes. Lane 4g + t holds a(g, t), b(t, g), c(g, 2t) and c(g, 2t + 1).
__device__ inline void multiply_8x8(double (&c)[2], double a, double b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a), "d"(b));
#else
  const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  for (int term = 0; term < 4; ++term) {
    const double left = shuffle(a, 4 * g + term, 32);
    for (int e = 0; e < 2; ++e) c[e] += left * shuffle(b, 4 * (2 * t + e) + term, 32);
  }
#endif
}

/// Two such products with one b, which Hopper does in the time of one.
__device__ inline void multiply_16x8(double (&c0)[2], double (&c1)[2], double a0, double a1, double b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(c0[0]), "+d"(c0[1]), "+d"(c1[0]), "+d"(c1[1])
               : "d"(a0), "d"(a1), "d"(b));
#else
  multiply_8x8(c0, a0, b);
  multiply_8x8(c1, a1, b);
#endif
}

/// The same for M × N squares of 8 × 8, where M is even.
template <int M, int N>
__device__ inline void multiply_squares(double (&c)[M][N][2], const double (&a)[M], const double (&b)[N]) {
#pragma unroll
  for (int i = 0; i < M; i += 2) {
#pragma unroll
    for (int j = 0; j < N; ++j) multiply_16x8(c[i][j], c[i + 1][j], a[i], a[i + 1], b[j]);
  }
}

}  // namespace gable::detail::gpu::dense
