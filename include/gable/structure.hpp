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

namespace detail {

/// The element type of a view of `A`, which is a view or an owner that outlives the statement.
template <class A>
using ViewedType = typename decltype(std::declval<A>().view())::element_type;

}  // namespace detail

template <detail::MatrixLike A>
TriangularView<detail::ViewedType<A>> lower(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularView<detail::ViewedType<A>>({operand_of(a), detail::Triangle::lower, diagonal == Diagonal::unit});
}

template <detail::MatrixLike A>
TriangularView<detail::ViewedType<A>> upper(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularView<detail::ViewedType<A>>({operand_of(a), detail::Triangle::upper, diagonal == Diagonal::unit});
}

}  // namespace gable
