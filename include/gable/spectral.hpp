#pragma once

#include <gable/factor.hpp>

// Eigenvalues and singular values of a matrix, or of each item of a batch, of float, double or their std::complex. The
// plain forms wait, and throw NumericalError if an item holds a NaN or an infinity. The try_ forms give a `status`
// instead, and never wait.
namespace gable {

namespace detail {

/// What Eigh and Svd share.
template <class T, int Rank, Task Done>
class Decomposition {
  static_assert(Real<T> || Complex<T>, "eigh and svd take float, double or their std::complex");

 public:
  Decomposition() = default;
  explicit Decomposition(Spectrum&& spectrum) : spectrum_(std::move(spectrum)) {}

  /// 0; or 1 if the iteration did not converge, 2 if the item is not finite, and 3 if its B is not positive definite.
  /// It is a Scalar for a matrix, and a Vector for a batch.
  auto status() const {
    const Operand& status = spectrum_.get("status").status.operand;
    return per_item<std::int32_t, Rank>(allocate_copy(status, status.device));
  }
  /// Waits, and throws the NumericalError that the form without try_ would have.
  void check() const { require_solved(Done, leaf(spectrum_.get("check").status.operand), Rank == 3); }

 protected:
  auto real_values(const char* member) const {
    return ViewOf<const RealOf<T>, Rank - 1>(spectrum_.get(member).values.operand);
  }

  Held<Spectrum> spectrum_;
};

template <Task Done, class A>
auto values_alone(Spectrum&& found) {
  require_field<A>();
  return solved<Done, A::rank>(OwnerOf<RealOf<value_t<A>>, A::rank - 1>(std::move(found.values)),
                               std::move(found.status));
}

/// Nothing, or the B of a generalized problem for A.
template <class A, class... B>
concept EigenProblem = MatrixOrBatch<A> && sizeof...(B) <= 1 && (InputOfRank<B, Plain<A>::rank> && ...);

template <class A, class... B>
Spectrum eigenpairs_of(Vectors vectors, Checking checked, const A& a, const B&... b) {
  require_field<A, B...>();
  return eigenpairs(operand_of(a), operand_of(b)..., vectors, checked);
}

}  // namespace detail

/// A V = V diag(values), or A V = B V diag(values).
template <class T, int Rank = 2>
class Eigh : public detail::Decomposition<T, Rank, detail::Task::eigh> {
 public:
  using detail::Decomposition<T, Rank, detail::Task::eigh>::Decomposition;

  /// Real and ascending. For a batch, a matrix with a row for each item.
  auto values() const& { return this->real_values("values"); }
  /// In columns, with Vᴴ V = I, or Vᴴ B V = I. Each has any sign or phase.
  auto vectors() const& { return detail::ViewOf<const T, Rank>(this->spectrum_.get("vectors").left.operand); }
  /// A temporary gives copies.
  auto values() const&& { return values().clone(); }
  auto vectors() const&& { return vectors().clone(); }
};

/// `eigh(a)`, of a symmetric or Hermitian A, of which it reads the lower triangle; or `eigh(a, b)`, the generalized
/// problem with a positive definite B.
template <class A, class... B>
  requires detail::EigenProblem<A, B...>
auto eigh(const A& a, const B&... b) {
  return Eigh<detail::value_t<A>, A::rank>(
      detail::eigenpairs_of(detail::Vectors::thin, detail::Checking::yes, a, b...));
}
template <class A, class... B>
  requires detail::EigenProblem<A, B...>
auto try_eigh(const A& a, const B&... b) {
  return Eigh<detail::value_t<A>, A::rank>(detail::eigenpairs_of(detail::Vectors::thin, detail::Checking::no, a, b...));
}

/// The values of `eigh`, for which no vectors are formed. The try_ form gives a `Solved`.
template <class A, class... B>
  requires detail::EigenProblem<A, B...>
auto eigvalsh(const A& a, const B&... b) {
  return detail::values_alone<detail::Task::eigh, A>(
             detail::eigenpairs_of(detail::Vectors::none, detail::Checking::yes, a, b...))
      .solution;
}
template <class A, class... B>
  requires detail::EigenProblem<A, B...>
auto try_eigvalsh(const A& a, const B&... b) {
  return detail::values_alone<detail::Task::eigh, A>(
      detail::eigenpairs_of(detail::Vectors::none, detail::Checking::no, a, b...));
}

/// A = U diag(s) Vᴴ for an m × n matrix, where k = min(m, n). A complete U or V has further columns after those k.
template <class T, int Rank = 2>
class Svd : public detail::Decomposition<T, Rank, detail::Task::svd> {
 public:
  using detail::Decomposition<T, Rank, detail::Task::svd>::Decomposition;

