#pragma once

#include <gable/detail/held.hpp>
#include <gable/distributed/products.hpp>
#include <gable/distributed/sparse.hpp>

namespace gable {

/// A = Q R for a distributed m×n matrix, with k = min(m, n).
template <class T>
class DistributedQr {
 public:
  explicit DistributedQr(detail::split::QrFactors&& factors) : factors_(std::move(factors)) {}

  /// m×k with orthonormal columns, split as A is.
  Distributed<MatrixView<const T>> q() const& {
    return Distributed<MatrixView<const T>>(detail::split::Dense(factors_.get("q").q));
  }
  /// k×n with zeros below the diagonal, on every rank.
  MatrixView<const T> r() const& { return MatrixView<const T>(factors_.get("r").r.operand); }
  void q() const&& = delete;
  void r() const&& = delete;

  /// The X that minimises ‖B − A X‖, on every rank. B is split as A is.
  template <detail::split::SplitArray B>
  typename B::Owner solve(const B& b) const {
    detail::require_field<T, B>();
    return typename B::Owner(detail::split::solve(factors_.get("solve"), split_of(b)));
  }

 private:
  detail::Held<detail::split::QrFactors> factors_;
};

/// The QR of each rank's rows, and then of pairs of triangles. Throws NumericalError for a bad pivot.
template <detail::split::SplitArray A>
  requires(A::rank == 2)
DistributedQr<detail::value_t<A>> qr(const A& a) {
  detail::require_field<A>();
  return DistributedQr<detail::value_t<A>>(detail::split::qr(split_of(a), true));
}

/// R alone, on every rank. A may have any rank. Throws NumericalError if it is not finite.
template <detail::split::SplitArray A>
  requires(A::rank == 2)
Matrix<detail::value_t<A>> qr_r(const A& a) {
  detail::require_field<A>();
  return Matrix<detail::value_t<A>>(detail::split::qr_r(split_of(a)));
}

/// The shortest X that minimises ‖B − A X‖, on every rank. A may have any rank.
template <detail::split::SplitArray A, detail::split::SplitArray B>
  requires(A::rank == 2)
typename B::Owner least_squares(const A& a, const B& b) {
  detail::require_field<A, B>();
  return typename B::Owner(detail::split::least_squares(split_of(a), split_of(b)));
}

namespace detail::split {

template <class B, class X>
concept SplitSystem = SplitArray<B> && WritableSplit<X> && SplitOfRank<X, B::rank>;

template <class A, class B, class X>
SolveReport iterate_on(IterativeMethod method, A& a, const B& b, const X& x, const SolveOptions& options) {
  using T = value_t<X>;
  if constexpr (requires { split_of(a); }) {
    require_field<A, B, X>();
    return iterate(method, split_of(a), split_of(b), split_of(x), options);
  } else {
    require_field<B, X>();
    const LinearMap map = [&a, &x](const Operand& in, const Operand& out) {
      a(Distributed<VectorView<const T>>(Dense{x.partition(), in}),
        Distributed<VectorView<T>>(Dense{x.partition(), out}));
    };
    return iterate(method, map, split_of(b), split_of(x), options);
  }
}

}  // namespace detail::split

// The iterative solvers, for vectors, or matrices of them, that are split as A's rows and columns are. A is a
// distributed matrix, sparse or dense, or a callable `a(Distributed<VectorView<const T>> x, Distributed<VectorView<T>>
// y)`. A preconditioner works on this rank's rows. All ranks get the same report.

template <class A, class B, class X>
  requires detail::split::SplitSystem<B, X>
SolveReport cg(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::split::iterate_on(detail::IterativeMethod::cg, a, b, x, options);
}

template <class A, class B, class X>
  requires detail::split::SplitSystem<B, X>
SolveReport minres(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::split::iterate_on(detail::IterativeMethod::minres, a, b, x, options);
}

template <class A, class B, class X>
  requires detail::split::SplitSystem<B, X>
SolveReport bicgstab(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::split::iterate_on(detail::IterativeMethod::bicgstab, a, b, x, options);
}

template <class A, class B, class X>
  requires detail::split::SplitSystem<B, X>
SolveReport gmres(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::split::iterate_on(detail::IterativeMethod::gmres, a, b, x, options);
}

}  // namespace gable
