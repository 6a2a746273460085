#pragma once

#include <gable/functions.hpp>
#include <gable/reduced.hpp>

// Reductions of any array or expression: whole, giving a Scalar, or `Per` row, column or item, giving a Reduced.
// Each starts when it is called, and none waits for the device.
namespace gable {

namespace detail {

/// Integers and masks average as double. The types of 16 bits give float.
template <class A>
using MeanType = std::conditional_t<Inexact<value_t<A>>, Computing<value_t<A>>, double>;
template <class A>
using SpreadType = RealOf<MeanType<A>>;
template <class A>
using ComputingType = Computing<value_t<A>>;

/// `a` for a reduction that compares its elements.
template <class A>
Term ordered_term(A&& a) {
  require_ordered<A>();
  return term_of(std::forward<A>(a));
}

template <class A>
Expr<ComputingType<A>> normalized(LineOp op, A&& a, Axes axes) {
  static_assert(Real<ComputingType<A>>, "softmax takes real floating-point numbers");
  return Expr<ComputingType<A>>(along_lines(op, term_of(std::forward<A>(a)), axes));
}

}  // namespace detail

/// Integers and masks sum as int64. 0 for no elements.
template <detail::Shaped A>
Scalar<detail::SumType<A>> sum(A&& a) {
  return Scalar<detail::SumType<A>>(
      detail::reduce(detail::Reducer::sum, detail::term_of(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::SumType<A>> sum(A&& a, Per per) {
  return Reduced<detail::SumType<A>>(
      detail::reduce(detail::Reducer::sum, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// NaN for no elements.
template <detail::Shaped A>
Scalar<detail::MeanType<A>> mean(A&& a) {
  return Scalar<detail::MeanType<A>>(
      detail::reduce(detail::Reducer::mean, detail::term_of(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::MeanType<A>> mean(A&& a, Per per) {
  return Reduced<detail::MeanType<A>>(
      detail::reduce(detail::Reducer::mean, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// sum(|a - mean(a)|²) / (n - ddof), in one pass that a large mean does not spoil.
template <detail::Shaped A>
Scalar<detail::SpreadType<A>> variance(A&& a, double ddof = 0) {
  return Scalar<detail::SpreadType<A>>(
      detail::reduce(detail::Reducer::variance, detail::term_of(std::forward<A>(a)), detail::all_axes, ddof));
}
template <detail::Shaped A>
Reduced<detail::SpreadType<A>> variance(A&& a, Per per, double ddof = 0) {
  return Reduced<detail::SpreadType<A>>(
      detail::reduce(detail::Reducer::variance, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per), ddof));
}

/// What `mean_and_variance` gives: Scalars, or with a `Per` two Reduced.
template <class Mean, class Variance>
struct MeanAndVariance {
  Mean mean;
  Variance variance;
};

/// Both from one pass over `a`: `auto [mean, variance] = mean_and_variance(a, Per::col)`.
template <detail::Shaped A, class M = Scalar<detail::MeanType<A>>, class V = Scalar<detail::SpreadType<A>>>
MeanAndVariance<M, V> mean_and_variance(A&& a, double ddof = 0) {
  const auto both = detail::mean_and_variance(detail::term_of(std::forward<A>(a)), detail::all_axes, ddof);
  return {M(both.first), V(both.second)};
}
template <detail::Shaped A, class M = Reduced<detail::MeanType<A>>, class V = Reduced<detail::SpreadType<A>>>
MeanAndVariance<M, V> mean_and_variance(A&& a, Per per, double ddof = 0) {
  const auto both = detail::mean_and_variance(detail::term_of(std::forward<A>(a)), detail::reduced_axes(per), ddof);
  return {M(both.first), V(both.second)};
}

/// The smallest, or NaN if there is one. Throws ShapeError for no elements; `max` likewise.
template <detail::Shaped A>
Scalar<detail::ComputingType<A>> min(A&& a) {
  return Scalar<detail::ComputingType<A>>(
      detail::reduce(detail::Reducer::min, detail::ordered_term(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::ComputingType<A>> min(A&& a, Per per) {
  return Reduced<detail::ComputingType<A>>(
      detail::reduce(detail::Reducer::min, detail::ordered_term(std::forward<A>(a)), detail::reduced_axes(per)));
}

template <detail::Shaped A>
Scalar<detail::ComputingType<A>> max(A&& a) {
  return Scalar<detail::ComputingType<A>>(
      detail::reduce(detail::Reducer::max, detail::ordered_term(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::ComputingType<A>> max(A&& a, Per per) {
  return Reduced<detail::ComputingType<A>>(
      detail::reduce(detail::Reducer::max, detail::ordered_term(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// sqrt(sum(|a|²)), with no overflow or underflow on the way.
template <detail::Shaped A>
Scalar<detail::SpreadType<A>> norm(A&& a) {
  return Scalar<detail::SpreadType<A>>(
      detail::reduce(detail::Reducer::norm, detail::term_of(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::SpreadType<A>> norm(A&& a, Per per) {
  return Reduced<detail::SpreadType<A>>(
      detail::reduce(detail::Reducer::norm, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// sum(|a|ᵖ) to the power 1/p, likewise, for a p above 0 or infinite.
template <detail::Shaped A>
Scalar<detail::SpreadType<A>> p_norm(A&& a, double p) {
  return Scalar<detail::SpreadType<A>>(detail::p_norm(detail::term_of(std::forward<A>(a)), p, detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::SpreadType<A>> p_norm(A&& a, double p, Per per) {
  return Reduced<detail::SpreadType<A>>(
      detail::p_norm(detail::term_of(std::forward<A>(a)), p, detail::reduced_axes(per)));
}

/// log(sum(exp(a))), with no overflow.
template <detail::Shaped A>
Scalar<detail::SpreadType<A>> logsumexp(A&& a) {
  return Scalar<detail::SpreadType<A>>(
      detail::reduce(detail::Reducer::logsumexp, detail::ordered_term(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<detail::SpreadType<A>> logsumexp(A&& a, Per per) {
  return Reduced<detail::SpreadType<A>>(
      detail::reduce(detail::Reducer::logsumexp, detail::ordered_term(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// Whether any element is other than zero.
template <detail::Shaped A>
Scalar<bool> any(A&& a) {
  return Scalar<bool>(detail::reduce(detail::Reducer::any, detail::term_of(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<bool> any(A&& a, Per per) {
  return Reduced<bool>(
      detail::reduce(detail::Reducer::any, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// Whether every element is other than zero.
template <detail::Shaped A>
Scalar<bool> all(A&& a) {
  return Scalar<bool>(detail::reduce(detail::Reducer::all, detail::term_of(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Reduced<bool> all(A&& a, Per per) {
  return Reduced<bool>(
      detail::reduce(detail::Reducer::all, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// Where the first smallest element is, or the first NaN. Throws ShapeError for no elements; `argmax` likewise.
template <detail::Shaped A>
Position argmin(A&& a) {
  const detail::Term x = detail::ordered_term(std::forward<A>(a));
  return {detail::reduce(detail::Reducer::argmin, x, detail::all_axes), x.shape().cols()};
}
template <detail::Shaped A>
Reduced<std::int64_t> argmin(A&& a, Per per) {
  return Reduced<std::int64_t>(
      detail::reduce(detail::Reducer::argmin, detail::ordered_term(std::forward<A>(a)), detail::reduced_axes(per)));
}

template <detail::Shaped A>
Position argmax(A&& a) {
  const detail::Term x = detail::ordered_term(std::forward<A>(a));
  return {detail::reduce(detail::Reducer::argmax, x, detail::all_axes), x.shape().cols()};
}
template <detail::Shaped A>
Reduced<std::int64_t> argmax(A&& a, Per per) {
  return Reduced<std::int64_t>(
      detail::reduce(detail::Reducer::argmax, detail::ordered_term(std::forward<A>(a)), detail::reduced_axes(per)));
}

/// The sum of the diagonal; for a batch, of each item's.
template <detail::MatrixLike A>
Scalar<detail::SumType<A>> trace(const A& a) {
  return sum(VectorView<const detail::value_t<A>>(detail::diagonal(operand_of(a))));
}
template <detail::BatchLike A>
Reduced<detail::SumType<A>> trace(const A& a) {
  detail::Operand diagonals = detail::with_rank(detail::diagonal(operand_of(a)), 3);
  std::swap(diagonals.shape[0], diagonals.shape[1]);
  std::swap(diagonals.strides[0], diagonals.strides[1]);
  return sum(BatchView<const detail::value_t<A>>(diagonals), Per::item);
}

/// Whether |a - b| <= atol + rtol |b| everywhere, as in NumPy: equal infinities are close, and NaN is close to nothing.
template <class A, class B>
  requires detail::ArrayOperands<A, B>
Scalar<bool> allclose(A&& a, B&& b, double rtol = 1e-5, double atol = 1e-8) {
  using T = detail::Common<A, B>;
  const detail::Term x = detail::term_as<T>(std::forward<A>(a));
  const detail::Term y = detail::term_as<T>(std::forward<B>(b));
  return Scalar<bool>(detail::reduce(detail::Reducer::all, detail::is_close(x, y, rtol, atol), detail::all_axes));
}

// Lazy, like any expression, and of the shape of `a`. With no `Per`, all elements count as one line, row by row.

/// exp(a) / sum(exp(a)) within each line, with no overflow.
template <detail::Shaped A>
Expr<detail::ComputingType<A>> softmax(A&& a) {
  return detail::normalized(detail::LineOp::softmax, std::forward<A>(a), detail::all_axes);
}
template <detail::Shaped A>
Expr<detail::ComputingType<A>> softmax(A&& a, Per per) {
  return detail::normalized(detail::LineOp::softmax, std::forward<A>(a), detail::reduced_axes(per));
}

/// a - logsumexp(a) within each line.
template <detail::Shaped A>
Expr<detail::ComputingType<A>> log_softmax(A&& a) {
  return detail::normalized(detail::LineOp::log_softmax, std::forward<A>(a), detail::all_axes);
}
template <detail::Shaped A>
Expr<detail::ComputingType<A>> log_softmax(A&& a, Per per) {
  return detail::normalized(detail::LineOp::log_softmax, std::forward<A>(a), detail::reduced_axes(per));
}

/// Running sums within each line.
template <detail::Shaped A>
Expr<detail::SumType<A>> cumsum(A&& a) {
  return Expr<detail::SumType<A>>(
      detail::along_lines(detail::LineOp::cumsum, detail::term_of(std::forward<A>(a)), detail::all_axes));
}
template <detail::Shaped A>
Expr<detail::SumType<A>> cumsum(A&& a, Per per) {
  return Expr<detail::SumType<A>>(
      detail::along_lines(detail::LineOp::cumsum, detail::term_of(std::forward<A>(a)), detail::reduced_axes(per)));
}

}  // namespace gable
