#pragma once

#include <gable/detail/iterative.hpp>

// Solvers of A x = b for real or complex numbers. A is a square matrix (sparse, dense or packed), a LinearOperator, or
// a callable `a(VectorView<const T> x, VectorView<T> y)` that writes y = A x. `b` is a vector, or a matrix with a
// right-hand side in each column. `x` holds the first guess, and then the answer. Not converging is no error: the
// report says why it stopped, and how far it got.
namespace gable {

namespace detail {

template <class A, class B, class X>
SolveReport iterate_on(IterativeMethod method, A& a, const B& b, const X& x, const SolveOptions& options) {
  using T = value_t<X>;
  SharedOperator system;
  if constexpr (OperatorLike<Plain<A>>) {
    require_field<A, B, X>();
    system = any_operator(a);
  } else {
    require_field<B, X>();
    static_assert(MapsVectors<A, T>, "A is a matrix, or a callable of (VectorView<const T> x, VectorView<T> y)");
    system = operator_beside(linear_map<T>([&a](VectorView<const T> in, VectorView<T> out) { a(in, std::move(out)); }),
                             operand_of(b));
  }
  return iterate(method, held(name_of(method), system), operand_of(b), operand_of(x), options);
}

}  // namespace detail

/// Conjugate gradients, for a symmetric definite A. Throws NumericalError for a matrix that is not symmetric.
template <class A, class B, class X>
  requires detail::VectorsAlike<B, X>
SolveReport cg(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::cg, a, b, x, options);
}

/// The minimum residual method, for a symmetric A that need not be definite. It throws as `cg` does. The preconditioner
/// must be positive definite, so Jacobi takes the magnitudes of the diagonal.
template <class A, class B, class X>
  requires detail::VectorsAlike<B, X>
SolveReport minres(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::minres, a, b, x, options);
}

/// Stabilised biconjugate gradients, for an A that need not be symmetric. An iteration takes two products.
template <class A, class B, class X>
  requires detail::VectorsAlike<B, X>
SolveReport bicgstab(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::bicgstab, a, b, x, options);
}

/// Restarted GMRES, preconditioned on the right, for any A. An iteration takes one product.
template <class A, class B, class X>
  requires detail::VectorsAlike<B, X>
SolveReport gmres(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::gmres, a, b, x, options);
}

}  // namespace gable
