#include <gable/detail/operand.hpp>

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/operands/shape.hpp"

namespace gable::detail {
namespace {

void advance(Operand& a, Axis axis, std::int64_t steps) {
  if (a.data != nullptr) a.data = static_cast<char*>(a.data) + steps * a.strides[axis] * a.element_size;
}

bool within(std::int64_t first, std::int64_t count, std::int64_t extent) {
  return first >= 0 && count >= 0 && first <= extent && count <= extent - first;
}

Operand narrowed(Operand a, Axis axis, std::int64_t first, std::int64_t count) {
  if (count != 0) advance(a, axis, first);
  a.shape[axis] = count;
  return a;
}

/// `a` without `axis`: those before it move up.
Operand without(Operand a, Axis axis) {
  for (int i = axis; i > 0; --i) {
    a.shape[i] = a.shape[i - 1];
    a.strides[i] = a.strides[i - 1];
  }
  a.shape[0] = 1;
  a.strides[0] = 0;
  --a.rank;
  return a;
}

/// Gives `to` the strides that visit the elements of `from` in the same order, if there are any.
bool restride(const Operand& from, Operand& to) {
  int next = 2;
  std::int64_t left = 1;  // of the run of evenly spaced elements that is being cut up
  std::int64_t step = 1;
  for (int axis = 2; axis >= 0; --axis) {
    for (; left % to.shape[axis] != 0; --next) {
      if (from.shape[next] == 1) continue;
      if (left == 1) step = from.strides[next];
      if (from.strides[next] != step * left) return false;
      left *= from.shape[next];
    }
    to.strides[axis] = step;
    step *= to.shape[axis];
    left /= to.shape[axis];
  }
  return true;
}

}  // namespace

std::string shape_text(const Operand& a) {
  if (a.rank == 3) return fmt::format("{}x{}x{}", a.count(), a.rows(), a.cols());
  return a.rank == 2 ? fmt::format("{}x{}", a.rows(), a.cols()) : fmt::format("{}", a.cols());
}

void require_valid_shape(const char* operation, const Operand& a) {
  if (std::ranges::min(a.shape) < 0)
    fail<ArgumentError>("{}: the shape {} has a negative size", operation, shape_text(a));
  double bytes = a.element_size;
  for (const std::int64_t extent : a.shape) bytes *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  if (bytes > max_array_bytes && !a.empty())
    fail<MemoryError>("{}: the shape {} is larger than any memory", operation, shape_text(a));
}

Operand laid_out(Operand a, Layout layout, std::int64_t leading) {
  const Axis inner = layout == Layout::col_major && a.rank > 1 ? row_axis : col_axis;
  const Axis outer = inner == row_axis ? col_axis : row_axis;
  a.strides[inner] = a.rank == 1 && leading != 0 ? leading : 1;
  a.strides[outer] = a.rank > 1 && leading != 0 ? leading : a.shape[inner] * a.strides[inner];
  a.strides[item_axis] = a.empty() ? 0 : a.shape[outer] * a.strides[outer];
  return a;
}

Operand wrap(Operand shape, const void* data, std::int64_t item_stride, std::int64_t row_stride,
             std::int64_t col_stride, Device device) {
  require_valid_shape("wrap", shape);
  if (data == nullptr && !shape.empty()) fail<ArgumentError>("wrap: a null pointer for {} elements", shape_text(shape));
  if (device.is_gpu() && is_complex(shape.type) && reinterpret_cast<std::uintptr_t>(data) % shape.element_size != 0) {
    fail<ArgumentError>("wrap: {} elements on a GPU must be aligned to {} bytes", name_of(shape.type),
                        shape.element_size);
  }
  shape.data = const_cast<void*>(data);
  shape.strides[item_axis] = item_stride;
  shape.strides[row_axis] = row_stride;
  shape.strides[col_axis] = col_stride;
  shape.device = device;
  shape.memory = Memory::device;
  shape.block = nullptr;
  shape.conjugated = false;
  return shape;
}

Operand wrap(const Operand& shape, const void* data, Device device) {
  return laid_out(wrap(shape, data, 0, 0, 0, device));
}

Operand slice(const char* operation, Operand a, Axis axis, std::int64_t first, std::int64_t count) {
  if (!within(first, count, a.shape[axis])) {
    fail<IndexError>("{}: {} from index {} is out of range for shape {}", operation, count, first, shape_text(a));
  }
  return narrowed(a, axis, first, count);
}

Operand block(const Operand& a, std::int64_t i, std::int64_t j, std::int64_t rows, std::int64_t cols) {
  if (!within(i, rows, a.rows()) || !within(j, cols, a.cols())) {
    fail<IndexError>("block: {}x{} at ({}, {}) is out of range for shape {}", rows, cols, i, j, shape_text(a));
  }
  return narrowed(narrowed(a, row_axis, i, rows), col_axis, j, cols);
}

Operand select(const char* operation, const Operand& a, Axis axis, std::int64_t index) {
  if (!within(index, 1, a.shape[axis])) {
    fail<IndexError>("{}: index {} is out of range for shape {}", operation, index, shape_text(a));
  }
  return without(narrowed(a, axis, index, 1), axis);
}

Operand diagonal(const Operand& a) {
  Operand d = a;
  d.shape[col_axis] = std::min(a.rows(), a.cols());
  d.strides[col_axis] += a.row_stride();
  return without(d, row_axis);
}

Operand reversed(Operand a, Axis axis) {
  if (!a.empty()) advance(a, axis, a.shape[axis] - 1);
  a.strides[axis] = -a.strides[axis];
  return a;
}

Operand reshaped(const Operand& a, int rank, std::int64_t count, std::int64_t rows, std::int64_t cols) {
  Operand result = with_rank(a, rank);
  result.shape[item_axis] = count;
  result.shape[row_axis] = rows;
  result.shape[col_axis] = cols;
  std::int64_t size = 0;
  if (std::ranges::min(result.shape) < 0 || __builtin_mul_overflow(count, rows, &size) ||
      __builtin_mul_overflow(size, cols, &size) || size != a.size()) {
    fail<ShapeError>("reshaped: {} does not have the elements of {}", shape_text(a), shape_text(result));
  }
  if (a.empty()) return laid_out(result);
  if (!restride(a, result)) {
    fail<ShapeError>("reshaped: the strides of this {} view allow no {} view of it; copy it to a row-major array first",
                     shape_text(a), shape_text(result));
  }
  return result;
}

void* element_address(const Operand& a, std::int64_t item, std::int64_t row, std::int64_t col) {
  if (!within(item, 1, a.count()) || !within(row, 1, a.rows()) || !within(col, 1, a.cols())) {
    const std::string index = a.rank == 3   ? fmt::format("({}, {}, {})", item, row, col)
                              : a.rank == 2 ? fmt::format("({}, {})", row, col)
                                            : fmt::format("{}", col);
    fail<IndexError>("element: index {} is out of range for shape {}", index, shape_text(a));
  }
  const std::int64_t offset = item * a.item_stride() + row * a.row_stride() + col * a.col_stride();
  return static_cast<char*>(a.data) + offset * a.element_size;
}

bool is_contiguous(const Operand& a) {
  std::int64_t step = 1;
  for (int axis = 2; axis >= 0 && !a.empty(); step *= a.shape[axis--]) {
    if (a.shape[axis] != 1 && a.strides[axis] != step) return false;
  }
  return true;
}

}  // namespace gable::detail
