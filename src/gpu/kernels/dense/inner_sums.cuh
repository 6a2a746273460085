#pragma once

#include "gpu/kernels/dense/fragment.cuh"

// Two ways for a block to sum AᵀB over tiles in shared memory. In both, `owners` threads cover the product once, with
// `count` sums each, and `slices` such sets share out the rows of a tile.
namespace gable::detail::gpu::dense {

struct Cell {
  int i, j;
};

/// By plain multiply-adds in `Sum`. Sums in float go into double ones after every few dozen terms.
template <class A, class B, class Sum, int TileM, int TileN, int Threads>
class RegisterSums {
  using T = typename A::Element;
  using Left = Fragment<A, false, TileM, 1>;
  using Right = Fragment<B, false, TileN, 1>;

 public:
  static constexpr int owners = Left::threads * Right::threads, slices = Threads / owners, count = TileM * TileN;

  __device__ static Cell cell(int owner, int e) {
    return {Left::index(owner / Right::threads, e / TileN), Right::index(owner % Right::threads, e % TileN)};
  }

  __device__ void add(const T* a, const T* b) {
    const int owner = threadIdx.x % owners, slice = threadIdx.x / owners;
    if (slice >= slices) return;
#pragma unroll 4
    for (int row = slice; row < A::rows; row += slices) {
      add_product(recent_, Left(a, owner / Right::threads, row).values, Right(b, owner % Right::threads, row).values);
    }
    if (is_same<Sum, float> && ++tiles_ % tiles_between_flushes == 0) flush();
  }

  __device__ double total(int e) const { return earlier_[e / TileN][e % TileN] + recent_[e / TileN][e % TileN]; }

 private:
  static constexpr unsigned tiles_between_flushes = larger(1, 32 / ceil_div(A::rows, slices));

  __device__ void flush() {
#pragma unroll
    for (int e = 0; e < count; ++e) {
      earlier_[e / TileN][e % TileN] = total(e);
      recent_[e / TileN][e % TileN] = 0;
    }
  }

  Sum recent_[TileM][TileN] = {};
  double earlier_[TileM][TileN] = {};
  unsigned tiles_ = 0;
};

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

/// By the tensor cores, in double. They are as fast as plain float, read each element from shared memory once, and
/// multiply floats exactly. 32 lanes own TileM × TileN squares of 8 × 8; if those are all of a Gram matrix, they skip
/// the ones below the diagonal.
template <class A, class B, bool Gram, int TileM, int TileN, int Threads>
class TensorSums {
  using T = typename A::Element;
  static constexpr int across = ceil_div(B::cols, 8 * TileN), groups = ceil_div(A::cols, 8 * TileM) * across;
  static constexpr bool is_triangular = Gram && groups == 1;

 public:
  static constexpr int owners = 32 * groups, slices = Threads / owners, count = TileM * TileN * 2;

  __device__ static Cell cell(int owner, int e) {
    const int group = owner / 32, square = e / 2;
    return {(group / across * TileM + square / TileN) * 8 + owner % 32 / 4,
            (group % across * TileN + square % TileN) * 8 + owner % 4 * 2 + e % 2};
  }

  __device__ void add(const T* a, const T* b) {
    static_assert(Threads % owners == 0 && A::rows % (4 * slices) == 0);
    const int group = threadIdx.x / 32 % groups, first_row = threadIdx.x / owners * 4 + threadIdx.x % 4;
    [[maybe_unused]] constexpr int steps_at_once = count <= 8 ? 8 : 2;
#pragma unroll steps_at_once
    for (int step = 0; step < A::rows / (4 * slices); ++step) {
      const int row = first_row + step * 4 * slices;
      double left[TileM], right[TileN];
#pragma unroll
      for (int i = 0; i < TileM; ++i) left[i] = element<A>(a, row, group / across * TileM + i);
#pragma unroll
      for (int j = 0; j < TileN; ++j) {
        right[j] = is_triangular ? left[j % TileM] : element<B>(b, row, group % across * TileN + j);
      }
#pragma unroll
      for (int i = 0; i < TileM; i += 2) {
#pragma unroll
        for (int j = is_triangular ? i : 0; j < TileN; ++j) {
          if (i + 1 < TileM) {
            multiply_16x8(sums_[i][j], sums_[(i + 1) % TileM][j], left[i], left[(i + 1) % TileM], right[j]);
          } else {
            multiply_8x8(sums_[i][j], left[i], right[j]);
          }
        }
      }
    }
  }

  __device__ double total(int e) const { return sums_[e / 2 / TileN][e / 2 % TileN][e % 2]; }

 private:
  /// This lane's element of a band of 8 columns. Past the last column it repeats that one, into sums never used.
  template <class Source>
  __device__ static double element(const T* tile, int row, int band) {
    const int col = smaller<int>(band * 8 + threadIdx.x % 32 / 4, Source::cols - 1);
    return tile[row * Source::row_pitch + col * Source::col_pitch];
  }

  double sums_[TileM][TileN][2] = {};
};

}  // namespace gable::detail::gpu::dense
