#pragma once

#include <gable/detail/factor.hpp>
#include <gable/detail/held.hpp>
#include <gable/matrix.hpp>
#include <gable/precision.hpp>
#include <gable/structure.hpp>

// Factorizations of a matrix, or of each item of a batch, of float, double or their std::complex. They leave their
// input as it is. Each waits once, to throw NumericalError for a bad pivot; its try_ form gives a `status` instead, and
// never waits. Factor objects move; one that is default-constructed or moved from throws ArgumentError when used.
namespace gable {

namespace detail {

/// One value of each item: a Vector for a batch, a Scalar for a matrix.
template <class T, int Rank>
auto per_item(Storage&& values) {
  if constexpr (Rank == 3) {
    return Vector<T>(std::move(values));
  } else {
    return Scalar<T>(reduce(Complex<T> ? Reducer::sum : Reducer::max, leaf(std::move(values)), all_axes));
  }
}

/// What Cholesky, Lu and Qr share. The results of an item whose `status` is not 0 have no meaning.
template <class T, int Rank>
class Factorization {
  static_assert(Real<T> || Complex<T>, "factorizations take float, double or their std::complex");

 public:
  Factorization() = default;
  explicit Factorization(Factors&& factored) : factored_(std::move(factored)) {}

  Device device() const { return factored_.get("device").matrix.operand.device; }

  /// 0, or one more than the index of the first bad pivot. This and the other figures are a Scalar for a matrix, and a
  /// Vector for a batch.
  auto status() const {
    const Operand& status = factored_.get("status").status.operand;
    return per_item<std::int32_t, Rank>(allocate_copy(status, status.device));
  }
  /// Waits, and throws the NumericalError that the form without try_ would have.
  void check() const { require_pivots(factored_.get("check")); }

  /// X with A X = B, for a vector or a matrix B. For a batch, B is a batch, or a matrix with one vector in each row.
  template <RightHandSide<Rank> B>
  OwnerOf<T, B::rank> solve(const B& b) const {
    require_field<T, B>();
    return OwnerOf<T, B::rank>(detail::solve(factored_.get("solve"), operand_of(b)));
  }
  /// B = A⁻¹ B.
  template <RightHandSide<Rank> B>
    requires Writable<B>
  void solve_in_place(B&& b) const {
    require_field<T, B>();
    detail::solve_in_place(factored_.get("solve_in_place"), operand_of(b));
  }
  /// A⁻¹.
  OwnerOf<T, Rank> inverse() const { return OwnerOf<T, Rank>(detail::inverse(factored_.get("inverse"))); }

  /// 1 / (‖A‖₁ ‖A⁻¹‖₁), or 0 after a bad pivot. For a large matrix it is an estimate, and waits.
  auto rcond() const { return per_item<RealOf<T>, Rank>(detail::rcond(factored_.get("rcond"))); }
  /// log |det A|.
  auto log_determinant() const {
    return per_item<RealOf<T>, Rank>(detail::log_determinant(factored_.get("log_determinant")));
  }

 protected:
  Held<Factors> factored_;
};

template <class Result>
Result checked(Result result) {
  result.check();
  return result;
}

}  // namespace detail

/// A = L Lᴴ, for a symmetric or Hermitian positive definite A.
template <class T, int Rank = 2>
class Cholesky : public detail::Factorization<T, Rank> {
 public:
  using detail::Factorization<T, Rank>::Factorization;

  /// With zeros above the diagonal.
  auto l() const& { return detail::ViewOf<const T, Rank>(this->factored_.get("l").matrix.operand); }
  /// A temporary gives a copy, here and wherever else a member is a view.
  auto l() const&& { return l().clone(); }
};

/// P A = L U, with partial pivoting, for a square A.
template <class T, int Rank = 2>
class Lu : public detail::Factorization<T, Rank> {
 public:
  using detail::Factorization<T, Rank>::Factorization;

  /// The factors share their storage, so each of these makes a new array. L has ones on its diagonal.
  detail::OwnerOf<T, Rank> l() const { return part(detail::Triangle::lower, true); }
  detail::OwnerOf<T, Rank> u() const { return part(detail::Triangle::upper, false); }
  /// Row i of L U is row `permutation()[i]` of A. For a batch, a matrix with a row for each item.
  auto permutation() const {
    return detail::OwnerOf<std::int64_t, Rank - 1>(detail::permutation(this->factored_.get("permutation")));
  }
  /// det A / |det A|, or 0.
  auto determinant_sign() const {
    return detail::per_item<T, Rank>(detail::determinant_sign(this->factored_.get("determinant_sign")));
  }

 private:
  detail::OwnerOf<T, Rank> part(detail::Triangle triangle, bool unit) const {
    const detail::TriangularOperand factor{this->factored_.get(unit ? "l" : "u").matrix.operand, triangle, unit};
    return detail::OwnerOf<T, Rank>(detail::filled_out(factor));
  }
};

/// A = Q R for an m × n matrix, where k = min(m, n), or m for a complete basis. With m > n, `solve` gives the
/// least-squares solution, `inverse` the pseudo-inverse, and `rcond` and `log_determinant` those of R. With m < n, they
/// throw ShapeError.
template <class T, int Rank = 2>
class Qr : public detail::Factorization<T, Rank> {
 public:
  using detail::Factorization<T, Rank>::Factorization;

