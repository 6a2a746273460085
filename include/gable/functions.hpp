#pragma once

#include <gable/expression.hpp>

// Element-wise functions of arrays, expressions and Scalars. docs/expressions.md gives their accuracy.
namespace gable {

/// `a` where `condition` is other than zero, and `b` elsewhere. A NaN on the side not chosen does no harm.
template <class C, class A, class B>
  requires detail::Operands<C, A, B>
auto where(C&& condition, A&& a, B&& b) {
  using T = detail::Common<A, B>;
  return detail::ResultOf<T, C, A, B>(detail::where(detail::truth_of(std::forward<C>(condition)),
                                                    detail::term_as<T>(std::forward<A>(a)),
                                                    detail::term_as<T>(std::forward<B>(b))));
}

/// The smaller of each pair, or NaN if either is. (`min` reduces.)
template <class A, class B>
  requires detail::Operands<A, B>
auto minimum(A&& a, B&& b) {
  detail::require_ordered<A, B>();
  return detail::comparison<detail::Common<A, B>>(detail::Op::minimum, std::forward<A>(a), std::forward<B>(b));
}
/// The larger of each pair, or NaN if either is. (`max` reduces.)
template <class A, class B>
  requires detail::Operands<A, B>
auto maximum(A&& a, B&& b) {
  detail::require_ordered<A, B>();
  return detail::comparison<detail::Common<A, B>>(detail::Op::maximum, std::forward<A>(a), std::forward<B>(b));
}
/// minimum(maximum(a, low), high).
template <detail::Operands A, detail::Value Low, detail::Value High>
auto clamp(A&& a, Low&& low, High&& high) {
  return minimum(maximum(std::forward<A>(a), std::forward<Low>(low)), std::forward<High>(high));
}
/// a to the power b. For integers a negative b gives 0, unless a is 1 or -1.
template <class A, class B>
  requires detail::Operands<A, B>
auto pow(A&& a, B&& b) {
  return detail::arithmetic(detail::Op::pow, std::forward<A>(a), std::forward<B>(b));
}

// Of any number type.

template <detail::Operands A>
auto square(A&& a) {
  using T = detail::Numeric<detail::value_t<A>>;
  const detail::Term x = detail::term_as<T>(std::forward<A>(a));
  return detail::ResultOf<T, A>(detail::apply(detail::Op::multiply, x, x));
}
/// For a complex number its length, with no overflow or underflow on the way.
template <detail::Operands A>
auto abs(A&& a) {
  return detail::part_function(detail::Op::abs, std::forward<A>(a));
}
/// -1, 0 or 1; NaN for NaN. For a complex number other than 0, a / abs(a).
template <detail::Operands A>
auto sign(A&& a) {
  return detail::unary<detail::Numeric<detail::value_t<A>>>(detail::Op::sign, std::forward<A>(a));
}
/// maximum(a, 0).
template <detail::Operands A>
auto relu(A&& a) {
  detail::require_ordered<A>();
  return detail::unary<detail::Numeric<detail::value_t<A>>>(detail::Op::relu, std::forward<A>(a));
}

// The parts of complex numbers. A real number counts as one with no imaginary part.

template <detail::Operands A>
auto conj(A&& a) {
  return detail::unary<detail::Numeric<detail::value_t<A>>>(detail::Op::conj, std::forward<A>(a));
}
template <detail::Operands A>
auto real(A&& a) {
  return detail::part_function(detail::Op::real, std::forward<A>(a));
}
template <detail::Operands A>
auto imag(A&& a) {
  return detail::part_function(detail::Op::imag, std::forward<A>(a));
}
/// The angle, from -π to π.
template <detail::Operands A>
auto arg(A&& a) {
  return detail::inexact_function<detail::RealOf<detail::value_t<A>>>(detail::Op::arg, std::forward<A>(a));
}

// Of floating-point numbers. docs/types.md says which take complex ones.

template <detail::Operands A>
auto floor(A&& a) {
  return detail::real_function(detail::Op::floor, std::forward<A>(a));
}
template <detail::Operands A>
auto ceil(A&& a) {
  return detail::real_function(detail::Op::ceil, std::forward<A>(a));
}
/// To the nearest integer, and halves to the even one, as in NumPy.
template <detail::Operands A>
auto round(A&& a) {
  return detail::real_function(detail::Op::round, std::forward<A>(a));
}
template <detail::Operands A>
auto sqrt(A&& a) {
  return detail::inexact_function(detail::Op::sqrt, std::forward<A>(a));
}
/// 1 / sqrt(a).
template <detail::Operands A>
auto rsqrt(A&& a) {
  return detail::inexact_function(detail::Op::rsqrt, std::forward<A>(a));
}
template <detail::Operands A>
auto exp(A&& a) {
  return detail::inexact_function(detail::Op::exp, std::forward<A>(a));
}
template <detail::Operands A>
auto expm1(A&& a) {
  return detail::real_function(detail::Op::expm1, std::forward<A>(a));
}
template <detail::Operands A>
auto log(A&& a) {
  return detail::inexact_function(detail::Op::log, std::forward<A>(a));
}
template <detail::Operands A>
auto log1p(A&& a) {
  return detail::real_function(detail::Op::log1p, std::forward<A>(a));
}
template <detail::Operands A>
auto sin(A&& a) {
  return detail::inexact_function(detail::Op::sin, std::forward<A>(a));
}
template <detail::Operands A>
auto cos(A&& a) {
  return detail::inexact_function(detail::Op::cos, std::forward<A>(a));
}
template <detail::Operands A>
auto tanh(A&& a) {
  return detail::inexact_function(detail::Op::tanh, std::forward<A>(a));
}
template <detail::Operands A>
auto erf(A&& a) {
  return detail::real_function(detail::Op::erf, std::forward<A>(a));
}
/// 1 / (1 + exp(-a)).
template <detail::Operands A>
auto sigmoid(A&& a) {
  return detail::real_function(detail::Op::sigmoid, std::forward<A>(a));
}
/// log(1 + exp(a)), with no overflow.
template <detail::Operands A>
auto softplus(A&& a) {
  return detail::real_function(detail::Op::softplus, std::forward<A>(a));
}
template <detail::Operands A>
auto isnan(A&& a) {
  return detail::inexact_function<bool>(detail::Op::isnan, std::forward<A>(a));
}
template <detail::Operands A>
auto isinf(A&& a) {
  return detail::inexact_function<bool>(detail::Op::isinf, std::forward<A>(a));
}

// Index generators: over the shape of `like`, which is not read, each element's own row, column or item.

template <detail::Computable T = std::int64_t, detail::Shaped A>
Expr<T> row_index(const A& like) {
  return Expr<T>(detail::cast(detail::index_along(detail::term_of(like), detail::row_axis), detail::dtype_of<T>));
}
template <detail::Computable T = std::int64_t, detail::Shaped A>
Expr<T> col_index(const A& like) {
  return Expr<T>(detail::cast(detail::index_along(detail::term_of(like), detail::col_axis), detail::dtype_of<T>));
}
template <detail::Computable T = std::int64_t, detail::Shaped A>
Expr<T> item_index(const A& like) {
  return Expr<T>(detail::cast(detail::index_along(detail::term_of(like), detail::item_axis), detail::dtype_of<T>));
}

}  // namespace gable
