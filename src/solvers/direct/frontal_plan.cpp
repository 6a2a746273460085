// Lists the rows of each front, and what is added into each of its tiles.
#include <algorithm>

#include "solvers/direct/supernodes.hpp"

namespace gable::detail::direct {
namespace {

template <class T>
Storage uploaded(const std::vector<T>& list, Device device) {
  return allocate_from(describe<T>(1, 1, 1, std::ssize(list)), device, list.data(), list.size());
}

class Planner {
 public:
  Planner(const Supernodes& supernodes, const Lists& rows)
      : nodes_(supernodes),
        rests_(supernodes.rests),
        places_(supernodes.rests),
        seen_by_(rows.count(), -1),
        local_(rows.count()) {
    sort_entries(rows);
  }

  FrontalPlan run(Device device) && {
    std::vector<std::pair<std::int64_t, std::int64_t>> ends{{0, 0}};
    std::vector<FrontalTile> diagonal;
    std::int32_t f = 0;
    for (const std::int32_t end : nodes_.level_ends) {
      for (; f < end; ++f) list_rows(f), list_tiles(f);
      const std::span level = std::span(tiles_).subspan(ends.back().first);
      std::ranges::stable_sort(level, {}, [](const FrontalTile& t) { return std::pair(t.col, t.row != t.col); });
      std::ranges::copy_if(level, std::back_inserter(diagonal), [](const FrontalTile& t) { return t.row == t.col; });
      ends.emplace_back(tiles_.size(), diagonal.size());
    }
    FrontalPlan plan{std::ssize(nodes_.order),
                     nodes_.factor_size,
                     nodes_.update_size,
                     nodes_.strips,
                     uploaded(nodes_.order, device),
                     uploaded(nodes_.fronts, device),
                     uploaded(entries_, device),
                     uploaded(contributions_, device),
                     uploaded(rests_, device),
                     uploaded(places_, device),
                     uploaded(tiles_, device),
                     uploaded(diagonal, device)};
    for (std::size_t i = 1; i < ends.size(); ++i) {
      const auto part = [](const Storage& list, std::int64_t first, std::int64_t end) {
        return slice("cholesky", list.operand, col_axis, first, end - first);
      };
      plan.levels.push_back({part(plan.tiles, ends[i - 1].first, ends[i].first),
                             part(plan.diagonal_tiles, ends[i - 1].second, ends[i].second)});
    }
    return plan;
  }

 private:
  /// By front. Their rows and columns are still those of L.
  void sort_entries(const Lists& rows) {
    const IndexList position = inverse_of(nodes_.order);
    IndexList front_of(rows.count());
    for (std::int32_t f = 0; f < std::ssize(nodes_.fronts); ++f)
      std::fill_n(front_of.begin() + nodes_.fronts[f].first_pivot, nodes_.fronts[f].pivots, f);
    const auto for_each_lower = [&](const auto& take) {
      for (std::int32_t i = 0; i < rows.count(); ++i) {
        for (std::int32_t k = rows.offsets[i]; k < rows.offsets[i + 1] && rows.items[k] <= i; ++k) {
          const std::int32_t row = position[i], col = position[rows.items[k]];
          take(front_of[std::min(row, col)], row >= col ? FrontalEntry{k, row, col} : FrontalEntry{~k, col, row});
        }
      }
    };
    entry_starts_.resize(nodes_.fronts.size() + 2);
    for_each_lower([&](std::int32_t f, FrontalEntry /*entry*/) { ++entry_starts_[f + 2]; });
    for (std::size_t f = 2; f < entry_starts_.size(); ++f) entry_starts_[f] += entry_starts_[f - 1];
    entries_.resize(entry_starts_.back());
    for_each_lower([&](std::int32_t f, FrontalEntry entry) { entries_[entry_starts_[f + 1]++] = entry; });
  }

  std::span<FrontalEntry> entries_of(std::int32_t f) {
    return {entries_.data() + entry_starts_[f], entries_.data() + entry_starts_[f + 1]};
  }
  std::span<std::int32_t> part_of(IndexList& list, std::int32_t f) const {
    const FrontalMatrix& front = nodes_.fronts[f];
    return {list.data() + front.first_rest, static_cast<std::size_t>(front.order - front.pivots)};
  }