  /// m × k, with orthonormal columns.
  auto q() const& { return detail::ViewOf<const T, Rank>(this->factored_.get("q").extra.operand); }
  /// k × n, with zeros below the diagonal.
  auto r() const& { return detail::ViewOf<const T, Rank>(this->factored_.get("r").matrix.operand); }
  auto q() const&& { return q().clone(); }
  auto r() const&& { return r().clone(); }
};

/// What `cholesky`, `lu` and `qr` give for a batch.
template <class T>
using BatchCholesky = Cholesky<T, 3>;
template <class T>
using BatchLu = Lu<T, 3>;
template <class T>
using BatchQr = Qr<T, 3>;

/// Reads only the lower triangle, and the real part of the diagonal. A pivot is bad unless it is positive and finite.
template <detail::MatrixOrBatch A>
Cholesky<detail::value_t<A>, A::rank> try_cholesky(const A& a, Precision precision = current_precision()) {
  const PrecisionScope scope(precision);
  return Cholesky<detail::value_t<A>, A::rank>(detail::factor(detail::FactorKind::cholesky, operand_of(a)));
}
template <detail::MatrixOrBatch A>
Cholesky<detail::value_t<A>, A::rank> cholesky(const A& a, Precision precision = current_precision()) {
  return detail::checked(try_cholesky(a, precision));
}

/// Overwrites A with that L. It works on a copy, so if it throws A is unchanged.
template <class A>
  requires detail::Writable<A> && detail::MatrixOrBatch<A>
void cholesky_in_place(A&& a, Precision precision = current_precision()) {
  const auto factors = cholesky(a, precision);
  detail::assign(operand_of(a), detail::leaf(operand_of(factors.l())));
}

/// A pivot is bad if it is zero or not finite.
template <detail::MatrixOrBatch A>
Lu<detail::value_t<A>, A::rank> try_lu(const A& a) {
  return Lu<detail::value_t<A>, A::rank>(detail::factor(detail::FactorKind::lu, operand_of(a)));
}
template <detail::MatrixOrBatch A>
Lu<detail::value_t<A>, A::rank> lu(const A& a) {
  return detail::checked(try_lu(a));
}

/// The pivots are R's diagonal. After a zero one, Q and R are still right: so `qr` throws only for a number that is not
/// finite, and leaves a zero pivot for `solve` and `inverse` to throw.
template <detail::MatrixOrBatch A>
Qr<detail::value_t<A>, A::rank> try_qr(const A& a, Basis basis = Basis::thin) {
  return Qr<detail::value_t<A>, A::rank>(
      detail::factor_qr(operand_of(a), detail::vectors_of(basis), detail::Checking::no));
}
template <detail::MatrixOrBatch A>
Qr<detail::value_t<A>, A::rank> qr(const A& a, Basis basis = Basis::thin) {
  return Qr<detail::value_t<A>, A::rank>(
      detail::factor_qr(operand_of(a), detail::vectors_of(basis), detail::Checking::yes));
}

/// det A, by LU: a Scalar for a matrix, and a Vector for a batch. It never waits, and is NaN or infinite only if A is,
/// or if it is out of range.
template <detail::MatrixOrBatch A>
auto determinant(const A& a) {
  detail::require_field<A>();
  return detail::per_item<detail::value_t<A>, A::rank>(detail::determinant(operand_of(a)));
}

/// One triangle of each item of a batch, as an operand.
template <class T>
class TriangularBatchView : public detail::StructuredView<detail::TriangularOperand> {
 public:
  using value_type = T;
  using StructuredView::StructuredView;

  std::int64_t count() const { return operand_.matrix.count(); }
  TriangularBatchView t() const { return TriangularBatchView(detail::transposed(operand_)); }
  TriangularBatchView adjoint() const { return TriangularBatchView(detail::adjoint(operand_)); }
};

/// The diagonal of each item and what lies below it; `upper` likewise.
template <detail::BatchInput A, class = detail::ViewedType<A>>
TriangularBatchView<detail::value_t<A>> lower(A&& a, Diagonal diagonal = Diagonal::stored) {
  return TriangularBatchView<detail::value_t<A>>({operand_of(a), detail::Triangle::lower, diagonal == Diagonal::unit});
}
template <detail::BatchInput A, class = detail::ViewedType<A>>
TriangularBatchView<detail::value_t<A>> upper(A&& a, Diagonal diagonal = Diagonal::stored) {
  return lower(a.t(), diagonal).t();
}

/// B = alpha A⁻¹ B for each item. B is a batch, or a matrix with one vector in each row. It checks no pivot.
template <class T, detail::Writable B>
  requires detail::RightHandSide<B, 3>
void trsm(const detail::MultiplierFor<B>& alpha, const TriangularBatchView<T>& a, B&& b) {
  detail::require_field<T, B>();
  detail::trsm_each(alpha, operand_of(a), operand_of(b));
}
/// B = alpha B A⁻¹ for each item.
template <detail::Writable B, class T>
  requires detail::BatchLike<B>
void trsm(const detail::MultiplierFor<B>& alpha, B&& b, const TriangularBatchView<T>& a) {
  trsm(alpha, a.t(), b.t());
}

/// What a try_ form with one result gives: `auto [x, status] = try_solve(a, b)`. `Rank` is that of A.
template <class X, int Rank, detail::Task Task = detail::Task::solve>
struct Solved {
  /// A Scalar for a matrix, and a Vector for a batch.
  using Status = std::conditional_t<Rank == 3, Vector<std::int32_t>, Scalar<std::int32_t>>;

