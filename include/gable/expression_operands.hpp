#pragma once

#include <gable/blas.hpp>
#include <gable/indexing.hpp>
#include <gable/packed.hpp>
#include <gable/reductions.hpp>
#include <gable/sparse.hpp>
#include <gable/spectral.hpp>

// Products, solves and factorizations of expressions, as in `matmul(a - b, c)` and `eigh(a + a.t())`. Each computes the
// expression into a temporary. The rank of an Expr is known only at run time, so on the left it stands for a matrix,
// unless the right operand is a batch. On the right it may have any rank, and then the result is an Expr too.
namespace gable {

namespace detail {

template <class X>
concept Expression = Shaped<X> && !Stored<X> && !Conjugated<X>;

/// Σ conj(x) y, for two terms of one shape.
GABLE_API Term dot(const Term& x, const Term& y);

template <class T>
int rank_of(const Expr<T>& e) {
  return held_term(e).shape().rank;
}

/// An expression as a matrix, and any other operand as it is.
template <class X>
decltype(auto) as_matrix(const char* operation, const X& x) {
  if constexpr (Expression<X>) {
    if (rank_of(x) == 3) {
      throw ShapeError(std::string(operation) +
                       ": an expression stands for a matrix here; for a batch, write Batch<T>(...)");
    }
    return Matrix<value_t<X>>(x);
  } else {
    return (x);
  }
}

/// Whether `Call` takes A, computed if need be, with a right operand of that rank.
template <class Call, class A, class T, int Rank>
concept TakesRank =
    std::is_invocable_v<Call, std::conditional_t<Expression<A>, OwnerOf<T, Rank == 3 ? 3 : 2>, A>, OwnerOf<T, Rank>>;

template <class Call, class A, class B>
auto with_computed(const char* operation, const Call& call, const A& a, const B& b) {
  using T = value_t<B>;
  if constexpr (Expression<B>) {
    if constexpr (TakesRank<Call, A, T, 1>) {
      if (rank_of(b) == 1) return Expr<T>(with_computed(operation, call, a, Vector<T>(b)));
    }
    if constexpr (TakesRank<Call, A, T, 3>) {
      if (rank_of(b) == 3) return Expr<T>(with_computed(operation, call, a, Batch<T>(b)));
    }
    return Expr<T>(with_computed(operation, call, a, as_matrix(operation, b)));
  } else if constexpr (Expression<A> && BatchInput<B>) {
    if constexpr (std::is_invocable_v<Call, Matrix<T>, B>) {
      if (rank_of(a) < 3) return call(as_matrix(operation, a), b);
    }
    return call(Batch<value_t<A>>(a), b);
  } else {
    return call(as_matrix(operation, a), b);
  }
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GABLE_TAKES_ONE(name)                             \
  template <detail::Expression A, class... Options>       \
  auto name(const A& a, const Options&... options) {      \
    return name(detail::as_matrix(#name, a), options...); \
  }
#define GABLE_TAKES_TWO(name)                                                                               \
  template <class A, class B, class... Options>                                                             \
    requires detail::Expression<A> || detail::Expression<B>                                                 \
  auto name(const A& a, const B& b, const Options&... options) {                                            \
    const auto call = [&](const auto& left, const auto& right) -> decltype(name(left, right, options...)) { \
      return name(left, right, options...);                                                                 \
    };                                                                                                      \
    return detail::with_computed(#name, call, a, b);                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

GABLE_TAKES_TWO(matmul)
GABLE_TAKES_TWO(solve)
GABLE_TAKES_TWO(least_squares)
GABLE_TAKES_ONE(cholesky)
GABLE_TAKES_ONE(try_cholesky)
GABLE_TAKES_ONE(lu)
GABLE_TAKES_ONE(try_lu)
GABLE_TAKES_ONE(qr)
GABLE_TAKES_ONE(try_qr)
GABLE_TAKES_ONE(inverse)
GABLE_TAKES_ONE(eigh)
GABLE_TAKES_ONE(svd)

#undef GABLE_TAKES_ONE
#undef GABLE_TAKES_TWO

/// In `gemm` and `gemv` the output gives an expression its rank.
template <class A, class B, detail::WritableMatrix C>
  requires detail::Expression<A> || detail::Expression<B>
void gemm(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c) {
  gemm(alpha, detail::as_matrix("gemm", a), detail::as_matrix("gemm", b), beta, c);
}
template <class A, detail::Shaped X, detail::WritableVector Y>
  requires detail::Expression<A> || detail::Expression<X>
void gemv(const detail::MultiplierFor<Y>& alpha, const A& a, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  gemv(alpha, detail::as_matrix("gemv", a), detail::in_memory<1>(x), beta, y);
}

/// These two need no temporary. As for arrays, the shapes in `dot` must be the same.
template <detail::Shaped X, detail::Shaped Y>
  requires detail::Expression<X> || detail::Expression<Y>
auto dot(const X& x, const Y& y) {
  detail::require_inexact<X, Y>();
  return Scalar<detail::Computing<detail::value_t<X>>>(detail::dot(detail::term_of(x), detail::term_of(y)));
}
template <detail::Expression X>
auto nrm2(const X& x) {
  detail::require_inexact<X>();
  return norm(x);
}

}  // namespace gable
