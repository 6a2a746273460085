#pragma once

#include <gable/packed/matrix.hpp>
#include <gable/reductions.hpp>

// BLAS over packed matrices, under the rules of blas.hpp. P is any packed matrix, S a symmetric one, and L a triangular
// one, which may be `l.t()` or `l.unit_diagonal()`.
namespace gable {

/// y = alpha P x + beta y.
template <detail::PackedLike P, detail::VectorLike X, detail::WritableVector Y>
void gemv(const detail::MultiplierFor<Y>& alpha, const P& p, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_real<P, X, Y>();
  detail::gemv("gemv", alpha, operand_of(p), operand_of(x), beta, operand_of(y));
}

/// y = alpha S x + beta y.
template <detail::SymmetricPackedLike S, detail::VectorLike X, detail::WritableVector Y>
void spmv(const detail::MultiplierFor<Y>& alpha, const S& s, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_real<S, X, Y>();
  detail::gemv("spmv", alpha, operand_of(s), operand_of(x), beta, operand_of(y));
}

/// x = L x.
template <detail::TriangularPackedLike L, detail::WritableVector X>
void tpmv(const L& l, X&& x) {
  detail::require_real<L, X>();
  detail::gemv("tpmv", {1}, operand_of(l), operand_of(x), {0}, operand_of(x));
}

/// x = L⁻¹ x. As in BLAS, a zero on the diagonal gives infinities or NaNs, not an error.
template <detail::TriangularPackedLike L, detail::WritableVector X>
void tpsv(const L& l, X&& x) {
  detail::require_real<L, X>();
  detail::tpsv(operand_of(l), operand_of(x));
}

/// S += alpha x xᵀ. S may be double where x is float.
template <detail::VectorLike X, detail::SymmetricPackedLike S>
  requires detail::WritablePacked<S>
void spr(const detail::MultiplierFor<S>& alpha, const X& x, S&& s) {
  detail::require_real_or_widening<X, S>();
  detail::spr(alpha, operand_of(x), operand_of(s));
}

/// S += alpha (x yᵀ + y xᵀ).
template <detail::VectorLike X, detail::VectorLike Y, detail::SymmetricPackedLike S>
  requires detail::WritablePacked<S>
void spr2(const detail::MultiplierFor<S>& alpha, const X& x, const Y& y, S&& s) {
  detail::require_real<X, Y, S>();
  detail::spr2(alpha, operand_of(x), operand_of(y), operand_of(s));
}

// Those of two matrices work through a dense n×n copy in scratch memory.

/// S = alpha A Aᵀ + beta S. S may be double where A is float.
template <detail::MatrixLike A, detail::SymmetricPackedLike S>
  requires detail::WritablePacked<S>
void syrk(const detail::MultiplierFor<S>& alpha, const A& a, const detail::MultiplierFor<S>& beta, S&& s) {
  detail::require_real_or_widening<A, S>();
  detail::syrk(alpha, operand_of(a), beta, operand_of(s));
}

/// C = alpha A B + beta C, where A or B is packed.
template <class A, class B, detail::WritableMatrix C>
  requires(detail::PackedLike<A> && detail::MatrixLike<B>) || (detail::MatrixLike<A> && detail::PackedLike<B>)
void gemm(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c) {
  detail::require_real<A, B, C>();
  detail::gemm(alpha, operand_of(a), operand_of(b), beta, operand_of(c));
}

/// P B as a new Matrix, or P x as a new Vector.
template <detail::PackedLike P, class B>
  requires detail::MatrixLike<B> || detail::VectorLike<B>
auto matmul(const P& p, const B& b) {
  detail::require_real<P, B>();
  return detail::OwnerOf<detail::value_t<B>, B::rank>(detail::matmul(operand_of(p), operand_of(b)));
}
template <detail::MatrixLike A, detail::PackedLike P>
Matrix<detail::value_t<A>> matmul(const A& a, const P& p) {
  detail::require_real<A, P>();
  return Matrix<detail::value_t<A>>(detail::matmul(operand_of(a), operand_of(p)));
}

/// B = alpha L⁻¹ B.
template <detail::TriangularPackedLike L, detail::WritableMatrix B>
void trsm(const detail::MultiplierFor<B>& alpha, const L& l, B&& b) {
  detail::require_real<L, B>();
  detail::trsm(alpha, operand_of(l), operand_of(b));
}
/// B = alpha B L⁻¹.
template <detail::WritableMatrix B, detail::TriangularPackedLike L>
void trsm(const detail::MultiplierFor<B>& alpha, B&& b, const L& l) {
  detail::require_real<L, B>();
  detail::trsm(alpha, operand_of(b), operand_of(l));
}

/// P *= alpha.
template <detail::WritablePacked P>
void scal(const detail::MultiplierFor<P>& alpha, P&& p) {
  detail::scal(alpha, operand_of(p).elements);
}

/// Q += alpha P, for two symmetric matrices, or two triangular ones of the same side.
template <detail::PackedLike P, detail::WritablePacked Q>
  requires(P::packing == detail::Plain<Q>::packing)
void axpy(const detail::MultiplierFor<Q>& alpha, const P& p, Q&& q) {
  detail::require_real<P, Q>();
  detail::axpy(alpha, operand_of(p), operand_of(q));
}

/// A = P, all of A.
template <detail::PackedLike P, detail::WritableMatrix A>
void copy(const P& p, A&& a) {
  detail::require_real<P, A>();
  detail::unpack(operand_of(p), operand_of(a));
}
/// P = the triangle of A that P stores. The other is not read.
template <detail::MatrixLike A, detail::WritablePacked P>
void copy(const A& a, P&& p) {
  detail::require_real<A, P>();
  detail::pack(operand_of(a), operand_of(p));
}

/// The sum of the diagonal.
template <detail::PackedLike P>
Scalar<detail::value_t<P>> trace(const P& p) {
  return sum(p.diagonal());
}

/// Adds a number, a Scalar, or a vector or vector expression of n values.
template <detail::Value X, detail::WritablePacked P>
void add_to_diagonal(X&& values, P&& p) {
  detail::add_to_diagonal(detail::term_as<detail::value_t<P>>(std::forward<X>(values)), operand_of(p));
}

}  // namespace gable
