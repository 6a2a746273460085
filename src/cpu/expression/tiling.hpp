#pragma once

#include "cpu/expression/kernels.hpp"
#include "families/expression.hpp"

namespace gable::detail::cpu {

/// Elements that one thread takes at a time: enough to pay for waking it.
inline constexpr int64_t task_elements = int64_t{1} << 16;

inline int64_t volume(const Extents& shape) { return shape[0] * shape[1] * shape[2]; }
inline Extents dense_strides(const Extents& shape) { return {shape[1] * shape[2], shape[2], 1}; }

/// A box of positions. Its values are held contiguously.
struct Tile {
  Extents first, shape;

  int64_t size() const { return volume(shape); }
  int64_t offset(const Extents& strides) const {
    return first[0] * strides[0] + first[1] * strides[1] + first[2] * strides[2];
  }
};

/// An array, with its axes in the order of a Tiling.
struct TiledArray {
  std::byte* data;
  Extents strides;
  int64_t element_size;

  std::byte* at(const Tile& tile) const { return data + tile.offset(strides) * element_size; }
  /// Whether the tile lies in the array as it would in a buffer.
  bool is_dense(const Tile& tile) const {
    return (tile.shape[2] == 1 || strides[2] == 1) && (tile.shape[1] == 1 || strides[1] == tile.shape[2]) &&
           (tile.shape[0] == 1 || strides[0] == tile.shape[1] * tile.shape[2]);
  }
  void read(const Tile& tile, void* values) const {
    copy_box(values, dense_strides(tile.shape), at(tile), strides, tile.shape, element_size);
  }
  void write(const Tile& tile, const void* values) const {
    copy_box(at(tile), strides, values, dense_strides(tile.shape), tile.shape, element_size);
  }
};

/// The axis, other than the innermost, along which some array of the pass lies closest in memory; or -1.
int crosswise_axis(const Pass& pass);

/// A tile of about `elements`, at most `widest` along the innermost axis, that then grows along `second` first.
Extents tile_shape(const Pass& pass, int64_t elements, int64_t widest, int second = 1);

/// A tile that is long enough both along the innermost axis and along `axis` to use whole cache lines.
Extents square_tile_shape(const Pass& pass, int axis);

/// A pass's positions cut into tiles, with the reduced axes moved outermost. So a tile is a block of values whose
/// columns are to be reduced. A panel is the tiles that share their columns, and a step is one of them.
class Tiling {
 public:
  /// `tile` has the axes in the pass's order.
  Tiling(const Pass& pass, const Extents& tile);

  int64_t count() const { return steps_ * panels_; }
  int64_t steps() const { return steps_; }
  int64_t panels() const { return panels_; }
  /// The axes that have more than one tile.
  Axes cut_axes() const { return (counts_[0] > 1 ? 1 : 0) | (counts_[1] > 1 ? 2 : 0) | (counts_[2] > 1 ? 4 : 0); }

  /// The first tile, and none is larger.
  Tile largest() const { return {{}, tile_}; }
  Tile at(int64_t index) const;
  Tile at(int64_t step, int64_t panel) const { return at(step * panels_ + panel); }
  /// The tile's first row: where its results go.
  Tile kept(Tile tile) const;
  int64_t width(const Tile& tile) const { return kept(tile).size(); }

  Extents reordered(const int64_t (&values)[3]) const {
    return {values[order_[0]], values[order_[1]], values[order_[2]]};
  }
  TiledArray array(const Access& access, DType type) const {
    return {static_cast<std::byte*>(access.data), reordered(access.strides), static_cast<int64_t>(size_of(type))};
  }

 private:
  int order_[3];
  int reduced_count_ = 0;
  Extents shape_, tile_, counts_;
  int64_t steps_ = 1, panels_ = 1;
};

}  // namespace gable::detail::cpu
