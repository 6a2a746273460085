#pragma once

#include "gpu/kernels/dense/double_cores.cuh"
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

/// By the tensor cores, in double, which read each element from shared memory once. 32 lanes own TileM × TileN squares
/// of 8 × 8; if those are all of a Gram matrix, they skip the ones below the diagonal.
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
    return tile[Source::place(row, col)];
  }

  double sums_[TileM][TileN][2] = {};
};

}  // namespace gable::detail::gpu::dense
