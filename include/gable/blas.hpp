#pragma once

#include <gable/detail/blas.hpp>
#include <gable/matrix.hpp>
#include <gable/structure.hpp>

// BLAS over views of float or double, in any layout. An output may overlap an input. Alpha and beta are numbers or
// Scalars, and a beta of 0 never reads the output. Shapes that do not fit throw ShapeError before anything is written.
namespace gable {

/// C = alpha A B + beta C.
template <detail::MatrixLike A, detail::MatrixLike B, detail::WritableMatrix C>
void gemm(const detail::FactorFor<C>& alpha, const A& a, const B& b, const detail::FactorFor<C>& beta, C&& c) {
  detail::require_real<A, B, C>();
  detail::gemm(alpha, operand_of(a), operand_of(b), beta, operand_of(c));
}

/// y = alpha A x + beta y.
template <detail::MatrixLike A, detail::VectorLike X, detail::WritableVector Y>
void gemv(const detail::FactorFor<Y>& alpha, const A& a, const X& x, const detail::FactorFor<Y>& beta, Y&& y) {
  detail::require_real<A, X, Y>();
  detail::gemv(alpha, operand_of(a), operand_of(x), beta, operand_of(y));
}

/// A B as a new Matrix, or A x as a new Vector. `matmul(a.t(), a)` does half the work, and is symmetric to the bit.
template <detail::MatrixLike A, class B>
  requires detail::MatrixLike<B> || detail::VectorLike<B>
auto matmul(const A& a, const B& b) {
  detail::require_real<A, B>();
  return detail::OwnerOf<detail::value_t<A>, B::rank>(detail::matmul(operand_of(a), operand_of(b)));
}

/// A += alpha x yᵀ.
template <detail::VectorLike X, detail::VectorLike Y, detail::WritableMatrix A>
void ger(const detail::FactorFor<A>& alpha, const X& x, const Y& y, A&& a) {
  detail::require_real<X, Y, A>();
  detail::ger(alpha, operand_of(x), operand_of(y), operand_of(a));
}

/// C = alpha A Aᵀ + beta C, for all of C. C may be double where A is float.
template <detail::MatrixLike A, detail::WritableMatrix C>
void syrk(const detail::FactorFor<C>& alpha, const A& a, const detail::FactorFor<C>& beta, C&& c) {
  detail::require_real_or_widening<A, C>();
  detail::syrk(alpha, operand_of(a), beta, operand_of(c));
}

/// The same for one triangle of C.
template <detail::MatrixLike A, class T>
  requires(!std::is_const_v<T>)
void syrk(const detail::FactorFor<T>& alpha, const A& a, const detail::FactorFor<T>& beta, const TriangularView<T>& c) {
  detail::require_real_or_widening<A, T>();
  detail::syrk(alpha, operand_of(a), beta, operand_of(c));
}

/// B = alpha A⁻¹ B, for a matrix or a vector B. As in BLAS, a zero on the diagonal gives infinities, not an error.
template <class T, detail::Writable B>
  requires detail::MatrixLike<B> || detail::VectorLike<B>
void trsm(const detail::FactorFor<B>& alpha, const TriangularView<T>& a, B&& b) {
  detail::require_real<T, B>();
  detail::trsm(alpha, operand_of(a), operand_of(b));
}

/// B = alpha B A⁻¹.
template <detail::WritableMatrix B, class T>
void trsm(const detail::FactorFor<B>& alpha, B&& b, const TriangularView<T>& a) {
  detail::require_real<T, B>();
  detail::trsm(alpha, operand_of(b), operand_of(a));
}

// The vector routines take matrices and batches too, as long as the two shapes are the same.

/// Σ x y.
template <detail::Stored X, detail::Stored Y>
Scalar<detail::value_t<X>> dot(const X& x, const Y& y, const detail::Statement& statement = {}) {
  detail::require_real<X, Y>();
  return Scalar<detail::value_t<X>>(detail::dot(operand_of(x), operand_of(y), statement));
}

/// Σ |x|.
template <detail::Stored X>
Scalar<detail::value_t<X>> asum(const X& x, const detail::Statement& statement = {}) {
  detail::require_real<X>();
  const detail::Term sizes = detail::apply(detail::Op::abs, detail::term_of(x));
  return Scalar<detail::value_t<X>>(detail::reduce(detail::Reducer::sum, sizes, detail::all_axes, statement));
}

/// sqrt(Σ x²), with no overflow or underflow on the way.
template <detail::Stored X>
Scalar<detail::value_t<X>> nrm2(const X& x, const detail::Statement& statement = {}) {
  detail::require_real<X>();
  return Scalar<detail::value_t<X>>(
      detail::reduce(detail::Reducer::norm, detail::term_of(x), detail::all_axes, statement));
}

/// x *= alpha.
template <detail::Writable X>
void scal(const detail::FactorFor<X>& alpha, X&& x) {
  detail::require_real<X>();
  detail::scal(alpha, operand_of(x));
}

/// y += alpha x.
template <detail::Stored X, detail::Writable Y>
void axpy(const detail::FactorFor<Y>& alpha, const X& x, Y&& y) {
  detail::require_real<X, Y>();
  detail::axpy(alpha, operand_of(x), operand_of(y));
}

/// y = x on one device, also between float and double.
template <detail::Stored X, detail::Writable Y>
void copy(const X& x, Y&& y) {
  if constexpr (!std::is_same_v<detail::value_t<X>, detail::value_t<Y>>) {
    detail::require_real<X>();
    detail::require_real<Y>();
  }
  detail::copy(operand_of(x), operand_of(y));
}

}  // namespace gable
