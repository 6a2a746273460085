// Gathers the columns of L into supernodes, and lays out their fronts.
#include "solvers/direct/supernodes.hpp"

#include <algorithm>

namespace gable::detail::direct {
namespace {

/// Columns that are factored together. The last of them, its top, stands for it.
struct Supernode {
  std::int32_t top, pivots = 1;
  std::int64_t zeros = 0;
};

/// A column takes in a child's supernode where that stores few more zeros (Ashcraft and Grimes, 1989).
std::vector<Supernode> amalgamate(const Elimination& tree, const DirectTuning& tuned) {
  const auto n = static_cast<std::int32_t>(tree.order.size());
  Lists children = Lists::gathered(n, [&](const auto& add) {
    for (std::int32_t j = 0; j < n; ++j) {
      if (tree.parents[j] >= 0) add(tree.parents[j], j);
    }
  });
  std::vector<Supernode> nodes(n);
  for (std::int32_t j = 0; j < n; ++j) {
    Supernode& node = nodes[j] = {j};
    const std::span own(children.items.data() + children.offsets[j], children[j].size());
    std::ranges::sort(own, {}, [&](std::int32_t child) { return std::pair(-tree.counts[child], child); });
    for (const std::int32_t index : own) {
      Supernode& child = nodes[index];
      const std::int64_t rest = tree.counts[j] - 1, child_rest = tree.counts[index] - 1;
      const std::int64_t added = child.pivots * (node.pivots + rest - child_rest);
      const std::int64_t pivots = node.pivots + child.pivots, zeros = node.zeros + child.zeros + added;
      // A child that stays must write its update, and its parent read it.
      const std::int64_t allowed = tuned.spare_zeros + pivots * (pivots / 2 + rest) / 32 + 2 * child_rest;
      if (added > 0 && zeros > allowed) continue;
      node.pivots += child.pivots;
      node.zeros = zeros;
      child.top = j;
    }
  }
  for (std::int32_t j = n - 1; j >= 0; --j) nodes[j].top = nodes[nodes[j].top].top;
  return nodes;
}

}  // namespace

Supernodes::Supernodes(const Elimination& tree, MultifrontalRoutines::Layout layout, const DirectTuning& tuned)
    : tile(layout.tile), order(tree.order.size()) {
  const auto n = static_cast<std::int32_t>(tree.order.size());
  const std::vector<Supernode> nodes = amalgamate(tree, tuned);
  const auto parent_of = [&](std::int32_t top) { return tree.parents[top] < 0 ? -1 : nodes[tree.parents[top]].top; };
  const auto order_of = [&](std::int32_t top) { return nodes[top].pivots + tree.counts[top] - 1; };

  IndexList tops, depths(n), firsts(n);
  for (std::int32_t j = n - 1, end = n; j >= 0; --j) {
    const std::int32_t top = nodes[j].top;
    if (top == j) {
      tops.push_back(j);
      depths[j] = parent_of(j) < 0 ? 0 : depths[parent_of(j)] + 1;
      firsts[j] = std::exchange(end, end - nodes[j].pivots);
    }
    order[--firsts[top]] = tree.order[j];
  }
  std::ranges::sort(tops, {}, [&](std::int32_t top) { return std::tuple(-depths[top], -order_of(top), top); });

  // A level's updates are read by the next alone, so the levels take turns in two spaces.
  std::int64_t spaces[2] = {}, used = 0;
  IndexList index_of(n);
  for (std::int32_t f = 0; f < std::ssize(tops); ++f) {
    const std::int32_t top = tops[f], pivots = nodes[top].pivots;
    const std::int64_t rest = tree.counts[top] - 1, side = ceil_div(pivots + rest, tile);
    index_of[top] = f;
    fronts.push_back({factor_size, used, rests, firsts[top], pivots, order_of(top), static_cast<std::int32_t>(strips)});
    factor_size += (pivots + rest) * pivots;
    used += layout.packs_updates ? rest * (rest + 1) / 2 : rest * rest;
    rests += rest;
    strips += side;
    tiles += side * (side + 1) / 2;
    if (f + 1 < std::ssize(tops) && depths[tops[f + 1]] == depths[top]) continue;
    level_ends.push_back(f + 1);
    spaces[depths[top] % 2] = std::max(spaces[depths[top] % 2], std::exchange(used, 0));
  }
  for (const std::int32_t top : tops) fronts[index_of[top]].update += depths[top] % 2 * spaces[0];
  update_size = spaces[0] + spaces[1];
  children = Lists::gathered(static_cast<std::int32_t>(tops.size()), [&](const auto& add) {
    for (const std::int32_t top : tops) {
      if (parent_of(top) >= 0) add(index_of[parent_of(top)], index_of[top]);
    }
  });
}

double Supernodes::bytes(std::size_t element_size, std::int64_t entries) const {
  const auto times = [](std::int64_t count, std::size_t size) {
    return static_cast<double>(count) * static_cast<double>(size);
  };
  return times(factor_size + update_size + std::ssize(order), element_size) + times(entries, sizeof(FrontalEntry)) +
         times(std::ssize(fronts), sizeof(FrontalMatrix)) + times(2 * rests + std::ssize(order), sizeof(std::int32_t)) +
         times(tiles + strips, sizeof(FrontalTile)) + times(2 * tiles, sizeof(Contribution));
}

}  // namespace gable::detail::direct
