#pragma once

#include <gable/detail/blas.hpp>
#include <gable/matrix.hpp>

namespace gable {

/// Whether a triangular matrix has its stored diagonal, or ones there whatever is stored.
enum class Diagonal : std::uint8_t { stored, unit };

namespace detail {

/// What the views of a square matrix with structure share.
template <class Described>
class StructuredView {
 public:
  explicit StructuredView(const Described& operand) : operand_(operand) {}

  std::int64_t rows() const { return operand_.matrix.rows(); }
  std::int64_t cols() const { return operand_.matrix.cols(); }
  Device device() const { return operand_.matrix.device; }

  friend const Described& operand_of(const StructuredView& a) { return a.operand_; }

 protected:
  Described operand_;
};

}  // namespace detail

/// One triangle of a square matrix, as an operand. Routines never touch the other triangle.
template <class T>
class TriangularView : public detail::StructuredView<detail::TriangularOperand> {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using StructuredView::StructuredView;

  TriangularView t() const { return TriangularView(detail::transposed(operand_)); }
  /// The conjugate transpose, with no copy. It is `t()` for real elements, and read-only for complex ones.
  auto adjoint() const {
    return TriangularView<std::conditional_t<detail::Complex<value_type>, const T, T>>(detail::adjoint(operand_));
  }
};

/// A matrix that equals its transpose, and of which one triangle is stored. Routines never touch the other triangle.
template <class T>
class SymmetricView : public detail::StructuredView<detail::SymmetricOperand> {
 public:
  using element_type = const T;
  using value_type = T;
  using StructuredView::StructuredView;

  SymmetricView t() const { return *this; }
  SymmetricView adjoint() const { return SymmetricView(detail::adjoint(operand_)); }
};

/// The same for a matrix that equals its adjoint. The imaginary parts of the diagonal count as 0.
template <class T>
class HermitianView : public detail::StructuredView<detail::SymmetricOperand> {
 public:
  using element_type = const T;
  using value_type = T;
  using StructuredView::StructuredView;

  HermitianView t() const { return HermitianView(detail::transposed(operand_)); }
  HermitianView adjoint() const { return *this; }
};

namespace detail {

template <class T>
inline constexpr bool is_structured<TriangularView<T>> = true;
template <class T>
inline constexpr bool is_structured<SymmetricView<T>> = true;
template <class T>
inline constexpr bool is_structured<HermitianView<T>> = true;

template <class X>
inline constexpr bool is_writable_triangle = false;
template <class T>
inline constexpr bool is_writable_triangle<TriangularView<T>> = !std::is_const_v<T>;

/// What a symmetric update writes: all of a matrix, or one triangle.
template <class X>
concept WritableSquare = WritableMatrix<X> || is_writable_triangle<Plain<X>>;

template <class A>
auto view_of(A&& a) -> decltype(std::forward<A>(a).view());
template <Conjugated A>
A view_of(const A& a);

/// The element type of a view of `A`, which is a view or an owner that outlives the statement.
template <class A>
using ViewedType = typename decltype(view_of(std::declval<A>()))::element_type;

}  // namespace detail

/// The diagonal of `a` and what lies below it; `upper` likewise.
template <detail::MatrixInput A>
TriangularView<detail::ViewedType<A>> lower(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularView<detail::ViewedType<A>>({operand_of(a), detail::Triangle::lower, diagonal == Diagonal::unit});
}

template <detail::MatrixInput A>
TriangularView<detail::ViewedType<A>> upper(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularView<detail::ViewedType<A>>({operand_of(a), detail::Triangle::upper, diagonal == Diagonal::unit});
}

/// The symmetric matrix that has this triangle. Throws ArgumentError for `Diagonal::unit`.
template <class T>
SymmetricView<std::remove_const_t<T>> symmetric(const TriangularView<T>& triangle) {
  return SymmetricView<std::remove_const_t<T>>(detail::symmetric(operand_of(triangle)));
}

/// `symmetric(lower(a))`.
template <detail::MatrixInput A, class = detail::ViewedType<A>>
SymmetricView<detail::value_t<A>> symmetric(A&& a) {
  return symmetric(lower(a));
}

/// The Hermitian matrix that has this triangle; for real elements, the symmetric one. Throws as `symmetric` does.
template <class T>
HermitianView<std::remove_const_t<T>> hermitian(const TriangularView<T>& triangle) {
  return HermitianView<std::remove_const_t<T>>(detail::symmetric(operand_of(triangle), true));
}

/// `hermitian(lower(a))`.
template <detail::MatrixInput A, class = detail::ViewedType<A>>
HermitianView<detail::value_t<A>> hermitian(A&& a) {
  return hermitian(lower(a));
}

}  // namespace gable
