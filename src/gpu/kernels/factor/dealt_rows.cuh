#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/factor/tile.cuh"
#include "portable/small/householder.hpp"

// What the code of portable/small needs to work on items of n × `cols` that are divided as tile.cuh says.
//
// Further parameter: cols.
namespace gable::detail::gpu {

struct ItemSize {
  static constexpr int rows = n, cols = gpu::cols;
  static constexpr bool neighbours_only = cols > 4;
};

struct DealtRows {
  static constexpr int lanes = gpu::lanes;
  __device__ static int row_of(int slot) { return gpu::row_of(slot); }
  template <class Value>
  __device__ static Value sum(Value x) {
    return reduce_lanes<lanes>(x);
  }
  __device__ static Real peak(Real x) {
    return reduce_lanes<lanes>(x, [](Real a, Real b) { return fmax(a, b); });
  }
  template <class Value>
  __device__ static Value of_row(Value x, int row) {
    return from_member(x, row % lanes);
  }
  __device__ static bool any(bool holds) { return lanes == 1 ? holds : ballot(holds) != 0; }
};

/// Reads this lane's rows of `array` into the columns of `a` from `first` on. Spare slots and items get zeros.
template <int Cols, int Width, int Room>
__device__ __forceinline__ void read_items(const Tiling& tiling, const Share& share, const ItemArray& array,
                                           bool conjugated, T (&a)[slots][Room], int first = 0, bool lower = false) {
  const Tile<Cols, Width> tile(tiling);
  sync_warp();
  tile.fetch(array, share.first, share.items, lower);
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    T row[Cols];
    const bool stored = own_item() < share.items && (n % lanes == 0 || row_of(s) < n);
    tile.read_row(row_of(s), row, !stored ? 0 : lower ? (s + 1) * lanes : Cols);
#pragma unroll
    for (int j = 0; j < Cols; ++j) a[s][first + j] = conj_if(conjugated, row[j]);
  }
}

}  // namespace gable::detail::gpu
