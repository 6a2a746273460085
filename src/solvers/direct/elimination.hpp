#pragma once

#include <span>
#include <vector>

#include "ops/sparse/common.hpp"

// What the order of elimination makes of a symmetric pattern. All of it runs on the host, with indices of 32 bits.
namespace gable::detail::direct {

using IndexList = std::vector<std::int32_t>;

/// Lists of indices, one after another: a pattern's rows, or each vertex's neighbours.
struct Lists {
  IndexList offsets, items;

  std::int32_t count() const { return static_cast<std::int32_t>(offsets.size()) - 1; }
  std::span<const std::int32_t> operator[](std::int32_t i) const {
    return {items.data() + offsets[i], items.data() + offsets[i + 1]};
  }

  /// `visit(add)` calls `add(list, item)` for each item. It is called twice.
  template <class Visit>
  static Lists gathered(std::int32_t count, const Visit& visit) {
    Lists lists{IndexList(count + 2)};
    visit([&](std::int32_t list, std::int32_t /*item*/) { ++lists.offsets[list + 2]; });
    for (std::int32_t i = 2; i < count + 2; ++i) lists.offsets[i] += lists.offsets[i - 1];
    lists.items.resize(lists.offsets.back());
    visit([&](std::int32_t list, std::int32_t item) { lists.items[lists.offsets[list + 1]++] = item; });
    lists.offsets.pop_back();
    return lists;
  }
};

/// The most rows, and the most entries, that the orderings can count.
inline constexpr std::int64_t most_entries = std::int64_t{1} << 29;

/// Throws ArgumentError for a pattern with more than those.
Lists rows_on_host(const char* operation, const SparsePattern& a);
/// The graph of the entries below the diagonal, or with `both_triangles` of all that are off it.
Lists graph_of(const Lists& rows, bool both_triangles = false);
IndexList inverse_of(const IndexList& order);

/// The columns of L, in a postorder of their tree.
struct Elimination {
  IndexList order;    ///< the vertex of each
  IndexList parents;  ///< or -1
  IndexList counts;   ///< of each one's entries, with the diagonal
  double entries = 0, flops = 0;
  std::int32_t height = 0;
};

/// The fill is that of taking the vertices in `order`. A graph may repeat an edge.
Elimination eliminate(const Lists& graph, IndexList order);

// Orderings that keep the fill small.

/// By approximate minimum degree (Amestoy, Davis and Duff, 1996).
Elimination by_minimum_degree(const Lists& graph);
/// The same, or nested dissection (Karypis and Kumar, 1998) where that is worth its time.
Elimination by_best_order(const Lists& graph, const DirectTuning& tuned);
/// An order of a matrix's columns that suits any order of its rows (Davis, Gilbert, Larimore and Ng, 2004).
IndexList column_order(const Lists& columns);

}  // namespace gable::detail::direct
