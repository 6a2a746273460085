#include <algorithm>
#include <numeric>

#include "families/steps.hpp"
#include "gpu/sparse/analysis.hpp"

// The parts of the analysis that divide and order the work. They are made on the host, from the offsets.
namespace gable::detail::gpu {
namespace {

template <class T>
Buffer uploaded(const Call& call, const std::vector<T>& list) {
  if (list.empty()) return {};
  Buffer buffer(list.size() * sizeof(T), call.device());
  call.upload(buffer.data(), list.data(), list.size() * sizeof(T));
  return buffer;
}

/// Makes a PieceList on the host.
class PieceMaker {
 public:
  PieceMaker(const Call& call, const SparsePattern& pattern)
      : call_(call),
        rows_(pattern.rows),
        offsets_(allocate_copy(pattern.offsets.operand, Device::cpu())),
        offset_(indices_of(offsets_)) {}

  std::int64_t entries(std::int64_t first_row, std::int64_t last_row) const {
    return offset_[last_row] - offset_[first_row];
  }

  Piece whole(std::int64_t first_row, std::int64_t last_row) const {
    return {offset_[first_row], static_cast<std::uint64_t>(entries(first_row, last_row)), first_row,
            static_cast<std::uint64_t>(last_row - first_row)};
  }

  /// Adds the parts of a row that is longer than `capacity`.
  void cut(std::int64_t row, std::int64_t capacity, std::vector<Piece>& pieces) {
    const std::int64_t end = offset_[row + 1];
    const std::int64_t parts = ceil_div(end - offset_[row], capacity);
    capacity = ceil_div(end - offset_[row], parts);
    long_rows_.push_back({row, parts_, parts});
    for (std::int64_t first = offset_[row]; first < end; first += capacity) {
      pieces.push_back({first, static_cast<std::uint64_t>(std::min(capacity, end - first)), rows_ + parts_++, 0});
    }
  }

  PieceList finish(const std::vector<Piece>& pieces) {
    const auto few =
        std::ranges::stable_partition(long_rows_, [](const LongRow& row) { return row.parts > few_parts; });
    return {uploaded(call_, pieces),          std::ssize(pieces),
            uploaded(call_, long_rows_),      std::ssize(long_rows_),
            few.begin() - long_rows_.begin(), parts_};
  }

 private:
  const Call& call_;
  std::int64_t rows_;
  Storage offsets_;
  steps::Indices offset_;
  std::vector<LongRow> long_rows_;
  std::int64_t parts_ = 0;
};

/// Appends `pieces` to `sorted` by `key(i)`, which is below `keys`, and otherwise in order.
template <class Key>
void append_sorted(const std::vector<Piece>& pieces, std::size_t keys, const Key& key, std::vector<Piece>& sorted) {
  std::vector<std::size_t> places(keys);
  for (std::size_t i = 0; i < pieces.size(); ++i) ++places[key(i)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), sorted.size());
  sorted.resize(sorted.size() + pieces.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) sorted[places[key(i)]++] = pieces[i];
}

void append_longest_first(const std::vector<Piece>& pieces, std::int64_t longest, std::vector<Piece>& sorted) {
  append_sorted(pieces, longest + 1, [&](std::size_t i) { return longest - pieces[i].count; }, sorted);
}

/// Runs in the order of clusters of `size`, each grown breadth first from the first run that is left.
std::vector<int> clustered(const std::vector<int>& runs, const int* neighbours, std::int64_t all_runs,
                           std::size_t size) {
  std::vector<bool> left(all_runs);
  for (const int run : runs) left[run] = true;
  std::vector<int> order;
  order.reserve(runs.size());
  const auto take = [&](int run) {
    if (run < 0 || !left[run]) return;
    left[run] = false;
    order.push_back(run);
  };
  for (auto seed = runs.begin(); order.size() < runs.size();) {
    const std::size_t end = std::min(runs.size(), order.size() + size);
    for (std::size_t next = order.size(); order.size() < end; ++next) {
      while (next == order.size()) take(*seed++);
      for (int i = 0; i < most_neighbours && order.size() < end; ++i)
        take(neighbours[std::int64_t{order[next]} * most_neighbours + i]);
    }
  }
  return order;
}

}  // namespace

