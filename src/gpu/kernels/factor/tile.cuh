#pragma once

#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/factor/arguments.hpp"
#include "portable/part.hpp"

// How the kernels for small items of `n` rows divide their work. A group of `lanes` lanes holds one item in registers,
// its rows dealt round the group; for the smallest orders a group is one thread. Each warp moves its items between
// there and global memory through a tile of shared memory, in whole lines, and never waits for another warp.
//
// Parameters: T, n, lanes, and width, the elements that move as one access.
namespace gable::detail::gpu {

using Real = real_t<T>;

constexpr int slots = (n + lanes - 1) / lanes;  // rows of a lane
constexpr int warp_items = warp_size / lanes;

__device__ inline int member() { return lane_id() % lanes; }
__device__ inline int own_item() { return lane_id() / lanes; }
/// From `n` on, the slot is spare.
__device__ inline int row_of(int slot) { return slot * lanes + member(); }

template <class Value>
__device__ inline Value from_member(Value value, int owner) {
  if constexpr (lanes == 1) {
    return value;
  } else {
    return shuffle(value, owner, lanes);
  }
}

__device__ inline Real infinity() { return __int_as_float(0x7f800000); }

struct Share {
  int64_t first;
  int items;  ///< 0 or less for a warp with nothing to do
  int64_t part;
};

/// The warp's share of items that each have `parts` parts. There is no loop over tiles, since the compiler would spend
/// many registers on what it could hoist out of one.
__device__ inline Share own_share(const Tiling& tiling, int64_t parts = 1) {
  const int64_t tile = (tiling.first_block + blockIdx.x) * (blockDim.x / warp_size) + warp_id();
  const int64_t first = (parts == 1 ? tile : tile / parts) * warp_items;
  return {first, static_cast<int>(smaller<int64_t>(tiling.count - first, warp_items)), parts == 1 ? 0 : tile % parts};
}

/// A warp's items of Rows × Cols in shared memory. All of a warp's tiles lie in the same place.
template <int Cols, int Width, int Rows = n, class T = gpu::T>
class Tile {
 public:
  __device__ explicit Tile(const Tiling& tiling)
      : data_(reinterpret_cast<T*>(dynamic_shared<gpu::T>() + warp_id() * tiling.elements)) {}

  __device__ T* data() const { return data_; }
  /// Of this lane's item.
  __device__ T* row(int i) const { return data_ + own_item() * item_pitch + i * row_pitch; }

  /// Reads the first `cols` columns of `items` items. With `lower` it may leave out what lies above the diagonal.
  __device__ void fetch(const ItemArray& array, int64_t first, int items, bool lower = false, int cols = Cols) const {
    const auto move = [](T* shared, T* global) { start_copy<Width>(shared, global); };
    array.flat ? for_each_pack<true>(array, first, items, cols, lower, move)
               : for_each_pack<false>(array, first, items, cols, lower, move);
    close_copy_group();
    await_own_copies();
    sync_warp();
  }

  __device__ void flush(const ItemArray& array, int64_t first, int items, int cols = Cols) const {
    const auto move = [](T* shared, T* global) { store_pack(global, load_pack<Width>(shared)); };
    sync_warp();
    // What moves in packs is a factor, which is always flat.
    Width > 1 || array.flat ? for_each_pack<true>(array, first, items, cols, false, move)
                            : for_each_pack<false>(array, first, items, cols, false, move);
  }

  /// Row `i`, up to column `cols`.
  __device__ void read_row(int i, T (&to)[Cols], int cols = Cols) const {
#pragma unroll
    for (int j = 0; j < Cols; j += Width) {
      const Pack<T, Width> pack = j < cols ? load_pack<Width>(row(i) + j) : Pack<T, Width>{};
#pragma unroll
      for (int e = 0; e < Width; ++e) to[j + e] = pack[e];
    }
  }

  /// Sets row `i` to `element(j)`.
  template <class Element>
  __device__ void write_row(int i, Element element) const {
#pragma unroll
    for (int j = 0; j < Cols; j += Width) {
      Pack<T, Width> pack;
#pragma unroll
      for (int e = 0; e < Width; ++e) pack[e] = element(j + e);
      store_pack(row(i) + j, pack);
    }
  }

 private:
  static constexpr int row_pitch = tile_pitch(Rows, Cols, Width, lanes, sizeof(T)).row;
  static constexpr int item_pitch = tile_pitch(Rows, Cols, Width, lanes, sizeof(T)).item;

  template <bool Flat, class Move>
  __device__ void for_each_pack(const ItemArray& array, int64_t first, int items, int cols, bool lower,
                                Move move) const {
    T* base = static_cast<T*>(array.data) + first * array.item;
#pragma unroll 8
    for (int start = 0; start < warp_items * Rows * Cols; start += warp_size * Width) {
      const unsigned e = start + lane_id() * Width, item = e / (Rows * Cols), within = e % (Rows * Cols);
      const unsigned i = within / Cols, j = within % Cols;
      if (item >= items || (Width > 1 && lower && j > i) || (!Flat && j >= cols)) continue;
      move(data_ + item * item_pitch + (row_pitch == Cols ? within : i * row_pitch + j),
           base + (Flat ? e : item * array.item + i * array.row + j * array.col));
    }
  }

  T* data_;
};

/// Writes `element(slot, j)` for each row of this lane to the flat `array`, once the warp has done with its tile.
template <int Rows, int Cols, class Element = T, class Source>
__device__ __forceinline__ void write_items(const Tiling& tiling, const Share& share, void* array,
                                            const Source& element) {
  const Tile<Cols, flat_width(Cols, sizeof(Element)), Rows, Element> tile(tiling);
  sync_warp();
#pragma unroll
  for (int s = 0; s < ceil_div(Rows, lanes); ++s) {
    if (row_of(s) < Rows) tile.write_row(row_of(s), [&](int j) { return element(s, j); });
  }
  tile.flush({array, Rows * Cols, Cols, 1, true}, share.first, share.items);
}

}  // namespace gable::detail::gpu
