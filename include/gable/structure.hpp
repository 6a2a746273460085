#pragma once

#include <gable/detail/blas.hpp>
#include <gable/matrix.hpp>

namespace gable {

/// Whether a triangular matrix has its stored diagonal, or ones there whatever is stored.
enum class Diagonal : std::uint8_t { stored, unit };

/// One triangle of a square matrix, as an operand. Routines never touch the other triangle.
template <class T>
class TriangularView {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  explicit TriangularView(const detail::TriangularOperand& operand) : operand_(operand) {}

  std::int64_t rows() const { return operand_.matrix.rows(); }
  std::int64_t cols() const { return operand_.matrix.cols(); }
  Device device() const { return operand_.matrix.device; }
  TriangularView t() const { return TriangularView(detail::transposed(operand_)); }

  friend const detail::TriangularOperand& operand_of(const TriangularView& a) { return a.operand_; }

 private:
  detail::TriangularOperand operand_;
};

/// A symmetric matrix of which one triangle is stored, as an operand. Routines never touch the other triangle.
template <class T>
class SymmetricView {
 public:
  using element_type = const T;
  using value_type = T;

  explicit SymmetricView(const detail::SymmetricOperand& operand) : operand_(operand) {}

  std::int64_t rows() const { return operand_.matrix.rows(); }
  std::int64_t cols() const { return operand_.matrix.cols(); }
  Device device() const { return operand_.matrix.device; }
  SymmetricView t() const { return *this; }

  friend const detail::SymmetricOperand& operand_of(const SymmetricView& a) { return a.operand_; }

 private:
  detail::SymmetricOperand operand_;
};

namespace detail {

template <class X>
inline constexpr bool is_structured = false;
template <class T>
inline constexpr bool is_structured<TriangularView<T>> = true;
template <class T>
inline constexpr bool is_structured<SymmetricView<T>> = true;

/// What `lower`, `upper` and `symmetric` give.
template <class X>
concept Structured = is_structured<Plain<X>>;

template <class X>
inline constexpr bool is_writable_triangle = false;
template <class T>
inline constexpr bool is_writable_triangle<TriangularView<T>> = !std::is_const_v<T>;

/// What a symmetric update writes: all of a matrix, or one triangle.
template <class X>
concept WritableSquare = WritableMatrix<X> || is_writable_triangle<Plain<X>>;

/// The element type of a view of `A`, which is a view or an owner that outlives the statement.
template <class A>
using ViewedType = typename decltype(std::declval<A>().view())::element_type;

}  // namespace detail

/// The diagonal of `a` and what lies below it; `upper` likewise.
template <detail::MatrixLike A>
TriangularView<detail::ViewedType<A>> lower(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularView<detail::ViewedType<A>>({operand_of(a), detail::Triangle::lower, diagonal == Diagonal::unit});
}

template <detail::MatrixLike A>
TriangularView<detail::ViewedType<A>> upper(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularView<detail::ViewedType<A>>({operand_of(a), detail::Triangle::upper, diagonal == Diagonal::unit});
}

/// The symmetric matrix that has this triangle. Throws ArgumentError for `Diagonal::unit`.
template <class T>
SymmetricView<std::remove_const_t<T>> symmetric(const TriangularView<T>& triangle) {
  return SymmetricView<std::remove_const_t<T>>(detail::symmetric(operand_of(triangle)));
}

/// `symmetric(lower(a))`.
template <detail::MatrixLike A, class = detail::ViewedType<A>>
SymmetricView<detail::value_t<A>> symmetric(A&& a) {
  return symmetric(lower(a));
}

}  // namespace gable
