#pragma once

#include <algorithm>
#include <utility>

#include "families/factor.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"

// How the kernels for small items are launched.
namespace gable::detail::gpu {

/// `flat` only if a tile of `cols` columns takes whole rows.
inline ItemArray item_array(const Operand& a, std::int64_t cols) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride(), a.cols() == cols && is_contiguous(a)};
}

inline std::int64_t most_blocks(const Call& call) { return std::min(call.tuning().factor.most_blocks, max_blocks); }

/// How the items of `a` are spread over lanes, warps and blocks. tile.cuh has the picture.
struct ItemPlan {
  /// For tiles that `hold` then sizes.
  ItemPlan(const Call& call, const Operand& a, int lanes)
      : n(static_cast<int>(a.rows())), lanes(lanes), call_(call), bytes_(static_cast<int>(a.element_size)) {
    const int pack = 16 / bytes_;
    const bool packed = a.col_stride() == 1 && a.cols() % pack == 0 && a.row_stride() % pack == 0 &&
                        a.item_stride() % pack == 0 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0;
    width = packed ? pack : 1;
    hold(n, a.cols(), width);
  }

  /// The fewest lanes that have at most `lane_words` each of `cols` columns of `a`. That may be more than a warp has.
  static int lanes_for(const Operand& a, std::int64_t cols, int lane_words) {
    int lanes = 1;
    while (lanes < a.rows() && lanes < 64 && ceil_div(a.rows(), lanes) * cols * a.element_size / 4 > lane_words)
      lanes *= 2;
    return lanes;
  }
  /// For square items, and `chunk` columns beside them. Items that leave most of the card idle get a lane for each row.
  static ItemPlan square(const Call& call, const Operand& a, int lane_words, int chunk = 1) {
    const bool few = a.rows() > 4 && a.count() <= call.tuning().factor.few_items;
    ItemPlan plan(call, a, lanes_for(a, a.cols(), few ? 0 : lane_words));
    plan.hold(a.rows(), chunk, 1);
    return plan;
  }

  /// Makes room for a tile of that shape. By default it is an array of Gable's own.
  void hold(std::int64_t rows, std::int64_t cols, int elements_at_once = 0) {
    const int width = elements_at_once != 0 ? elements_at_once : flat_width(static_cast<int>(cols), bytes_);
    const int item = tile_pitch(static_cast<int>(rows), static_cast<int>(cols), width, lanes, bytes_).item;
    tile_elements_ = std::max(tile_elements_, round_up(item * (card(call_).warp_size / lanes), 32));
  }

  /// Whether a block has room for the tile of one warp.
  bool fits() const { return std::cmp_less_equal(std::int64_t{tile_elements_} * bytes_, card(call_).shared_bytes); }

  template <class Arguments>
  void launch(const Kernel& kernel, Arguments arguments, std::int64_t count, std::int64_t parts = 1) const {
    const int warp_size = card(call_).warp_size;
    const std::int64_t tile_bytes = std::int64_t{tile_elements_} * bytes_;
    const auto warps = std::min<std::int64_t>({call_.tuning().factor.warps, small_factor_threads / warp_size,
                                               static_cast<std::int64_t>(card(call_).shared_bytes) / tile_bytes});
    const std::int64_t blocks = ceil_div(ceil_div(count, warp_size / lanes) * parts, warps);
    for (std::int64_t first = 0; first < blocks; first += most_blocks(call_)) {
      arguments.tiling = {count, first, tile_elements_};
      kernel.launch({std::min(blocks - first, most_blocks(call_)), static_cast<int>(warps) * warp_size,
                     static_cast<std::size_t>(warps * tile_bytes)},
                    arguments);
    }
  }

  int n, lanes, width;

 private:
  const Call& call_;
  int bytes_;
  int tile_elements_ = 0;
};

}  // namespace gable::detail::gpu
