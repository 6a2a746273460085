#pragma once

#include <gable/distributed/expression.hpp>
#include <gable/reductions.hpp>

// Reductions of distributed arrays and expressions, with the meanings and types that they have on one device. All ranks
// get the same bits, except `Per::row`, which gives each rank the values of its own rows.
namespace gable {

namespace detail::split {

template <class A>
using LocalExpr = Expr<value_t<A>>;

}  // namespace detail::split

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GABLE_REDUCES_WHOLE(name)                                                                                    \
  template <detail::split::Split A>                                                                                  \
  auto name(A&& a) {                                                                                                 \
    using Result = decltype(name(std::declval<detail::split::LocalExpr<A>>()));                                      \
    return Result(                                                                                                   \
        detail::split::reduce(detail::Reducer::name, detail::split::as_lazy(std::forward<A>(a)), detail::all_axes)); \
  }
#define GABLE_REDUCES_LINES(name)                                                                          \
  template <detail::split::SplitOfRank<2> A>                                                               \
  auto name(A&& a, Per per) {                                                                              \
    using Result = decltype(name(std::declval<detail::split::LocalExpr<A>>(), per));                       \
    return Result(detail::split::reduce(detail::Reducer::name, detail::split::as_lazy(std::forward<A>(a)), \
                                        detail::reduced_axes(per)));                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define GABLE_REDUCES(name) GABLE_REDUCES_WHOLE(name) GABLE_REDUCES_LINES(name)

GABLE_REDUCES(sum)
GABLE_REDUCES(mean)
GABLE_REDUCES(min)
GABLE_REDUCES(max)
GABLE_REDUCES(norm)
GABLE_REDUCES(logsumexp)
GABLE_REDUCES(any)
GABLE_REDUCES(all)
GABLE_REDUCES_LINES(argmin)
GABLE_REDUCES_LINES(argmax)

#undef GABLE_REDUCES
#undef GABLE_REDUCES_WHOLE
#undef GABLE_REDUCES_LINES

/// In two passes: the mean, and then the distances from it.
template <detail::split::Split A>
auto variance(A&& a, double ddof = 0) {
  using Result = decltype(variance(std::declval<detail::split::LocalExpr<A>>()));
  return Result(detail::split::reduce(detail::Reducer::variance, detail::split::as_lazy(std::forward<A>(a)),
                                      detail::all_axes, ddof));
}
template <detail::split::SplitOfRank<2> A>
auto variance(A&& a, Per per, double ddof = 0) {
  using Result = decltype(variance(std::declval<detail::split::LocalExpr<A>>(), per));
  return Result(detail::split::reduce(detail::Reducer::variance, detail::split::as_lazy(std::forward<A>(a)),
                                      detail::reduced_axes(per), ddof));
}

template <detail::split::Split A>
auto mean_and_variance(const A& a, double ddof = 0) {
  return MeanAndVariance<decltype(mean(a)), decltype(variance(a))>{mean(a), variance(a, ddof)};
}
template <detail::split::SplitOfRank<2> A>
auto mean_and_variance(const A& a, Per per, double ddof = 0) {
  return MeanAndVariance<decltype(mean(a, per)), decltype(variance(a, per))>{mean(a, per), variance(a, per, ddof)};
}

namespace detail::split {

inline Position position(Reducer reducer, const Lazy& value) {
  Term index = reduce(reducer, value, all_axes);
  return {std::move(index), value.rank == 1 ? value.rows.rows() : value.local.shape().cols()};
}

/// A function along lines, of which only rows lie within a rank.
template <class A>
auto along_rows(LineOp op, A&& a, Per per) {
  const auto local = [=]<class L>(L&& part) {
    if (per != Per::row) throw ArgumentError("softmax: a distributed matrix takes only Per::row; use logsumexp");
    return Expr<value_t<A>>(along_lines(op, term_of(std::forward<L>(part)), reduced_axes(per)));
  };
  return lift(local, std::forward<A>(a));
}

}  // namespace detail::split

/// The position counts the rows of all ranks.
template <detail::split::Split A>
Position argmin(A&& a) {
  return detail::split::position(detail::Reducer::argmin, detail::split::as_lazy(std::forward<A>(a)));
}
template <detail::split::Split A>
Position argmax(A&& a) {
  return detail::split::position(detail::Reducer::argmax, detail::split::as_lazy(std::forward<A>(a)));
}

/// The sum of conj(x) y.
template <detail::split::SplitOfRank<1> X, detail::split::SplitOfRank<1> Y>
auto dot(const X& x, const Y& y) {
  return sum(conj(x) * y);
}

template <detail::split::SplitArray X>
auto nrm2(const X& x) {
  return norm(x);
}

/// `per` must be `Per::row`.
template <detail::split::SplitOfRank<2> A>
  requires detail::Real<detail::value_t<A>>
auto softmax(A&& a, Per per) {
  return detail::split::along_rows(detail::LineOp::softmax, std::forward<A>(a), per);
}
template <detail::split::SplitOfRank<2> A>
  requires detail::Real<detail::value_t<A>>
auto log_softmax(A&& a, Per per) {
  return detail::split::along_rows(detail::LineOp::log_softmax, std::forward<A>(a), per);
}

}  // namespace gable