  /// A front has the rows of its entries and of its children's updates.
  void list_rows(std::int32_t f) {
    const FrontalMatrix& front = nodes_.fronts[f];
    const std::span rest = part_of(rests_, f);
    for (std::int32_t i = 0; i < front.pivots; ++i)
      seen_by_[front.first_pivot + i] = f, local_[front.first_pivot + i] = i;
    std::size_t count = 0;
    const auto see = [&](std::int32_t row) {
      if (std::exchange(seen_by_[row], f) != f) rest[count++] = row;
    };
    for (const std::int32_t child : nodes_.children[f]) std::ranges::for_each(part_of(rests_, child), see);
    for (const FrontalEntry& entry : entries_of(f)) see(entry.row);
    std::ranges::sort(rest);

    for (std::int32_t i = 0; i < std::ssize(rest); ++i) local_[rest[i]] = front.pivots + i;
    for (FrontalEntry& entry : entries_of(f)) entry.row = local_[entry.row], entry.col = local_[entry.col];
    for (const std::int32_t child : nodes_.children[f])
      std::ranges::transform(part_of(rests_, child), part_of(places_, child).begin(),
                             [&](std::int32_t row) { return local_[row]; });
  }

  void list_contributions(std::int32_t child) {
    const FrontalMatrix& front = nodes_.fronts[child];
    const std::span places = part_of(places_, child);
    const auto order = static_cast<std::int32_t>(places.size());
    cuts_.clear();
    for (std::int32_t i = 0; i < order; ++i) {
      if (i == 0 || places[i] / nodes_.tile != places[i - 1] / nodes_.tile) cuts_.push_back(i);
    }
    cuts_.push_back(order);
    for (std::size_t j = 1; j < cuts_.size(); ++j) {
      for (std::size_t i = j; i < cuts_.size(); ++i) {
        contributions_.push_back({front.update, front.first_rest, order, cuts_[i - 1], cuts_[i] - cuts_[i - 1],
                                  cuts_[j - 1], cuts_[j] - cuts_[j - 1]});
      }
    }
  }

  void list_tiles(std::int32_t f) {
    const std::int32_t tile = nodes_.tile, side = (nodes_.fronts[f].order - 1) / tile + 1;
    std::int64_t entry = entry_starts_[f], contribution = std::ssize(contributions_);
    for (const std::int32_t child : nodes_.children[f]) list_contributions(child);
    const auto tile_of_entry = [&](const FrontalEntry& e) { return std::pair(e.col / tile, e.row / tile); };
    const auto tile_of_part = [&](const Contribution& c) {
      return std::pair(places_[c.first_rest + c.col] / tile, places_[c.first_rest + c.row] / tile);
    };
    if (side > 1) {
      std::ranges::sort(entries_of(f), {}, tile_of_entry);
      std::ranges::stable_sort(std::span(contributions_).subspan(contribution), {}, tile_of_part);
    }
    for (std::int32_t col = 0; col < side; ++col) {
      for (std::int32_t row = col; row < side; ++row) {
        FrontalTile& made = tiles_.emplace_back(FrontalTile{entry, contribution, 0, 0, f, row, col});
        const std::pair here(col, row);
        for (; entry < entry_starts_[f + 1] && tile_of_entry(entries_[entry]) == here; ++entry) ++made.entries;
        for (; contribution < std::ssize(contributions_) && tile_of_part(contributions_[contribution]) == here;
             ++contribution)
          ++made.contributions;
      }
    }
  }

  const Supernodes& nodes_;
  IndexList rests_, places_, entry_starts_;
  std::vector<FrontalEntry> entries_;
  std::vector<Contribution> contributions_;
  std::vector<FrontalTile> tiles_;
  IndexList seen_by_, local_, cuts_;
};

}  // namespace

FrontalPlan plan_fronts(const Supernodes& supernodes, const Lists& rows, Device device) {
  return Planner(supernodes, rows).run(device);
}

}  // namespace gable::detail::direct
