#include "cpu/expression/tiling.hpp"

#include <cstdlib>

namespace gable::detail::cpu {
namespace {

int closest_outer_axis(const Access& array) {
  int closest = 2;
  for (int axis : {1, 0}) {
    if (array.strides[axis] != 0 && std::abs(array.strides[axis]) < std::abs(array.strides[closest])) closest = axis;
  }
  return closest == 2 ? -1 : closest;
}

/// The extent, at most `limit`, that cuts `total` into nearly equal parts of whole vectors.
int64_t even_part(int64_t total, int64_t limit) {
  if (total <= limit) return total;
  if (limit > 16) limit -= limit % 16;
  return smaller(limit, round_up(ceil_div(total, ceil_div(total, limit)), 16));
}

}  // namespace

int crosswise_axis(const Pass& pass) {
  int axis = -1;
  for (const Access& input : pass.inputs) axis = larger(axis, closest_outer_axis(input));
  for (const Store& store : pass.stores) axis = larger(axis, closest_outer_axis(store.to));
  return axis;
}

Extents tile_shape(const Pass& pass, int64_t elements, int64_t widest, int second) {
  if (pass.size() <= widest) return {pass.shape[0], pass.shape[1], pass.shape[2]};
  Extents tile;
  tile[2] = even_part(pass.shape[2], widest);
  for (int axis : {second, 1 - second}) {
    elements = larger<int64_t>(elements / tile[axis == second ? 2 : second], 1);
    tile[axis] = even_part(pass.shape[axis], elements);
  }
  return tile;
}

Extents square_tile_shape(const Pass& pass, int axis) {
  constexpr int64_t side = 64;
  return tile_shape(pass, side * side, side * side / smaller(side, pass.shape[axis]), axis);
}

Tiling::Tiling(const Pass& pass, const Extents& tile) {
  for (int axis = 0; axis < 3; ++axis) {
    if ((pass.reduced >> axis & 1) != 0) order_[reduced_count_++] = axis;
  }
  for (int axis = 0, next = reduced_count_; axis < 3; ++axis) {
    if ((pass.reduced >> axis & 1) == 0) order_[next++] = axis;
  }
  shape_ = reordered(pass.shape);
  for (int axis = 0; axis < 3; ++axis) {
    tile_[axis] = tile[order_[axis]];
    counts_[axis] = tile_[axis] == shape_[axis] ? 1 : ceil_div(shape_[axis], tile_[axis]);
    (axis < reduced_count_ ? steps_ : panels_) *= counts_[axis];
  }
}

Tile Tiling::at(int64_t index) const {
  Tile tile;
  for (int axis = 2; axis >= 0; --axis) {
    const int64_t beyond = counts_[axis] == 1 ? index : index < counts_[axis] ? 0 : index / counts_[axis];
    tile.first[axis] = (index - beyond * counts_[axis]) * tile_[axis];
    tile.shape[axis] = smaller(tile_[axis], shape_[axis] - tile.first[axis]);
    index = beyond;
  }
  return tile;
}

Tile Tiling::kept(Tile tile) const {
  for (int axis = 0; axis < reduced_count_; ++axis) tile.shape[axis] = 1;
  return tile;
}

}  // namespace gable::detail::cpu
