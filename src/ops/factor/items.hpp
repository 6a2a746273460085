#pragma once

#include "expr/evaluate.hpp"
#include "families/factor.hpp"
#include "ops/dense/triangular_solve.hpp"
#include "runtime/fail.hpp"

// Small pieces of the factorizations' fronts, which treat a matrix as a batch of one.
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

/// The right-hand sides `b` of `a` as columns, item by item.
inline Operand columns_of(const Operand& a, const Operand& b) { return b.rank < a.rank ? rows_as_items(b) : b; }

/// For the solutions `x`. The small kernels spread items over the device; BLAS does that for one matrix's many columns.
inline bool suits_small_kernels(const Operand& x) {
  return x.rows() <= largest_small_order && (x.count() > 1 || x.cols() <= largest_small_order);
}

/// A vector with an element for each item, as a batch of 1 × 1 matrices.
inline Operand elements_as_items(const Operand& vector) { return rows_as_items(transposed(vector)); }

/// An uninitialized vector with an element for each item of `a`.
inline Storage one_for_each_item(const Operand& a, DType type) {
  return allocate(describe(type, 1, 1, 1, a.count()), a.device);
}

/// The same, holding `value`.
inline Storage one_for_each_item(const Operand& a, DType type, const Term& value) {
  Storage values = one_for_each_item(a, type);
  assign(elements_as_items(values.operand), cast(value, type));
  return values;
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

/// Throws NumericalError, which names the shape of `a`, unless all of `elements` are finite.
void require_finite(const char* operation, const Operand& a, const Term& elements);

/// The triangle, with zeros around it.
Term triangle_of(const TriangularOperand& a);
/// The same for the lower triangle of a Hermitian matrix, whose diagonal counts as real.
Term hermitian_half(const Operand& a);

/// `value` in new storage of the shape of `like`.
inline Storage stored_like(const Operand& like, const Term& value, Layout layout = Layout::row_major) {
  Storage storage = allocate(like, {.device = like.device, .layout = layout});
  assign(with_rank(storage.operand, 3), value);
  return storage;
}

inline std::int32_t* integers_of(const Storage& a) { return static_cast<std::int32_t*>(a.operand.data); }

/// Throws unless `b`, a vector or a matrix, has the rows and the device of `a`.
void require_system(const char* operation, const Operand& a, const Operand& b);
/// Checks that, and gives storage for the solution of `rows` rows that belongs to `b`.
Storage solution_for(const char* operation, const Operand& a, const Operand& b, std::int64_t rows);

/// Does a substitution of any order.
void substitute(const Call& call, const Substitution& substitution);

}  // namespace gable::detail
