#pragma once

#include <gable/distributed/array.hpp>
#include <gable/functions.hpp>

// Gable's operators and element-wise functions for distributed operands, which must be split the same way. Any other
// operand is this rank's own, and broadcasts over its rows.
namespace gable {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GABLE_DISTRIBUTES(function)                                                                               \
  template <class... X>                                                                                           \
    requires detail::split::SplitOperands<X...>                                                                   \
  auto function(X&&... x) {                                                                                       \
    return detail::split::lift([]<class... L>(L&&... part) { return gable::function(std::forward<L>(part)...); }, \
                               std::forward<X>(x)...);                                                            \
  }
#define GABLE_DISTRIBUTES_UNARY(symbol)                                                                             \
  template <detail::split::Split A>                                                                                 \
  auto operator symbol(A&& a) {                                                                                     \
    return detail::split::lift([]<class L>(L&& part) { return symbol std::forward<L>(part); }, std::forward<A>(a)); \
  }
#define GABLE_DISTRIBUTES_BINARY(symbol)                                       \
  template <class A, class B>                                                  \
    requires detail::split::SplitOperands<A, B>                                \
  auto operator symbol(A&& a, B&& b) {                                         \
    const auto local = []<class L, class R>(L&& left, R&& right) {             \
      return std::forward<L>(left) symbol std::forward<R>(right);              \
    };                                                                         \
    return detail::split::lift(local, std::forward<A>(a), std::forward<B>(b)); \
  }
#define GABLE_DISTRIBUTES_UPDATE(symbol)             \
  template <detail::split::WritableSplit A, class B> \
    requires detail::split::SplitOperands<A, B>      \
  A&& operator symbol##=(A && a, B && b) {           \
    a = a symbol std::forward<B>(b);                 \
    return std::forward<A>(a);                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

GABLE_DISTRIBUTES_UNARY(-)
GABLE_DISTRIBUTES_UNARY(!)
GABLE_DISTRIBUTES_UNARY(~)
GABLE_DISTRIBUTES_BINARY(+)
GABLE_DISTRIBUTES_BINARY(-)
GABLE_DISTRIBUTES_BINARY(*)
GABLE_DISTRIBUTES_BINARY(/)
GABLE_DISTRIBUTES_BINARY(%)
GABLE_DISTRIBUTES_BINARY(<)
GABLE_DISTRIBUTES_BINARY(<=)
GABLE_DISTRIBUTES_BINARY(>)
GABLE_DISTRIBUTES_BINARY(>=)
GABLE_DISTRIBUTES_BINARY(==)
GABLE_DISTRIBUTES_BINARY(!=)
GABLE_DISTRIBUTES_BINARY(&&)
GABLE_DISTRIBUTES_BINARY(||)
GABLE_DISTRIBUTES_BINARY(&)
GABLE_DISTRIBUTES_BINARY(|)
GABLE_DISTRIBUTES_BINARY(^)
GABLE_DISTRIBUTES_UPDATE(+)
GABLE_DISTRIBUTES_UPDATE(-)
GABLE_DISTRIBUTES_UPDATE(*)
GABLE_DISTRIBUTES_UPDATE(/)
GABLE_DISTRIBUTES_UPDATE(%)
GABLE_DISTRIBUTES_UPDATE(&)
GABLE_DISTRIBUTES_UPDATE(|)
GABLE_DISTRIBUTES_UPDATE(^)
GABLE_DISTRIBUTES(where)
GABLE_DISTRIBUTES(minimum)
GABLE_DISTRIBUTES(maximum)
GABLE_DISTRIBUTES(clamp)
GABLE_DISTRIBUTES(pow)
GABLE_DISTRIBUTES(square)
GABLE_DISTRIBUTES(abs)
GABLE_DISTRIBUTES(sign)
GABLE_DISTRIBUTES(relu)
GABLE_DISTRIBUTES(conj)
GABLE_DISTRIBUTES(real)
GABLE_DISTRIBUTES(imag)
GABLE_DISTRIBUTES(arg)
GABLE_DISTRIBUTES(floor)
GABLE_DISTRIBUTES(ceil)
GABLE_DISTRIBUTES(round)
GABLE_DISTRIBUTES(sqrt)
GABLE_DISTRIBUTES(rsqrt)
GABLE_DISTRIBUTES(exp)
GABLE_DISTRIBUTES(expm1)
GABLE_DISTRIBUTES(log)
GABLE_DISTRIBUTES(log1p)
GABLE_DISTRIBUTES(sin)
GABLE_DISTRIBUTES(cos)
GABLE_DISTRIBUTES(tanh)
GABLE_DISTRIBUTES(erf)
GABLE_DISTRIBUTES(sigmoid)
GABLE_DISTRIBUTES(softplus)
GABLE_DISTRIBUTES(isnan)
GABLE_DISTRIBUTES(isinf)

#undef GABLE_DISTRIBUTES
#undef GABLE_DISTRIBUTES_UNARY
#undef GABLE_DISTRIBUTES_BINARY
#undef GABLE_DISTRIBUTES_UPDATE

template <class T, detail::split::Split A>
auto cast(A&& a) {
  return detail::split::lift([]<class L>(L&& part) { return cast<T>(std::forward<L>(part)); }, std::forward<A>(a));
}

/// Over the shape of `like`, each element's row among those of all ranks. For a vector, its position.
template <detail::Computable T = std::int64_t, detail::split::Split A>
auto row_index(const A& like) {
  const auto local = [first = like.partition().first()](const auto& part) {
    return cast<T>((A::rank == 1 ? col_index(part) : row_index(part)) + first);
  };
  return detail::split::lift(local, like);
}
template <detail::Computable T = std::int64_t, detail::split::SplitOfRank<2> A>
auto col_index(const A& like) {
  return detail::split::lift([](const auto& part) { return col_index<T>(part); }, like);
}

}  // namespace gable
