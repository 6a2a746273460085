#pragma once

#include "families/lapack.hpp"

// Expressions over the items of a batch, where a matrix is a batch of one.
namespace gable::detail {

inline Term items_of(const Operand& a) { return leaf(with_rank(a, 3)); }

/// Each item's diagonal, as that item's one row.
inline Term diagonals_of(Operand a) {
  a.strides[col_axis] += a.row_stride();
  a.shape[col_axis] = std::min(a.rows(), a.cols());
  a.shape[row_axis] = 1;
  return items_of(a);
}

/// The rows of a matrix, or the one of a vector, each as an item of one column.
inline Operand rows_as_items(const Operand& a) {
  Operand items = with_rank(transposed(a), 3);
  items.shape[item_axis] = a.rows();
  items.strides[item_axis] = a.row_stride();
  items.shape[col_axis] = 1;
  return items;
}

/// A vector with an element for each item, as a batch of 1 × 1 matrices.
inline Operand elements_as_items(const Operand& vector) { return rows_as_items(transposed(vector)); }

/// A vector that holds each item's `value`.
inline Storage one_for_each_item(const Operand& a, DType type, const Term& value) {
  Storage values = one_for_each_item(a, type);
  assign(elements_as_items(values.operand), cast(value, type));
  return values;
}

/// `value` in new storage of the shape of `like`.
inline Storage stored_like(const Operand& like, const Term& value, Layout layout = Layout::row_major) {
  Storage storage = items_like(like, like.rows(), like.cols(), layout);
  assign(with_rank(storage.operand, 3), value);
  return storage;
}

inline Term reduce_items(Reducer reducer, const Term& a, Per per = Per::item) {
  return reduce(reducer, a, reduced_axes(per));
}

template <class T>
T value_of(const Term& scalar) {
  T value{};
  read_scalar(cast(scalar, dtype_of<T>), &value);
  return value;
}

inline Term term_of(Verdict verdict) { return constant(static_cast<std::int32_t>(verdict)); }

inline double epsilon(DType type) { return real_type(type) == DType::float32 ? epsilon_of<float> : epsilon_of<double>; }

inline Term is_finite(const Term& a) {
  const DType type = a.shape().type;
  if (!is_complex(type))
    return apply(Op::less, apply(Op::abs, a), number(type, std::numeric_limits<double>::infinity()));
  return apply(Op::logical_and, is_finite(apply(Op::real, a)), is_finite(apply(Op::imag, a)));
}

/// The triangle, with zeros around it.
Term triangle_of(const TriangularOperand& a);
/// The same for the lower triangle of a Hermitian matrix, whose diagonal counts as real.
GABLE_API Term hermitian_half(const Operand& a);

/// For each item the first column, counted from 1, in which `sound` is ever false; or else the largest int32.
Term first_unsound(const Term& sound);
/// Writes the status of `f` from its diagonal, since a vendor may report success on a NaN. `reported` is a further
/// column, counted from 1, that is known to be bad, or 0.
GABLE_API void find_bad_pivots(const Factors& f, const Term& reported = constant(0));

/// The items whose int32 in `status` is not 0. On the CPU, this is no wait.
std::vector<std::int64_t> marked_items(const Operand& status);

}  // namespace gable::detail
