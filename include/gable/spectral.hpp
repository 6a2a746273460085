#pragma once

#include <gable/factor.hpp>

// Eigenvalues and singular values of a matrix of float, double or their std::complex. These wait, and throw
// NumericalError if the matrix holds a NaN or an infinity, or if the iteration does not converge.
namespace gable {

/// A V = V diag(values), or A V = B V diag(values).
template <class T>
class Eigh {
  static_assert(detail::Real<T> || detail::Complex<T>, "eigh takes float, double or their std::complex");
  using Real = detail::RealOf<T>;

 public:
  Eigh() = default;
  explicit Eigh(detail::Spectrum&& spectrum) : spectrum_(std::move(spectrum)) {}

  /// Real and ascending.
  VectorView<const Real> values() const& { return VectorView<const Real>(spectrum_.get("values").values.operand); }
  /// In columns, with Vᴴ V = I, or Vᴴ B V = I. Each has any sign or phase.
  MatrixView<const T> vectors() const& { return MatrixView<const T>(spectrum_.get("vectors").left.operand); }
  /// A temporary gives copies.
  Vector<Real> values() const&& { return values().clone(); }
  Matrix<T> vectors() const&& { return vectors().clone(); }

 private:
  detail::Held<detail::Spectrum> spectrum_;
};

/// Of a symmetric or Hermitian A, of which it reads the lower triangle.
template <detail::MatrixInput A>
Eigh<detail::value_t<A>> eigh(const A& a) {
  return Eigh<detail::value_t<A>>(detail::eigh(operand_of(a)));
}

/// The generalized problem, with a positive definite B.
template <detail::MatrixInput A, detail::MatrixInput B>
Eigh<detail::value_t<A>> eigh(const A& a, const B& b) {
  detail::require_field<A, B>();
  return Eigh<detail::value_t<A>>(detail::eigh(operand_of(a), operand_of(b)));
}

/// A = U diag(s) Vᴴ for an m × n matrix, where k = min(m, n).
template <class T>
class Svd {
  static_assert(detail::Real<T> || detail::Complex<T>, "svd takes float, double or their std::complex");
  using Real = detail::RealOf<T>;

 public:
  Svd() = default;
  explicit Svd(detail::Spectrum&& spectrum) : spectrum_(std::move(spectrum)) {}

  /// m × k, with orthonormal columns.
  MatrixView<const T> u() const& { return MatrixView<const T>(spectrum_.get("u").left.operand); }
  /// Real and descending.
  VectorView<const Real> s() const& { return VectorView<const Real>(spectrum_.get("s").values.operand); }
  /// n × k, with orthonormal columns.
  MatrixView<const T> v() const& { return MatrixView<const T>(spectrum_.get("v").right.operand); }
  /// A temporary gives copies.
  Matrix<T> u() const&& { return u().clone(); }
  Vector<Real> s() const&& { return s().clone(); }
  Matrix<T> v() const&& { return v().clone(); }

  /// The least-squares solution of least norm. Singular values up to `cutoff` times the largest count as 0. By default
  /// that is ε max(4, √k / 2).
  template <detail::RightHandSide<2> B>
  detail::OwnerOf<T, B::rank> solve(const B& b, std::optional<double> cutoff = {}) const {
    detail::require_field<T, B>();
    return detail::OwnerOf<T, B::rank>(detail::solve(spectrum_.get("solve"), operand_of(b), cutoff));
  }
  /// The pseudo-inverse.
  Matrix<T> inverse(std::optional<double> cutoff = {}) const {
    return Matrix<T>(detail::inverse(spectrum_.get("inverse"), cutoff));
  }
  /// The smallest singular value over the largest.
  Scalar<Real> rcond() const { return detail::per_item<Real, 2>(detail::rcond(spectrum_.get("rcond"))); }

 private:
  detail::Held<detail::Spectrum> spectrum_;
};

/// The thin decomposition of a matrix of any shape.
template <detail::MatrixInput A>
Svd<detail::value_t<A>> svd(const A& a) {
  return Svd<detail::value_t<A>>(detail::svd(operand_of(a)));
}

/// The X of least norm among those that minimise ‖A X - B‖, for A of any shape and rank. The rank is judged with A's
/// columns scaled to one length, so their units do not matter. With a `cutoff`, this is `svd(a).solve(b, cutoff)`.
template <detail::MatrixInput A, detail::RightHandSide<2> B>
detail::OwnerOf<detail::value_t<A>, B::rank> least_squares(const A& a, const B& b, std::optional<double> cutoff = {}) {
  detail::require_field<A, B>();
  return detail::OwnerOf<detail::value_t<A>, B::rank>(detail::least_squares(operand_of(a), operand_of(b), cutoff));
}

}  // namespace gable
