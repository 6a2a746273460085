#pragma once

#include "gpu/kernels/items/team.cuh"

// Columns in registers, to which a team applies reflectors from shared memory. A group of `lanes` lanes holds `columns`
// of them, with their packs of rows dealt round the group.
//
// Further parameters: lanes; packs, of each column in a lane; columns; and stage, the reflectors that are fetched at
// once.
namespace gable::detail::gpu {

constexpr int height = lanes * packs * pack;
constexpr int panel = team / lanes * columns;

/// The team's `stage` vectors, and then their factors.
__device__ inline T* staged_vectors() {
  return dynamic_shared<T>() + own_team() * odd_pitch(stage * (height + 1), sizeof(T));
}

class ColumnGroup {
 public:
  /// Of the panel that starts at that column.
  __device__ explicit ColumnGroup(int panel_start) : first(panel_start + team_rank() / lanes * columns) {}

  __device__ static int row_of(int p) { return (p * lanes + team_rank() % lanes) * pack; }

  /// Applies I - factor v vᴴ to the columns after `done`. The vector is zero above row `top`.
  template <int From = 0>
  __device__ __forceinline__ void reflect(const T* v, T factor, int top, int done = -1) {
    constexpr int next = From + ceil_div(packs, 4);
    if constexpr (next < packs) {
      if (top >= next * lanes * pack) return reflect<next>(v, factor, top, done);
    }
    Pack<T, pack> vs[packs];
    T sums[columns][2] = {};
#pragma unroll
    for (int p = From; p < packs; ++p) {
      vs[p] = load_pack<pack>(v + row_of(p));
#pragma unroll
      for (int e = 0; e < pack * columns; ++e) {
        accumulate(sums[e / pack][(p * pack + e) % 2], conj(vs[p][e % pack]), x[e / pack][p][e % pack]);
      }
    }
#pragma unroll
    for (int c = 0; c < columns; ++c) {
      const T part = -factor * reduce_lanes<lanes>(sums[c][0] + sums[c][1]);
      if (first + c <= done) continue;
#pragma unroll
      for (int e = From * pack; e < packs * pack; ++e)
        accumulate(x[c][e / pack][e % pack], vs[e / pack][e % pack], part);
    }
  }

  /// Applies H₀ H₁ … of the first `count` of an item's reflectors, or the `Adjoint` of that. The item has `rows` rows.
  template <bool Adjoint>
  __device__ __forceinline__ void reflect_by(const Reflectors& all, int64_t item, int count, int rows) {
    T *const vectors = staged_vectors(), *const taus = vectors + stage * height;
    const int stages = ceil_div(count, stage);
#pragma unroll 1
    for (int s = 0; s < stages; ++s) {
      const int start = (Adjoint ? s : stages - 1 - s) * stage, length = smaller(stage, count - start);
      sync_team();
#pragma unroll 4
      for (unsigned at = team_rank() * pack; at < length * height; at += team * pack) {
        const int k = start + at / height, row = at % height, top = k + all.shift;
        const T* const from = all.vector<T>(item, k) + row;
        Pack<T, pack> v;
        if (row > top && row + pack <= rows) {
          v = load_pack<pack>(from);
        } else {
#pragma unroll
          for (int e = 0; e < pack; ++e) v[e] = row + e > top && row + e < rows ? from[e] : T(Real(row + e == top));
        }
        store_pack(vectors + at, v);
      }
      for (int k = team_rank(); k < length; k += team) taus[k] = conj_if(Adjoint, all.tau<T>(item, start + k));
      sync_team();
#pragma unroll 1
      for (int step = 0; step < length; ++step) {
        const int k = Adjoint ? step : length - 1 - step;
        reflect(vectors + k * height, taus[k], start + k + all.shift);
      }
    }
  }

  /// Sets column `c` from the first `rows` elements at `from`, and zeros.
  __device__ __forceinline__ void read(int c, const T* from, int64_t step, int rows) {
    from += row_of(0) * step;
#pragma unroll
    for (int p = 0; p < packs; ++p, from += (lanes - 1) * pack * step) {
#pragma unroll
      for (int e = 0; e < pack; ++e, from += step) x[c][p][e] = row_of(p) + e < rows ? *from : T{};
    }
  }
  __device__ __forceinline__ void write(int c, T* to, int64_t step, int rows) const {
    to += row_of(0) * step;
#pragma unroll
    for (int p = 0; p < packs; ++p, to += (lanes - 1) * pack * step) {
#pragma unroll
      for (int e = 0; e < pack; ++e, to += step) {
        if (row_of(p) + e < rows) *to = x[c][p][e];
      }
    }
  }

  /// Calls `visit(element, row)` for this lane's part of column `c`.
  template <class Visit>
  __device__ __forceinline__ void for_each_row(int c, const Visit& visit) {
#pragma unroll
    for (int e = 0; e < packs * pack; ++e) visit(x[c][e / pack][e % pack], row_of(e / pack) + e % pack);
  }

  int first;
  Pack<T, pack> x[columns][packs];
};

}  // namespace gable::detail::gpu
