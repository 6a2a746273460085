#include <gable/matrix.hpp>

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/operands/shape.hpp"

// Storage that starts with contents.
namespace gable::detail {

Storage allocate_copy(const Operand& source, const Placement& where) {
  Storage storage = allocate(source, where);
  transfer("copy", storage.operand, source);
  return storage;
}

Storage allocate_from(const Operand& shape, const Placement& where, const void* elements, std::size_t count) {
  require_valid_shape("from", shape);
  if (count != static_cast<std::size_t>(shape.size())) {
    fail<ShapeError>("from: {} elements do not fill shape {}", count, shape_text(shape));
  }
  return allocate_copy(wrap(shape, elements, Device::cpu()), where);
}

Storage allocate_resized(const Operand& old, const Operand& shape, const Placement& where) {
  const bool grows = shape.count() > old.count() || shape.rows() > old.rows() || shape.cols() > old.cols();
  Storage storage = grows ? allocate_zeros(shape, where) : allocate(shape, where);
  Operand to = storage.operand;
  Operand from = old;
  for (int axis = 0; axis < 3; ++axis) to.shape[axis] = from.shape[axis] = std::min(to.shape[axis], old.shape[axis]);
  transfer("resize", to, from);
  return storage;
}

void require_equal_rows(std::size_t first_length, std::size_t row, std::size_t length) {
  if (length != first_length) {
    fail<ShapeError>("from_rows: row {} has {} elements, but row 0 has {}", row, length, first_length);
  }
}

}  // namespace gable::detail
