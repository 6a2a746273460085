#pragma once

#include <gable/detail/tuning.hpp>

#include <algorithm>

#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"
#include "ops/factor/routines.hpp"

// How the kernels for small items are launched.
namespace gable::detail::gpu {

// Words of a matrix that one lane holds. Cholesky needs about half of them in registers. Chosen on an H100, for
// orders 8 and 32 in float.
inline constexpr int cholesky_lane_words = 128;
inline constexpr int square_lane_words = 64;

/// `flat` only if a tile of `cols` columns takes whole rows.
inline ItemArray item_array(const Operand& a, std::int64_t cols) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride(), a.cols() == cols && is_contiguous(a)};
}

/// How the items of `a` are spread over lanes, warps and blocks. tile.cuh has the picture.
struct ItemPlan {
  ItemPlan(const Call& call, const Operand& a, int lane_words, int chunk = 1)
      : n(static_cast<int>(a.rows())), warp_size(card(call).warp_size) {
    const int bytes = static_cast<int>(a.element_size), pack = 16 / bytes;
    const std::int64_t most_words = tuned("factor.lane_words", lane_words);
    while (lanes < n && ceil_div(n, lanes) * n * bytes / 4 > most_words) lanes *= 2;

    const bool packed = a.col_stride() == 1 && n % pack == 0 && a.row_stride() % pack == 0 &&
                        a.item_stride() % pack == 0 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0;
    width = packed ? pack : 1;
    const int item_pitch =
        std::max(tile_pitch(n, n, width, lanes, bytes).item, tile_pitch(n, chunk, 1, lanes, bytes).item);
    tile_elements = round_up(item_pitch * (warp_size / lanes), 32);
    tile_bytes = std::int64_t{tile_elements} * bytes;
    warps = std::min<std::int64_t>({tuned("factor.warps", 4), small_factor_threads / warp_size,
                                    static_cast<std::int64_t>(card(call).shared_bytes) / tile_bytes});
  }

  template <class Arguments>
  void launch(const Kernel& kernel, Arguments arguments, std::int64_t count, std::int64_t parts = 1) const {
    const std::int64_t blocks = ceil_div(ceil_div(count, warp_size / lanes) * parts, warps);
    const std::int64_t most = tuned("factor.most_blocks", max_blocks);
    for (std::int64_t first = 0; first < blocks; first += most) {
      arguments.tiling = {count, first, tile_elements};
      kernel.launch({std::min(blocks - first, most), static_cast<int>(warps) * warp_size,
                     static_cast<std::size_t>(warps * tile_bytes)},
                    arguments);
    }
  }

  int n, warp_size;
  int lanes = 1;
  int width;
  int tile_elements;
  std::int64_t tile_bytes, warps;
};

}  // namespace gable::detail::gpu
