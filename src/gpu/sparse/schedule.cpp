#include <gable/detail/tuning.hpp>

#include <algorithm>
#include <numeric>

#include "gpu/sparse/analysis.hpp"
#include "ops/ordering/steps.hpp"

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

/// Orders one window's runs into clusters of `size`, each grown breadth first from the first run that is left.
void cluster_runs(const unsigned short* neighbours, int runs, int size, std::vector<int>& order) {
  std::vector<char> taken(runs);
  const auto take = [&](int run) {
    if (run < runs && std::exchange(taken[run], 1) == 0) order.push_back(run);
  };
  for (int seed = 0; std::ssize(order) < runs;) {
    const std::size_t end = std::min<std::size_t>(runs, order.size() + size);
    for (std::size_t next = order.size(); order.size() < end; ++next) {
      while (next == order.size()) take(seed++);
      for (int i = 0; i < most_neighbours && order.size() < end; ++i)
        take(neighbours[order[next] * most_neighbours + i]);
    }
  }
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

const void* PatternAnalysis::run_order(const Call& outer) const {
  // Clusters stay within windows of rows, so that what they share with other clusters is still in L2.
  const std::int64_t window = tuned("sparse.window", 65536) / run_length;
  const auto cluster = static_cast<int>(tuned("sparse.cluster", 128) / run_length);
  const auto make = [&](const Call& call) {
    const std::int64_t runs = ceil_div(pattern_.rows, run_length);
    const std::size_t bytes = runs * most_neighbours * sizeof(short);
    const Buffer listed = call.scratch(bytes);
    const Buffer neighbours(bytes, Device::cpu());
    run(call, "list_neighbours", runs, {.result = listed.data(), .size = window});
    call.download(neighbours.data(), listed.data(), bytes);

    const Storage starts = new_list(pattern_.index_type(), runs, Device::cpu());
    parallel_ranges(runs, window, [&](std::int64_t first, std::int64_t last) {
      std::vector<int> order;
      cluster_runs(static_cast<const unsigned short*>(neighbours.data()) + first * most_neighbours,
                   static_cast<int>(last - first), cluster, order);
      for (std::int64_t i = first; i < last; ++i) indices_of(starts).set(i, (first + order[i - first]) * run_length);
    });
    Buffer order(starts.operand.bytes(), call.device());
    call.upload(order.data(), starts.operand.data, starts.operand.bytes());
    return order;
  };
  return run_order_.get(outer, {window, cluster}, make).data();
}

}  // namespace gable::detail::gpu
