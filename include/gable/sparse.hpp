#pragma once

#include <gable/detail/blas.hpp>
#include <gable/sparse/csr_matrix.hpp>
#include <gable/structure.hpp>

// Algebra on sparse matrices of real or complex numbers, under the rules of blas.hpp. A sparse operand is a CsrMatrix,
// its `t()` or its `adjoint()`. On a GPU, the first product with a pattern analyses it, and waits; later ones do
// neither.
namespace gable {

namespace detail {

/// The one element type of a sparse routine's operands.
template <class First, class... Rest>
consteval void require_sparse_numbers() {
  static_assert(Real<value_t<First>> || Complex<value_t<First>>,
                "sparse algebra takes float, double or complex numbers");
  static_assert((std::is_same_v<value_t<First>, value_t<Rest>> && ...),
                "arrays of different element types do not mix: use gable::cast<T>");
}

/// The dense factor of a sparse product: a matrix, or its adjoint.
template <class X>
concept SparsePartner = MatrixLike<X> || (Conjugated<X> && Plain<X>::rank == 2);

}  // namespace detail

/// y = alpha A x + beta y.
template <detail::SparseLike A, detail::VectorLike X, detail::WritableVector Y>
void gemv(const detail::MultiplierFor<Y>& alpha, const A& a, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_sparse_numbers<A, X, Y>();
  detail::gemv(alpha, operand_of(a), operand_of(x), beta, operand_of(y));
}

/// C = alpha A B + beta C, where one of A and B is sparse.
template <class A, class B, detail::WritableMatrix C>
  requires(detail::SparseLike<A> && detail::SparsePartner<B>) || (detail::SparsePartner<A> && detail::SparseLike<B>)
void gemm(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c) {
  detail::require_sparse_numbers<A, B, C>();
  detail::gemm(alpha, operand_of(a), operand_of(b), beta, operand_of(c));
}

/// A B as a new Matrix, or A x as a new Vector.
template <detail::SparseLike A, class B>
  requires detail::SparsePartner<B> || detail::VectorLike<B>
auto matmul(const A& a, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return detail::OwnerOf<detail::value_t<A>, B::rank>(detail::matmul(operand_of(a), operand_of(b)));
}
template <detail::SparsePartner A, detail::SparseLike B>
auto matmul(const A& a, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return Matrix<detail::value_t<A>>(detail::matmul(operand_of(a), operand_of(b)));
}

/// A B as a new CsrMatrix. Entries that cancel stay, as zeros.
template <detail::SparseLike A, detail::SparseLike B>
auto matmul(const A& a, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return CsrMatrix<detail::value_t<A>>(detail::matmul(operand_of(a), operand_of(b)));
}

/// The values of A B, into the pattern that C has: usually that of an earlier product. Throws ArgumentError, with C
/// unchanged, if it lacks an entry. It waits only if the patterns are not those of its last product.
template <detail::SparseLike A, detail::SparseLike B, class T>
void matmul(const A& a, const B& b, CsrMatrix<T>& c) {
  detail::require_sparse_numbers<A, B, T>();
  detail::matmul(operand_of(a), operand_of(b), csr_of(c));
}

/// alpha A + beta B as a new CsrMatrix, with an entry wherever either has one.
template <detail::SparseLike A, detail::SparseLike B>
auto add(const detail::MultiplierFor<A>& alpha, const A& a, const detail::MultiplierFor<A>& beta, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return CsrMatrix<detail::value_t<A>>(detail::add(alpha, operand_of(a), beta, operand_of(b)));
}
template <detail::SparseLike A, detail::SparseLike B>
auto operator+(const A& a, const B& b) {
  return add(1, a, 1, b);
}
template <detail::SparseLike A, detail::SparseLike B>
auto operator-(const A& a, const B& b) {
  return add(1, a, -1, b);
}

/// One triangle of a square sparse matrix, as an operand. It owns nothing.
template <class T>
struct SparseTriangularView {
  detail::SparseTriangle operand;
};

/// The diagonal of a sparse matrix and what lies below it; `upper` likewise.
template <detail::SparseLike A>
SparseTriangularView<detail::value_t<A>> lower(const A& a, Diagonal diagonal = Diagonal::stored) {
  return {{operand_of(a), detail::Triangle::lower, diagonal == Diagonal::unit}};
}
template <detail::SparseLike A>
SparseTriangularView<detail::value_t<A>> upper(const A& a, Diagonal diagonal = Diagonal::stored) {
  return {{operand_of(a), detail::Triangle::upper, diagonal == Diagonal::unit}};
}

/// X with A X = B, for a vector or a matrix B. Unless the diagonal is `unit`, it waits, and throws NumericalError if an
/// entry there is missing, zero or not finite.
template <class T, class B>
  requires detail::SparsePartner<B> || detail::VectorLike<B>
auto solve(const SparseTriangularView<T>& a, const B& b) {
  detail::require_sparse_numbers<T, B>();
  return detail::OwnerOf<T, B::rank>(detail::solve(a.operand, operand_of(b)));
}

/// Y += alpha X, for a dense Y.
template <detail::SparseLike X, detail::WritableMatrix Y>
void axpy(const detail::MultiplierFor<Y>& alpha, const X& x, Y&& y) {
  detail::require_sparse_numbers<X, Y>();
  detail::axpy(alpha, operand_of(x), operand_of(y));
}

/// X *= alpha.
template <class T>
void scal(const detail::MultiplierFor<T>& alpha, CsrMatrix<T>& x) {
  detail::require_sparse_numbers<T>();
  detail::scal(alpha, csr_of(x));
}

/// Row k of the result is row `indices[k]` of `a`, or empty for -1. The indices are a vector on its device, or a range
/// on the host. It waits, and throws IndexError for any other index outside the matrix.
template <class T, detail::IndexList I = std::initializer_list<std::int64_t>>
CsrMatrix<T> gather_rows(const CsrMatrix<T>& a, const I& indices) {
  return CsrMatrix<T>(detail::gather_rows(csr_of(a), detail::list_on(a.device(), indices).operand));
}

/// Aᵀ as a new CsrMatrix, for any element type. Complex values are not conjugated.
template <detail::SparseLike A>
auto transpose(const A& a) {
  return CsrMatrix<detail::value_t<A>>(detail::transpose(operand_of(a)));
}

/// The pattern of Aᵀ, with each value 1. The values of A are not read.
template <detail::SparseLike A>
auto transpose_pattern(const A& a) {
  return CsrMatrix<detail::value_t<A>>(detail::transpose(operand_of(a), true));
}

/// Whether A is square and equal to its transpose, but for rounding.
template <detail::SparseLike A>
bool is_symmetric(const A& a) {
  detail::require_sparse_numbers<A>();
  return detail::is_symmetric(operand_of(a));
}

/// The same for its conjugate transpose: what `cg` requires.
template <detail::SparseLike A>
bool is_hermitian(const A& a) {
  detail::require_sparse_numbers<A>();
  return detail::is_hermitian(operand_of(a));
}

/// The 7-point Laplacian of an n×n×n grid with zero boundary: n³ rows, with 6 on the diagonal and −1 for each
/// neighbour. It is symmetric and positive definite.
template <detail::Real T>
CsrMatrix<T> poisson(std::int64_t n, const Placement& where = {}) {
  return CsrMatrix<T>(detail::poisson(detail::dtype_of<T>, n, where));
}

}  // namespace gable
