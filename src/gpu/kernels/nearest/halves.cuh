#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/nearest/arguments.hpp"

// Rough coordinates in 16 bits, as the tensor cores take them. A unit is 16 rows by 16 coordinates. Lane 4g + t holds
// the coordinates from 4t of the rows g and g + 8, so that it moves its share in one access.
//
// Parameter: T.
namespace gable::detail::gpu {

using Unit = Pack<unsigned, 4>;

__device__ inline int quad_lane() { return threadIdx.x % 4; }
__device__ inline int quad_row() { return threadIdx.x % 32 / 4; }

/// Rounds two coordinates into one word, and adds their squares.
__device__ inline unsigned round_pair(float first, float second, float& square) {
  const half pair[] = {half(first), half(second)};
  for (const half x : pair) square += static_cast<float>(x) * static_cast<float>(x);
  unsigned word;
  memcpy(&word, pair, sizeof word);
  return word;
}

/// This lane's words of a row, for one step of 16 coordinates.
template <int Width = 1>
__device__ inline Pack<unsigned, 2> round_row(const NearestJob& job, const T* row, int64_t step, T scale,
                                              float& square) {
  float x[4];
#pragma unroll
  for (int e = 0; e < 4; e += Width) {
    const int64_t j = step * 16 + quad_lane() * 4 + e;
    Pack<T, Width> own = {}, centre = {};
    if (j < job.dims) own = load_pack<Width>(row + j), centre = load_pack<Width>(static_cast<const T*>(job.centre) + j);
#pragma unroll
    for (int w = 0; w < Width; ++w) x[e + w] = static_cast<float>((own[w] - centre[w]) * scale);
  }
  return {{round_pair(x[0], x[1], square), round_pair(x[2], x[3], square)}};
}

/// The point whose score a lane gets as its `e`-th of 4 from a unit. A lane's points are those of one group.
__device__ inline int64_t point_of(int64_t unit, int lane, int e, int64_t group) {
  const int64_t units = group / 4;
  return (unit / units * half_tile_groups + lane) * group + unit % units * 4 + e;
}

/// d = c + a bᵀ, for 16 queries and 8 points. A lane gets the rows g and g + 8 of the columns 2t and 2t + 1.
__device__ inline void multiply_halves(float (&d)[4], const Unit& a, unsigned b0, unsigned b1, const float (&c)[4]) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, "
      "%13};"
      : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1), "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]));
#else
  const auto number = [](unsigned word, int which) {
    half pair[2];
    memcpy(pair, &word, sizeof word);
    return static_cast<float>(pair[which]);
  };
  float sums[] = {c[0], c[1], c[2], c[3]};
  for (int t = 0; t < 4; ++t) {
    const Unit left = shuffle(a, 4 * quad_row() + t, 32);
    for (int col = 0; col < 2; ++col) {
      const auto right = shuffle(Pack<unsigned, 2>{{b0, b1}}, 4 * (2 * quad_lane() + col) + t, 32);
      for (int e = 0; e < 8; ++e)
        sums[e / 4 * 2 + col] += number(left[e / 4 + e % 4 / 2 * 2], e % 2) * number(right[e % 4 / 2], e % 2);
    }
  }
  for (int e = 0; e < 4; ++e) d[e] = sums[e];
#endif
}

/// The scores of 32 queries against `Units` units of points. A lane has four rows, and four points of each unit.
template <int Units>
struct Scores {
  float sums[2][2 * Units][4];

  __device__ static int row(int r) { return 8 * r + quad_row(); }
  __device__ float at(int r, int point) const { return sums[r / 2][point / 2][r % 2 * 2 + point % 2]; }

  /// If it `Starts`, it does so from the points' `squares`.
  template <bool Starts>
  __device__ __forceinline__ void add(const Unit (&queries)[2], const Unit* points, int64_t unit_pitch,
                                      const float* squares) {
#pragma unroll
    for (int u = 0; u < Units; ++u) {
      const Unit b = points[u * unit_pitch];
      Pack<float, 4> own = {};
      if constexpr (Starts) own = load_pack<4>(squares + u * unit_rows);
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        float(&sum)[4] = sums[e % 2][2 * u + e / 2];
        const float start[] = {own[e / 2 * 2], own[e / 2 * 2 + 1], own[e / 2 * 2], own[e / 2 * 2 + 1]};
        if constexpr (Starts) {
          multiply_halves(sum, queries[e % 2], b[e / 2 * 2], b[e / 2 * 2 + 1], start);
        } else {
          multiply_halves(sum, queries[e % 2], b[e / 2 * 2], b[e / 2 * 2 + 1], sum);
        }
      }
    }
  }
};

}  // namespace gable::detail::gpu
