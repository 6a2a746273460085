#include <gable/blocks.hpp>

#include "ops/operands.hpp"
#include "runtime/call.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

Storage stack(Axis axis, const std::vector<Operand>& parts) {
  const char* const operation = axis == row_axis ? "vstack" : "hstack";
  const Axis other = axis == row_axis ? col_axis : row_axis;
  if (parts.empty()) fail<ArgumentError>("{}: needs at least one array", operation);
  Operand shape = axis == row_axis ? with_rank(parts[0], 2) : parts[0];
  shape.shape[axis] = 0;
  for (const Operand& part : parts) {
    common_device(operation, {shape.device, part.device});
    if (part.shape[other] != shape.shape[other])
      fail<ShapeError>("{}: the shapes {} and {} do not fit together", operation, shape_text(parts[0]),
                       shape_text(part));
    shape.shape[axis] += part.shape[axis];
  }
  Storage all = allocate(shape, shape.device);
  const Call call(operation, shape.device, 2 * shape.bytes());
  std::int64_t first = 0;
  for (const Operand& part : parts) {
    assign(slice(operation, all.operand, axis, first, part.shape[axis]), leaf(with_rank(part, shape.rank)));
    first += part.shape[axis];
  }
  return all;
}

Storage sum_blocks(const Operand& a, std::int64_t rows, std::int64_t cols) {
  if (rows < 1 || cols < 1 || a.rank != 2 || a.rows() % rows != 0 || a.cols() % cols != 0)
    fail<ShapeError>("sum_blocks: blocks of {}x{} do not tile the shape {}", rows, cols, shape_text(a));
  const Call call("sum_blocks", a.device, a.bytes());
  const auto folded = [](const Operand& x, std::int64_t height) {
    Operand bands = with_rank(x, 3);
    bands.shape[item_axis] = x.rows() / height, bands.shape[row_axis] = height;
    bands.strides[item_axis] = height * x.row_stride();
    return reduce(Reducer::sum, leaf(bands), 1 << item_axis);
  };
  // The side with more blocks goes first, so that the second pass reads the less.
  const bool is_tall = a.rows() / rows >= a.cols() / cols;
  const auto turned = [&](const Operand& x) { return is_tall ? x : transposed(x); };
  Term sums = folded(turned(a), is_tall ? rows : cols);
  const auto matrix_of = [](const Term& batch) {
    return select("sum_blocks", with_rank(stored(batch), 3), item_axis, 0);
  };
  const bool has_second = turned(a).cols() != (is_tall ? cols : rows);
  if (has_second) sums = folded(transposed(matrix_of(sums)), is_tall ? cols : rows);
  return allocate_copy(has_second == is_tall ? transposed(matrix_of(sums)) : matrix_of(sums), a.device);
}

}  // namespace gable::detail