  /// m × k, with orthonormal columns.
  auto u() const& { return detail::ViewOf<const T, Rank>(this->spectrum_.get("u").left.operand); }
  /// Real and descending. For a batch, a matrix with a row for each item.
  auto s() const& { return this->real_values("s"); }
  /// n × k, with orthonormal columns.
  auto v() const& { return detail::ViewOf<const T, Rank>(this->spectrum_.get("v").right.operand); }
  /// A temporary gives copies.
  auto u() const&& { return u().clone(); }
  auto s() const&& { return s().clone(); }
  auto v() const&& { return v().clone(); }

  /// The least-squares solution of least norm. Singular values up to `cutoff` times the largest count as 0. By default
  /// that is ε max(4, √k / 2). For a batch, B is a batch, or a matrix with one vector in each row.
  template <detail::RightHandSide<Rank> B>
  detail::OwnerOf<T, B::rank> solve(const B& b, std::optional<double> cutoff = {}) const {
    detail::require_field<T, B>();
    return detail::OwnerOf<T, B::rank>(detail::solve(this->spectrum_.get("solve"), operand_of(b), cutoff));
  }
  /// The pseudo-inverse.
  detail::OwnerOf<T, Rank> inverse(std::optional<double> cutoff = {}) const {
    return detail::OwnerOf<T, Rank>(detail::inverse(this->spectrum_.get("inverse"), cutoff));
  }
  /// The smallest singular value over the largest.
  auto rcond() const { return detail::per_item<detail::RealOf<T>, Rank>(detail::rcond(this->spectrum_.get("rcond"))); }
};

/// What `eigh` and `svd` give for a batch.
template <class T>
using BatchEigh = Eigh<T, 3>;
template <class T>
using BatchSvd = Svd<T, 3>;

/// Of a matrix of any shape.
template <detail::MatrixOrBatch A>
auto svd(const A& a, Basis basis = Basis::thin) {
  return Svd<detail::value_t<A>, A::rank>(detail::singular_triplets(operand_of(a), detail::vectors_of(basis)));
}
template <detail::MatrixOrBatch A>
auto try_svd(const A& a, Basis basis = Basis::thin) {
  return Svd<detail::value_t<A>, A::rank>(
      detail::singular_triplets(operand_of(a), detail::vectors_of(basis), detail::Checking::no));
}

/// The values of `svd`, for which no vectors are formed. The try_ form gives a `Solved`.
template <detail::MatrixOrBatch A>
auto svdvals(const A& a) {
  return detail::values_alone<detail::Task::svd, A>(detail::singular_triplets(operand_of(a), detail::Vectors::none))
      .solution;
}
template <detail::MatrixOrBatch A>
auto try_svdvals(const A& a) {
  return detail::values_alone<detail::Task::svd, A>(
      detail::singular_triplets(operand_of(a), detail::Vectors::none, detail::Checking::no));
}

/// The X of least norm among those that minimise ‖A X - B‖, for A of any shape and rank. The rank is judged with A's
/// columns scaled to one length, so their units do not matter. With a `cutoff`, this is `svd(a).solve(b, cutoff)`. For
/// a batch, B is a batch, or a matrix with one vector in each row. The try_ form gives a `Solved`.
template <detail::MatrixOrBatch A, detail::RightHandSide<A::rank> B>
auto least_squares(const A& a, const B& b, std::optional<double> cutoff = {}) {
  return detail::solution_of<A, B::rank, B>(detail::least_squares(operand_of(a), operand_of(b), cutoff));
}
template <detail::MatrixOrBatch A, detail::RightHandSide<A::rank> B>
auto try_least_squares(const A& a, const B& b, std::optional<double> cutoff = {}) {
  detail::Solution found = detail::try_least_squares(operand_of(a), operand_of(b), cutoff);
  return detail::solved<detail::Task::least_squares, A::rank>(detail::solution_of<A, B::rank, B>(std::move(found.x)),
                                                              std::move(found.status));
}

}  // namespace gable
