#pragma once

#include <gable/distributed/expression.hpp>

// Products with distributed operands. An ordinary array among them is the same on all ranks.
//
//   A                      B                          C
//   distributed, dense     ordinary or distributed    split as A
//   distributed, sparse    split as A's columns       split as A
//   a.t() or a.adjoint()   split as a                 ordinary
namespace gable {

namespace detail::split {

template <class X>
  requires requires(const X& x) { split_of(x); } || Stored<X>
decltype(auto) untyped(const X& x) {
  if constexpr (Stored<X>) {
    return operand_of(x);
  } else {
    return split_of(x);
  }
}

template <class A, class B, class C, int Rank>
concept Product = (Writable<C> || WritableSplit<C>) && Plain<C>::rank == Rank && B::rank == Rank &&
                  requires(const A& a, const B& b, const C& c, const Multiplier& factor) {
                    split::multiply(factor, split_of(a), untyped(b), factor, untyped(c));
                  };

}  // namespace detail::split

/// C = alpha A B + beta C.
template <class A, class B, class C>
  requires detail::split::Product<A, B, C, 2>
void gemm(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c) {
  detail::require_field<A, B, C>();
  detail::split::multiply(alpha, split_of(a), detail::split::untyped(b), beta, detail::split::untyped(c));
}

/// y = alpha A x + beta y.
template <class A, class X, class Y>
  requires detail::split::Product<A, X, Y, 1>
void gemv(const detail::MultiplierFor<Y>& alpha, const A& a, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_field<A, X, Y>();
  detail::split::multiply(alpha, split_of(a), detail::split::untyped(x), beta, detail::split::untyped(y));
}

/// C = alpha AᵀA + beta C, for `a.t()`.
template <detail::Real T, detail::WritableMatrix C>
void syrk(const detail::MultiplierFor<C>& alpha, const DistributedTranspose<T>& a, const detail::MultiplierFor<C>& beta,
          C&& c) {
  detail::require_field<T, C>();
  detail::split::multiply(alpha, split_of(a), split_of(a).of, beta, operand_of(c));
}

/// y += alpha x.
template <class Alpha, detail::split::SplitArray X, detail::split::WritableSplit Y>
  requires detail::HostScalar<Alpha> || detail::DeviceScalar<Alpha>
void axpy(const Alpha& alpha, const X& x, Y&& y) {
  y += alpha * x;
}

/// x *= alpha.
template <class Alpha, detail::split::WritableSplit X>
  requires detail::HostScalar<Alpha> || detail::DeviceScalar<Alpha>
void scal(const Alpha& alpha, X&& x) {
  x *= alpha;
}

/// A B as a new array. `matmul(a.adjoint(), a)` is its own adjoint to the bit.
template <class A, class B>
  requires requires(const A& a, const B& b) {
    B::rank;
    detail::split::matmul(split_of(a), detail::split::untyped(b));
  }
auto matmul(const A& a, const B& b) {
  detail::require_field<A, B>();
  using Local = detail::OwnerOf<detail::value_t<A>, B::rank>;
  auto c = detail::split::matmul(split_of(a), detail::split::untyped(b));
  return std::conditional_t<std::is_same_v<decltype(c), detail::Storage>, Local, Distributed<Local>>(std::move(c));
}

}  // namespace gable