  X solution;
  /// 0 if the item is solved, and 2 if its matrix holds a NaN or an infinity. From `try_solve` and `try_inverse`, 1 if
  /// it is singular to working precision, and 3 if LU is unstable for it. Unless it is 0, that item's solution has no
  /// meaning.
  Status verdicts;

  /// A copy of `verdicts`.
  Status status() const {
    if constexpr (Rank == 3) {
      return verdicts.clone();
    } else {
      return verdicts;
    }
  }
  /// Waits, and throws NumericalError unless every item is solved.
  void check() const { detail::require_solved(Task, detail::term_as<std::int32_t>(verdicts), Rank == 3); }
};

namespace detail {

/// The type and the rank of what `solve` and `inverse` take.
template <class A>
struct SystemOf;
template <MatrixOrBatch A>
struct SystemOf<A> {
  using value_type = value_t<A>;
  static constexpr int rank = A::rank;
};
template <class T>
struct SystemOf<TriangularView<T>> {
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = 2;
};
template <class T>
struct SystemOf<TriangularBatchView<T>> {
  using value_type = T;
  static constexpr int rank = 3;
};

template <class A>
concept Invertible = requires { SystemOf<A>::rank; };

/// The owner of rank `Rank` for a solution with the matrix A, and the right-hand sides B if there are any.
template <class A, int Rank, class... B>
auto solution_of(Storage&& x) {
  using T = typename SystemOf<A>::value_type;
  static_assert(Real<T> || Complex<T>, "factorizations take float, double or their std::complex");
  require_field<T, B...>();
  return OwnerOf<T, Rank>(std::move(x));
}
template <Task Done, int Rank, class X>
Solved<X, Rank, Done> solved(X x, Storage&& status) {
  return {std::move(x), per_item<std::int32_t, Rank>(std::move(status))};
}
template <class A, int Rank, class... B>
auto solution_of(Solution&& found) {
  return solved<Task::solve, SystemOf<A>::rank>(solution_of<A, Rank, B...>(std::move(found.x)),
                                                std::move(found.status));
}

}  // namespace detail

/// X with A X = B, for a square matrix or batch (by LU), or a triangle of one. For a batch, B is a batch, or a matrix
/// with one vector in each row. Waits, and throws NumericalError if A is not finite or is singular to working
/// precision: if its condition number, with its rows and columns scaled, is above 1 / ε. Of a triangle, only the
/// diagonal is judged.
template <detail::Invertible A, detail::RightHandSide<detail::SystemOf<A>::rank> B>
auto solve(const A& a, const B& b) {
  return detail::solution_of<A, B::rank, B>(detail::solve(operand_of(a), operand_of(b)));
}

/// A⁻¹, likewise. For a positive definite A, `cholesky(a).inverse()` is faster, and exactly Hermitian.
template <detail::Invertible A>
auto inverse(const A& a) {
  return detail::solution_of<A, detail::SystemOf<A>::rank>(detail::inverse(operand_of(a)));
}

/// The same, as a `Solved` with a status for each item. These never wait.
template <detail::Invertible A, detail::RightHandSide<detail::SystemOf<A>::rank> B>
auto try_solve(const A& a, const B& b) {
  return detail::solution_of<A, B::rank, B>(detail::try_solve(operand_of(a), operand_of(b)));
}
template <detail::Invertible A>
auto try_inverse(const A& a) {
  return detail::solution_of<A, detail::SystemOf<A>::rank>(detail::try_inverse(operand_of(a)));
}

/// The thin R of `qr`, for which no Q is formed.
template <detail::MatrixOrBatch A>
auto try_qr_r(const A& a) {
  detail::Storage r = detail::factor_qr(operand_of(a), detail::Vectors::none, detail::Checking::no).matrix;
  detail::Storage status = detail::finiteness(r.operand);
  return detail::solved<detail::Task::qr, A::rank>(detail::solution_of<A, A::rank>(std::move(r)), std::move(status));
}
template <detail::MatrixOrBatch A>
auto qr_r(const A& a) {
  return detail::solution_of<A, A::rank>(
      detail::factor_qr(operand_of(a), detail::Vectors::none, detail::Checking::yes).matrix);
}

}  // namespace gable
