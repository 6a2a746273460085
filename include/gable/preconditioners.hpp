#pragma once

#include <gable/linear_operator.hpp>
#include <gable/sparse.hpp>

// Stand-ins for the inverse of a square sparse matrix: set up once on its device, and applied often. They keep what
// they need of the matrix. Setting one up waits, and throws NumericalError if the matrix is not finite; applying it
// does not.
namespace gable {

/// One V-cycle of algebraic multigrid by smoothed aggregation. It is symmetric and definite if the matrix is.
template <class T>
class Multigrid : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;

  /// Takes new values in the same pattern, or throws ArgumentError. It keeps what still suits them.
  void update(SparseView<T> a) { detail::update(held("update", this->state_), operand_of(a)); }
  /// From the finest to the coarsest.
  std::vector<MultigridLevel> levels() const { return levels_of(held("levels", this->state_)); }
  /// Of all its matrices and vectors.
  std::int64_t bytes() const { return bytes_of(held("bytes", this->state_)); }
};

template <detail::SparseLike A>
Multigrid<detail::value_t<A>> multigrid(const A& a, const MultigridOptions& options = {}) {
  detail::require_sparse_numbers<A>();
  return Multigrid<detail::value_t<A>>(detail::multigrid(operand_of(a), options));
}

/// (L U)⁻¹, where L U equals the matrix at its entries, and L and U have no others.
template <class T>
class IncompleteFactors : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;

  /// Takes new values in the same pattern, or throws ArgumentError.
  void update(SparseView<T> a) { detail::update(held("update", this->state_), operand_of(a)); }
  /// A copy of U, with L below it. The diagonal of L is ones.
  CsrMatrix<T> factors() const { return CsrMatrix<T>(factors_of(held("factors", this->state_))); }
  /// The share of each row's magnitudes that had to be added to its diagonal for sound pivots; usually 0.
  double shift() const { return shift_of(held("shift", this->state_)); }
};

/// ILU(0), for any square matrix.
template <detail::SparseLike A>
IncompleteFactors<detail::value_t<A>> incomplete_lu(const A& a) {
  detail::require_sparse_numbers<A>();
  return IncompleteFactors<detail::value_t<A>>(detail::incomplete_factors(operand_of(a), false));
}

/// IC(0), with U = D Lᴴ for a positive diagonal D. Throws NumericalError if the matrix is not symmetric or Hermitian.
template <detail::SparseLike A>
IncompleteFactors<detail::value_t<A>> incomplete_cholesky(const A& a) {
  detail::require_sparse_numbers<A>();
  return IncompleteFactors<detail::value_t<A>>(detail::incomplete_factors(operand_of(a), true));
}

}  // namespace gable
