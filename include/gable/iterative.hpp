#pragma once

#include <gable/detail/blas.hpp>
#include <gable/detail/iterative.hpp>

// Solvers of A x = b for real or complex numbers. A is a square matrix (sparse, dense or packed), or a callable
// `a(VectorView<const T> x, VectorView<T> y)` that writes y = A x. `x` holds the first guess, and then the answer.
// Not converging is no error: the report says why it stopped, and how far it got.
namespace gable {

namespace detail {

template <class A, class B, class X>
SolveReport iterate_on(IterativeMethod method, A& a, const B& b, const X& x, const SolveOptions& options) {
  using T = value_t<X>;
  if constexpr (requires { operand_of(a); }) {
    require_field<A, B, X>();
    return iterate(method, operand_of(a), operand_of(b), operand_of(x), options);
  } else {
    require_field<B, X>();
    static_assert(MapsVectors<A, T>, "A is a matrix, or a callable of (VectorView<const T> x, VectorView<T> y)");
    const LinearMap map = linear_map<T>([&a](VectorView<const T> in, VectorView<T> out) { a(in, std::move(out)); });
    return iterate(method, map, operand_of(b), operand_of(x), options);
  }
}

}  // namespace detail

/// Conjugate gradients, for a symmetric definite A. Throws NumericalError for a matrix that is not symmetric.
template <class A, detail::VectorLike B, detail::WritableVector X>
SolveReport cg(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::cg, a, b, x, options);
}

/// Stabilised biconjugate gradients, for an A that need not be symmetric. An iteration takes two products.
template <class A, detail::VectorLike B, detail::WritableVector X>
SolveReport bicgstab(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::bicgstab, a, b, x, options);
}

/// Restarted GMRES, preconditioned on the right, for any A. An iteration takes one product.
template <class A, detail::VectorLike B, detail::WritableVector X>
SolveReport gmres(A&& a, const B& b, X&& x, const SolveOptions& options = {}) {
  return detail::iterate_on(detail::IterativeMethod::gmres, a, b, x, options);
}

}  // namespace gable
