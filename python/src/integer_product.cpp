// Products of integers and of masks, which the library's BLAS does not take.
#include "integer_product.hpp"

#include <algorithm>

namespace gable::python {
namespace {

/// `a` under other axes: each is one of its own, or -1 for a new one of extent 1.
Operand with_axes(const Operand& a, const int (&own)[3]) {
  Operand view = with_rank(a, 3);
  for (int axis = 0; axis < 3; ++axis) {
    view.shape[axis] = own[axis] < 0 ? 1 : a.shape[own[axis]];
    view.strides[axis] = own[axis] < 0 ? 0 : a.strides[own[axis]];
  }
  return view;
}

Operand nth_item(const Operand& a, std::int64_t item) { return slice("matmul", a, item_axis, item % a.count(), 1); }

double largest_magnitude(const Matrix& a) {
  std::vector<Array> arrays;
  a.list_arrays(arrays);
  const Work scope(with_objects(a.shape().device, arrays));
  const auto* sparse = std::get_if<Sparse>(&a);
  const Operand values = sparse != nullptr ? sparse->csr->values() : a.shape();
  double largest = 0;
  if (values.empty()) return largest;
  read_scalar(reduce(Reducer::max, apply(Op::abs, cast(leaf(values), DType::float64)), all_axes), &largest);
  return largest;
}

}  // namespace

// A pass has three axes, and a batch's product has four. So the host loops over the items or over the terms of the sum,
// whichever are fewer.
void multiply_integers(const Operand& a, const Operand& b, const Operand& c) {
  if (c.empty()) return;
  const bool masks = c.type == DType::boolean;
  const auto times = [&](const Operand& x, const Operand& y) {
    return apply(masks ? Op::logical_and : Op::multiply, leaf(with_rank(x, 3)), leaf(with_rank(y, 3)));
  };
  const Storage storage = allocate_zeros(with_rank(c, 3), c.device);  // since `c` may overlap the operands
  const Operand& sums = storage.operand;
  if (c.count() <= a.cols()) {
    for (std::int64_t item = 0; item < c.count(); ++item) {
      const Term terms = times(with_axes(nth_item(a, item), {row_axis, col_axis, -1}), nth_item(b, item));
      const Term sum = reduce(masks ? Reducer::any : Reducer::sum, terms, Axes{1 << row_axis});
      assign(with_axes(nth_item(sums, item), {row_axis, -1, col_axis}), cast(leaf(with_rank(stored(sum), 3)), c.type));
    }
  } else {
    for (std::int64_t k = 0; k < a.cols(); ++k) {
      const Term term = times(slice("matmul", a, col_axis, k, 1), slice("matmul", b, row_axis, k, 1));
      assign(sums, apply(masks ? Op::logical_or : Op::add, leaf(sums), term));
    }
  }
  assign(with_rank(c, 3), leaf(sums));
}

void require_exact_in_float64(const Matrix& a, const Matrix& b) {
  if (largest_magnitude(a) * largest_magnitude(b) * static_cast<double>(a.shape().cols()) < 0x1p53) return;
  throw std::overflow_error("matmul: a sparse product of integers this large may not be exact; use astype");
}

}  // namespace gable::python
