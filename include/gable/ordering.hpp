#pragma once

#include <gable/indexing.hpp>

#include <optional>

// Order and selection, for masks, integers and real numbers. Sorts are stable: ties go to the lower index. Both zeros
// tie, and a NaN of either sign counts as the largest value. An operand is an array, or an expression of a vector or,
// with a `Per`, of a matrix. Only `nearest` waits.
namespace gable {

enum class Order : std::uint8_t { ascending, descending };

/// What `top_k` and `bottom_k` give, with the best first: `auto [values, indices] = top_k(x, 10)`.
template <class T, int Rank>
struct Selected {
  detail::OwnerOf<T, Rank> values;
  detail::OwnerOf<std::int64_t, Rank> indices;
};

/// What `nearest` gives: for each query a row, with the nearest first.
template <class T>
struct Neighbours {
  Matrix<T> distances;
  Matrix<std::int64_t> rows;
};

namespace detail {

struct OrderRequest {
  const char* operation;
  Per per;
  Order order;
  std::optional<std::int64_t> keep;  ///< by default all
  bool wants_values, wants_indices;
};

struct ValuesAndIndices {
  Storage values, indices;
};

GABLE_API ValuesAndIndices order_lines(const Operand& a, const OrderRequest& request);
GABLE_API ValuesAndIndices nearest(const Operand& queries, const Operand& points, std::int64_t k);

/// The rank of an array, or else `Otherwise`.
template <class A, int Otherwise>
constexpr int rank_or = Otherwise;
template <Stored A, int Otherwise>
constexpr int rank_or<A, Otherwise> = A::rank;

template <int Rank, class A>
Selected<value_t<A>, Rank> ordered(const A& a, const OrderRequest& request) {
  require_ordered<A>();
  auto [values, indices] = order_lines(operand_of(in_memory<Rank>(a)), request);
  Selected<value_t<A>, Rank> found;
  if (request.wants_values) found.values = OwnerOf<value_t<A>, Rank>(std::move(values));
  if (request.wants_indices) found.indices = OwnerOf<std::int64_t, Rank>(std::move(indices));
  return found;
}

}  // namespace detail

/// A vector, or each row or column, sorted, as a new array.
template <detail::Shaped X>
auto sort(const X& x, Order order = Order::ascending) {
  return detail::ordered<1>(x, {"sort", Per::row, order, {}, true, false}).values;
}
template <detail::Shaped A>
auto sort(const A& a, Per per, Order order = Order::ascending) {
  return detail::ordered<detail::rank_or<A, 2>>(a, {"sort", per, order, {}, true, false}).values;
}

/// Where in its line each element of `sort` was.
template <detail::Shaped X>
auto argsort(const X& x, Order order = Order::ascending) {
  return detail::ordered<1>(x, {"argsort", Per::row, order, {}, false, true}).indices;
}
template <detail::Shaped A>
auto argsort(const A& a, Per per, Order order = Order::ascending) {
  return detail::ordered<detail::rank_or<A, 2>>(a, {"argsort", per, order, {}, false, true}).indices;
}

/// The `k` largest of a vector, or of each row or column. Throws ArgumentError if there are fewer.
template <detail::Shaped X>
auto top_k(const X& x, std::int64_t k) {
  return detail::ordered<1>(x, {"top_k", Per::row, Order::descending, k, true, true});
}
template <detail::Shaped A>
auto top_k(const A& a, std::int64_t k, Per per) {
  return detail::ordered<detail::rank_or<A, 2>>(a, {"top_k", per, Order::descending, k, true, true});
}

/// The `k` smallest, likewise.
template <detail::Shaped X>
auto bottom_k(const X& x, std::int64_t k) {
  return detail::ordered<1>(x, {"bottom_k", Per::row, Order::ascending, k, true, true});
}
template <detail::Shaped A>
auto bottom_k(const A& a, std::int64_t k, Per per) {
  return detail::ordered<detail::rank_or<A, 2>>(a, {"bottom_k", per, Order::ascending, k, true, true});
}

/// For each row of `queries`, the `k` rows of `points` that are nearest, for a k up to 1024. The order is that of the
/// Euclidean distances from differences in double precision. It needs no room for all the distances.
template <detail::MatrixLike Q, detail::MatrixLike P>
auto nearest(const Q& queries, const P& points, std::int64_t k = 1) {
  detail::require_field<Q, P>();
  using Real = detail::RealOf<detail::value_t<Q>>;
  auto [distances, rows] = detail::nearest(operand_of(queries), operand_of(points), k);
  return Neighbours<Real>{Matrix<Real>(std::move(distances)), Matrix<std::int64_t>(std::move(rows))};
}

}  // namespace gable
