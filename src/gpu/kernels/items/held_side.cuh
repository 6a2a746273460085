#pragma once

#include "gpu/kernels/items/rows.cuh"

namespace gable::detail::gpu {

/// A whole right-hand side in one thread's registers, for the factors in the array of rows.cuh. `Length` is its order,
/// up to a whole pack. All threads read the same element of the factors at once, and none waits for another.
template <int Length>
struct HeldSide {
  static constexpr int packs = Length / pack;

  __device__ T& operator[](int i) { return x[i / pack][i % pack]; }

  /// With the unit lower triangle, or else the upper one. The packs go round, so that the code is that of one.
  template <bool Forward>
  __device__ __forceinline__ void substitute(const Rows& rows) {
    constexpr int direction = Forward ? pack : -pack;
    const auto at = [&](int p) -> Pack<T, pack>& { return x[Forward ? p : packs - 1 - p]; };
#pragma unroll 1
    for (int k = Forward ? 0 : Length - pack, later = packs - 1; later >= 0; k += direction, --later) {
      const T* const columns = rows.data + k;
      const Pack<int, pack> places = load_pack<pack>(rows.offsets + k);
      Pack<T, pack> known = at(0);
#pragma unroll
      for (int step = 0; step < pack; ++step) {
        const int e = Forward ? step : pack - 1 - step;
        const Pack<T, pack> row = load_pack<pack>(columns + places[e]);
#pragma unroll
        for (int f = 0; f < pack; ++f) {
          if (Forward ? f < e : f > e) accumulate(known[e], -row[f], known[f]);
        }
        if (!Forward) known[e] = k + e < rows.n ? known[e] / row[e] : T{};
      }
#pragma unroll
      for (int first = 1; first < packs; first += together) {
        const int last = smaller(first + together, packs);
        if (first > later) {
#pragma unroll
          for (int p = first; p < last; ++p) at(p - 1) = at(p);
          continue;
        }
#pragma unroll
        for (int p = first; p < last; ++p) {
          // A pack that is done meets the row of zeros.
          const Pack<int, pack> others = load_pack<pack>(rows.offsets + (p > later ? Length : k + p * direction));
#pragma unroll
          for (int e = 0; e < pack; ++e) {
            const Pack<T, pack> row = load_pack<pack>(columns + others[e]);
            at(p - 1)[e] = at(p)[e];
#pragma unroll
            for (int f = 0; f < pack; ++f) accumulate(at(p - 1)[e], -row[f], known[f]);
          }
        }
      }
      at(packs - 1) = known;
    }
  }

  static constexpr int together = 2;  ///< packs between two branches
  Pack<T, pack> x[packs];
};

}  // namespace gable::detail::gpu
