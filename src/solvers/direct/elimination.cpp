#include "solvers/direct/elimination.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/fail.hpp"

namespace gable::detail::direct {
namespace {

/// Liu's method (1986): a row's earlier neighbours make it the parent of the roots above them.
IndexList elimination_tree(const Lists& graph, const IndexList& order) {
  const IndexList position = inverse_of(order);
  IndexList parents(order.size(), -1), shortcuts(order.size(), -1);
  for (std::int32_t row = 0; row < graph.count(); ++row) {
    for (const std::int32_t neighbour : graph[order[row]]) {
      for (std::int32_t at = position[neighbour]; at < row;) {
        const std::int32_t above = std::exchange(shortcuts[at], row);
        if (above < 0) parents[at] = row;
        at = above < 0 ? row : above;
      }
    }
  }
  return parents;
}

/// Renumbers the columns so that each subtree's come together, and gives the first of each.
IndexList put_in_postorder(Elimination& tree) {
  const auto n = static_cast<std::int32_t>(tree.order.size());
  IndexList sizes(n, 1), places(n), free_end(n);
  for (std::int32_t j = 0; j < n; ++j) {
    if (tree.parents[j] >= 0) sizes[tree.parents[j]] += sizes[j];
  }
  IndexList order(n), parents(n), firsts(n);
  for (std::int32_t j = n - 1, roots_end = n; j >= 0; --j) {
    const std::int32_t parent = tree.parents[j];
    std::int32_t& end = parent < 0 ? roots_end : free_end[parent];
    const std::int32_t place = places[j] = free_end[j] = end - 1;
    firsts[place] = end -= sizes[j];
    order[place] = tree.order[j];
    parents[place] = parent < 0 ? -1 : places[parent];
  }
  tree.order = std::move(order);
  tree.parents = std::move(parents);
  return firsts;
}

/// Gilbert, Ng and Peyton (1994). A row of L is a subtree, so it adds 1 at each of its leaves and takes 1 away where
/// two paths from them meet, and above its own column. A column's count is then the sum over its descendants.
IndexList column_counts(const Lists& graph, const Elimination& tree, const IndexList& firsts) {
  const std::int32_t n = graph.count();
  const IndexList position = inverse_of(tree.order);
  IndexList counts(n), last_seen(n, -1), finished_into(n);
  std::iota(finished_into.begin(), finished_into.end(), 0);
  const auto open_ancestor = [&](std::int32_t j) {
    while (finished_into[j] != j) j = finished_into[j] = finished_into[finished_into[j]];
    return j;
  };
  for (std::int32_t j = 0; j < n; ++j) {
    if (firsts[j] == j) ++counts[j];
    for (const std::int32_t neighbour : graph[tree.order[j]]) {
      const std::int32_t row = position[neighbour];
      if (row <= j) continue;
      const std::int32_t earlier = std::exchange(last_seen[row], j);
      if (earlier >= firsts[j]) continue;
      ++counts[j];
      if (earlier >= 0) --counts[open_ancestor(earlier)];
    }
    if (tree.parents[j] >= 0) --counts[finished_into[j] = tree.parents[j]];
  }
  for (std::int32_t j = 0; j < n; ++j) {
    if (tree.parents[j] >= 0) counts[tree.parents[j]] += counts[j];
  }
  return counts;
}

}  // namespace

Lists rows_on_host(const char* operation, const SparsePattern& a) {
  if (std::max(a.rows, a.entries()) > most_entries) {
    fail<ArgumentError>("{}: takes up to {} rows and entries, not {} rows with {} entries", operation, most_entries,
                        a.rows, a.entries());
  }
  const auto fetch = [](const Storage& list) {
    IndexList indices(list.operand.size());
    download(with_index_type({list.operand}, DType::int32).operand, indices.data());
    return indices;
  };
  return {fetch(a.offsets), fetch(a.columns)};
}

Lists graph_of(const Lists& rows, bool both_triangles) {
  return Lists::gathered(rows.count(), [&](const auto& add) {
    for (std::int32_t i = 0; i < rows.count(); ++i) {
      for (const std::int32_t j : rows[i]) {
        if (j < i || (both_triangles && j > i && !std::ranges::binary_search(rows[j], i))) add(i, j), add(j, i);
      }
    }
  });
}

IndexList inverse_of(const IndexList& order) {
  IndexList positions(order.size());
  for (std::int32_t i = 0; i < std::ssize(order); ++i) positions[order[i]] = i;
  return positions;
}

Elimination eliminate(const Lists& graph, IndexList order) {
  Elimination tree;
  tree.parents = elimination_tree(graph, order);
  tree.order = std::move(order);
  const IndexList firsts = put_in_postorder(tree);
  tree.counts = column_counts(graph, tree, firsts);
  IndexList depths(graph.count());
  for (std::int32_t j = graph.count() - 1; j >= 0; --j) {
    const double count = tree.counts[j];
    tree.entries += count;
    tree.flops += count * count;
    tree.height = std::max(tree.height, depths[j] = tree.parents[j] < 0 ? 1 : depths[tree.parents[j]] + 1);
  }
  return tree;
}

}  // namespace gable::detail::direct
