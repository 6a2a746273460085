#pragma once

#include <algorithm>

#include "families/factor.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"

// How the kernels for small items are launched.
namespace gable::detail::gpu {

/// `flat` only if a tile of `cols` columns takes whole rows.
inline ItemArray item_array(const Operand& a, std::int64_t cols) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride(), a.cols() == cols && is_contiguous(a)};
}

/// How the items of `a` are spread over lanes, warps and blocks. tile.cuh has the picture.
struct ItemPlan {
  ItemPlan(const Call& call, const Operand& a, int lane_words, int chunk = 1)
      : n(static_cast<int>(a.rows())),
        warp_size(card(call).warp_size),
        most_blocks(std::min(call.tuning().factor.most_blocks, max_blocks)) {
    const int bytes = static_cast<int>(a.element_size), pack = 16 / bytes;
    while (lanes < n && ceil_div(n, lanes) * n * bytes / 4 > lane_words) lanes *= 2;

    const bool packed = a.col_stride() == 1 && n % pack == 0 && a.row_stride() % pack == 0 &&
                        a.item_stride() % pack == 0 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0;
    width = packed ? pack : 1;
    const int item_pitch =
        std::max(tile_pitch(n, n, width, lanes, bytes).item, tile_pitch(n, chunk, 1, lanes, bytes).item);
    tile_elements = round_up(item_pitch * (warp_size / lanes), 32);
    tile_bytes = std::int64_t{tile_elements} * bytes;
    warps = std::min<std::int64_t>({call.tuning().factor.warps, small_factor_threads / warp_size,
                                    static_cast<std::int64_t>(card(call).shared_bytes) / tile_bytes});
  }

  template <class Arguments>
  void launch(const Kernel& kernel, Arguments arguments, std::int64_t count, std::int64_t parts = 1) const {
    const std::int64_t blocks = ceil_div(ceil_div(count, warp_size / lanes) * parts, warps);
    for (std::int64_t first = 0; first < blocks; first += most_blocks) {
      arguments.tiling = {count, first, tile_elements};
      kernel.launch({std::min(blocks - first, most_blocks), static_cast<int>(warps) * warp_size,
                     static_cast<std::size_t>(warps * tile_bytes)},
                    arguments);
    }
  }

  int n, warp_size;
  std::int64_t most_blocks;
  int lanes = 1;
  int width;
  int tile_elements;
  std::int64_t tile_bytes, warps;
};

}  // namespace gable::detail::gpu
