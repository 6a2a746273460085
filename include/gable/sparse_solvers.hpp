#pragma once

#include <gable/detail/sparse_solvers.hpp>
#include <gable/sparse.hpp>
#include <gable/spectral.hpp>

// Factorizations and solves of sparse matrices, and a few eigenpairs or singular triplets of any matrix.
namespace gable {

/// The factors of a square sparse matrix. As an operator, they apply its inverse.
template <class T>
class SparseFactors : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;

  /// X with A X = B, for a vector or a matrix B.
  template <detail::RightHandSide<2> B>
  detail::OwnerOf<T, B::rank> solve(const B& b) const {
    detail::require_field<T, B>();
    return detail::OwnerOf<T, B::rank>(detail::solve(held("solve", this->state_), operand_of(b)));
  }
  /// B = A⁻¹ B.
  template <detail::RightHandSide<2> B>
    requires detail::Writable<B>
  void solve_in_place(B&& b) const {
    this->apply(b, b);
  }

  /// Factors new values in the same pattern, or throws ArgumentError. If it throws, the old factors stay.
  void refactor(SparseView<T> a) { detail::update(held("refactor", this->state_), operand_of(a)); }

  /// log |det A|.
  auto log_determinant() const {
    return detail::per_item<detail::RealOf<T>, 2>(detail::log_determinant(held("log_determinant", this->state_)));
  }
  /// det A / |det A|.
  auto determinant_sign() const {
    return detail::per_item<T, 2>(detail::determinant_sign(held("determinant_sign", this->state_)));
  }
  /// That the factors store.
  std::int64_t entries() const { return entries_of(held("entries", this->state_)); }
};

template <class T>
using SparseCholesky = SparseFactors<T>;
template <class T>
using SparseLu = SparseFactors<T>;

/// A = L Lᴴ in an order that keeps L sparse, on A's device. A is symmetric or Hermitian, or is its lower triangle
/// alone. It waits. It throws MemoryError at once if the factor will not fit, and NumericalError for a bad pivot.
template <detail::SparseLike A>
SparseCholesky<detail::value_t<A>> cholesky(const A& a) {
  detail::require_sparse_numbers<A>();
  return SparseCholesky<detail::value_t<A>>(detail::sparse_cholesky(operand_of(a)));
}

/// LU with pivoting. It and its solves run on the host, in double precision. Throws NumericalError if A is singular to
/// that.
template <detail::SparseLike A>
SparseLu<detail::value_t<A>> lu(const A& a) {
  detail::require_sparse_numbers<A>();
  return SparseLu<detail::value_t<A>>(detail::sparse_lu(operand_of(a)));
}

/// X with A X = B, for a square A, by a factorization or an iteration, whichever promises to cost less. Throws
/// NumericalError if no method solves it.
template <detail::SparseLike A, detail::RightHandSide<2> B>
auto solve(const A& a, const B& b) {
  detail::require_sparse_numbers<A, B>();
  return detail::OwnerOf<detail::value_t<A>, B::rank>(detail::solve(operand_of(a), operand_of(b)));
}

/// The shortest X that minimises ‖B − A X‖, by LSMR. Throws NumericalError if that does not converge.
template <detail::SparseLike A, detail::RightHandSide<2> B>
auto least_squares(const A& a, const B& b, const LeastSquaresOptions& options = {}) {
  detail::require_sparse_numbers<A, B>();
  return detail::OwnerOf<detail::value_t<A>, B::rank>(detail::least_squares(operand_of(a), operand_of(b), options));
}

/// `count` eigenpairs of a symmetric or Hermitian matrix or LinearOperator, ascending, each as often as it occurs.
/// Throws NumericalError if they do not converge.
template <detail::OperatorLike A>
Eigh<detail::value_t<A>> eigsh(const A& a, std::int64_t count, const EigshOptions& options = {}) {
  return Eigh<detail::value_t<A>>(detail::eigsh(held("eigsh", detail::any_operator(a)), count, options));
}

/// The `count` largest singular triplets, descending, likewise.
template <detail::OperatorLike A>
Svd<detail::value_t<A>> svds(const A& a, std::int64_t count, const SvdsOptions& options = {}) {
  return Svd<detail::value_t<A>>(detail::svds(held("svds", detail::any_operator(a)), count, options));
}

}  // namespace gable