const PieceList& PatternAnalysis::bundles(const Call& outer, std::int64_t capacity) const {
  return bundles_.get(outer, {capacity, 0}, [&](const Call& call) {
    PieceMaker maker(call, pattern_);
    std::vector<Piece> pieces;
    for (std::int64_t first = 0, last = 1; first < pattern_.rows; first = last++) {
      if (maker.entries(first, last) > capacity) {
        maker.cut(first, capacity, pieces);
        continue;
      }
      const std::int64_t limit = std::min(pattern_.rows, first + capacity);
      while (last < limit && maker.entries(first, last + 1) <= capacity) ++last;
      pieces.push_back(maker.whole(first, last));
    }
    return maker.finish(pieces);
  });
}

const PieceList& PatternAnalysis::pieces(const Call& outer, std::int64_t longest, std::int64_t part) const {
  return pieces_.get(outer, {longest, part}, [&](const Call& call) {
    // Short rows share their sectors of A with their neighbours, so they are sorted only among those.
    const std::int64_t short_row = std::min<std::int64_t>(longest, 32);
    constexpr std::int64_t neighbourhood = 256;
    PieceMaker maker(call, pattern_);
    std::vector<Piece> parts, batch, pieces;
    for (std::int64_t row = 0; row < pattern_.rows; ++row) {
      const std::int64_t length = maker.entries(row, row + 1);
      if (length > longest) {
        maker.cut(row, part, parts);
      } else if (length > short_row) {
        batch.push_back(maker.whole(row, row + 1));
      }
    }
    pieces.reserve(pattern_.rows + parts.size());

    if (!parts.empty()) {
      std::vector<unsigned char> places(parts.size());
      const Buffer listed = uploaded(call, parts);
      const Buffer located = call.scratch(places.size());
      run(call, "locate_pieces", std::ssize(parts),
          {.result = located.data(), .size = std::ssize(parts), .pieces = static_cast<const Piece*>(listed.data())});
      call.download(places.data(), located.data(), places.size());
      // From the last columns to the first, which are often the most used, and so are left in L2 for the other rows.
      append_sorted(parts, 256, [&](std::size_t i) { return 255 - places[i]; }, pieces);
    }
    append_longest_first(batch, longest, pieces);
    for (std::int64_t first = 0; first < pattern_.rows; first += neighbourhood) {
      batch.clear();
      for (std::int64_t row = first; row < std::min(pattern_.rows, first + neighbourhood); ++row) {
        if (maker.entries(row, row + 1) <= short_row) batch.push_back(maker.whole(row, row + 1));
      }
      append_longest_first(batch, short_row, pieces);
    }
    return maker.finish(pieces);
  });
}

const int* PatternAnalysis::run_order(const Call& outer) const {
  const std::int64_t strip_rows = outer.tuning().sparse.strip;
  const std::int64_t cluster = outer.tuning().sparse.cluster / run_length;
  const auto make = [&](const Call& call) {
    const std::int64_t runs = ceil_div(pattern_.rows, run_length);
    const std::size_t bytes = runs * most_neighbours * sizeof(int);
    const Buffer listed = call.scratch(bytes);
    const Buffer neighbours(bytes, Device::cpu());
    run(call, "list_neighbours", runs, {.result = listed.data()});
    call.download(neighbours.data(), listed.data(), bytes);

    // Rows a bandwidth apart share rows of B, which would leave L2 in between. So the rows go in strips: the same
    // stretch of each bandwidth's worth of them. Within a strip they go in clusters, which share B's rows in L1.
    const auto band = std::max<std::int64_t>(1, static_cast<std::int64_t>(survey_.bandwidth));
    const std::int64_t count = std::min<std::int64_t>(ceil_div(band, strip_rows), 256);
    const std::int64_t stretch = ceil_div(band, count);
    std::vector<std::vector<int>> strips(count);
    for (std::int64_t i = 0; i < runs; ++i) strips[i * run_length % band / stretch].push_back(static_cast<int>(i));
    parallel_for(count, [&](std::int64_t i) {
      strips[i] = clustered(strips[i], static_cast<const int*>(neighbours.data()), runs, cluster);
    });

    // What each strip has beyond whole clusters goes last, so that blocks keep in step with clusters.
    std::vector<int> order, rest;
    for (const std::vector<int>& strip : strips) {
      const auto whole_end = strip.end() - std::ssize(strip) % cluster;
      order.insert(order.end(), strip.begin(), whole_end);
      rest.insert(rest.end(), whole_end, strip.end());
    }
    order.insert(order.end(), rest.begin(), rest.end());
    return uploaded(call, order);
  };
  return static_cast<const int*>(run_order_.get(outer, {strip_rows, cluster}, make).data());
}

}  // namespace gable::detail::gpu
