#pragma once

#include "gpu/kernels/dense/tile.cuh"

// Products in registers: each thread has a few rows of one factor and a few columns of the other.
namespace gable::detail::gpu::dense {

/// The most elements, in at most 16 bytes, that a power of two can move of both `a` and `b`.
template <class T>
GABLE_PORTABLE constexpr int common_run(int a, int b) {
  int run = 16 / sizeof(T);
  while (a % run != 0 || b % run != 0) run /= 2;
  return run;
}

/// A thread's `Count` rows (or columns) of a tile in shared memory, by `Depth` terms of the sum. Threads take turns
/// along that axis, so neighbours read neighbouring lines, or neighbouring 16 bytes of one line.
template <class Source, bool OwnsRows, int Count, int Depth>
struct Fragment {
  using T = typename Source::Element;
  static constexpr int extent = OwnsRows ? Source::rows : Source::cols;
  static constexpr int threads = ceil_div(extent, Count);
  static constexpr bool along_lines = OwnsRows == Source::columnwise;
  /// Consecutive indices that a thread owns.
  static constexpr int run = along_lines ? common_run<T>(extent, Count) : 1;
  static constexpr bool is_ragged = extent % Count != 0;

  T values[Depth][Count];

  /// The `e`th index of `thread`, which may be past the extent.
  __device__ static int index(int thread, int e) { return (e / run * threads + thread) * run + e % run; }

  __device__ Fragment(const T* tile, int thread, int first_term) {
    constexpr int width = along_lines ? run : common_run<T>(Depth, Depth);
    constexpr int own_pitch = along_lines ? 1 : Source::line_pitch, term_pitch = along_lines ? Source::line_pitch : 1;
#pragma unroll
    for (int e = 0; e < Count; e += run) {
      const int own = is_ragged ? smaller(index(thread, e), extent - run) : index(thread, e);
#pragma unroll
      for (int term = 0; term < Depth; term += along_lines ? 1 : width) {
        const Pack<T, width> pack = load_pack<width>(tile + own * own_pitch + (first_term + term) * term_pitch);
#pragma unroll
        for (int w = 0; w < width; ++w) {
          values[along_lines ? term : term + w][along_lines ? e + w : e] = conj_if(Source::conjugated, pack[w]);
        }
      }
    }
  }
};

template <class Sum, class T, int M, int N, int Depth>
__device__ inline void add_product(Sum (&sums)[M][N], const T (&a)[Depth][M], const T (&b)[Depth][N]) {
#pragma unroll
  for (int term = 0; term < Depth; ++term) {
#pragma unroll
    for (int i = 0; i < M; ++i) {
#pragma unroll
      for (int j = 0; j < N; ++j) accumulate(sums[i][j], static_cast<Sum>(a[term][i]), static_cast<Sum>(b[term][j]));
    }
  }
}

}  // namespace gable::detail::gpu::dense
