#include "gpu/sparse/analysis.hpp"

#include <gable/detail/tuning.hpp>

#include <algorithm>
#include <numeric>

#include "ops/ordering/steps.hpp"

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
    long_rows_.push_back({row, parts_, ceil_div(end - offset_[row], capacity)});
    for (std::int64_t first = offset_[row]; first < end; first += capacity) {
      pieces.push_back({first, static_cast<std::uint64_t>(std::min(capacity, end - first)), rows_ + parts_++, 0});
    }
  }

  PieceList finish(const std::vector<Piece>& pieces) const {
    return {uploaded(call_, pieces), std::ssize(pieces), uploaded(call_, long_rows_), std::ssize(long_rows_), parts_};
  }

 private:
  const Call& call_;
  std::int64_t rows_;
  Storage offsets_;
  steps::Indices offset_;
  std::vector<LongRow> long_rows_;
  std::int64_t parts_ = 0;
};

/// Appends `pieces`, of at most `Longest` entries each, to `sorted`: the longest first, and otherwise in order.
template <int Longest>
void append_by_length(const std::vector<Piece>& pieces, std::vector<Piece>& sorted) {
  std::array<std::size_t, Longest + 1> places{};
  for (const Piece& piece : pieces) ++places[Longest - piece.count];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), sorted.size());
  sorted.resize(sorted.size() + pieces.size());
  for (const Piece& piece : pieces) sorted[places[Longest - piece.count]++] = piece;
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

int GradedColumns::grade_that_fits(std::int64_t room) const {
  int grade = grades;
  while (grade > 0 && (room -= columns_of_grade[grade - 1]) >= 0) --grade;
  return grade;
}

const PatternAnalysis& PatternAnalysis::of(const Call& outer, const SparsePattern& pattern) {
  const auto make = [&](const Call& call) {
    return std::unique_ptr<SparseAnalysis>(new PatternAnalysis(call, pattern));
  };
  return static_cast<const PatternAnalysis&>(*pattern.analysis.get(outer, make));
}

PatternAnalysis::PatternAnalysis(const Call& call, const SparsePattern& pattern) : pattern_(pattern) {
  const Buffer found = call.scratch(sizeof survey_);
  call.zero(found.data(), sizeof survey_);
  run(call, "survey_rows", pattern.rows, found.data());
  call.download(&survey_, found.data(), sizeof survey_);
}

void PatternAnalysis::run(const Call& call, const char* entry, std::int64_t count, void* result, unsigned* occurrences,
                          std::int64_t window) const {
  const Kernel kernel(call, "sparse/analysis.cu", entry, {{"Index", pattern_.index_type()}});
  kernel.launch(
      {std::min(ceil_div(count, analysis_threads), kernel.resident_blocks(analysis_threads)), analysis_threads},
      AnalysisArguments{pattern_.offsets.operand.data, pattern_.columns.operand.data, pattern_.rows, pattern_.cols,
                        pattern_.entries(), result, occurrences, window});
}

bool PatternAnalysis::is_even() const {
  return longest_row() <= std::min<std::int64_t>(longest_piece, 2 * pattern_.entries() / pattern_.rows + 8);
}

const void* PatternAnalysis::relative_codes(const Call& outer) const {
  if (!is_even() || survey_.bandwidth > INT16_MAX) return nullptr;
  const auto make = [&](const Call& call) {
    Buffer codes(pattern_.entries() * sizeof(short), call.device());
    run(call, "code_relative", pattern_.entries(), codes.data());
    return codes;
  };
  return relative_.get(outer, make).data();
}

const GradedColumns* PatternAnalysis::graded_codes(const Call& outer) const {
  if (pattern_.index_type() != DType::int32 || pattern_.cols > 1 << grade_shift) return nullptr;
  return &graded_.get(outer, [&](const Call& call) {
    const std::size_t bytes = (pattern_.cols + grades) * sizeof(unsigned);
    const Buffer counts = call.scratch(bytes);
    call.zero(counts.data(), bytes);
    auto* const occurrences = static_cast<unsigned*>(counts.data()) + grades;
    GradedColumns graded{Buffer(pattern_.entries() * sizeof(int), call.device())};
    run(call, "count_occurrences", pattern_.entries(), nullptr, occurrences);
    run(call, "count_grades", pattern_.cols, counts.data(), occurrences);
    run(call, "code_graded", pattern_.entries(), graded.codes.data(), occurrences);
    call.download(graded.columns_of_grade.data(), counts.data(), sizeof graded.columns_of_grade);
    return graded;
  });
}

const PieceList& PatternAnalysis::bundles(const Call& outer, int capacity) const {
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

const PieceList& PatternAnalysis::pieces(const Call& outer) const {
  return pieces_.get(outer, [&](const Call& call) {
    // Short rows share their sectors of A with their neighbours, so they are sorted only among those.
    constexpr int short_row = 32;
    constexpr std::int64_t neighbourhood = 256;
    PieceMaker maker(call, pattern_);
    std::vector<Piece> batch;
    for (std::int64_t row = 0; row < pattern_.rows; ++row) {
      const std::int64_t length = maker.entries(row, row + 1);
      if (length > longest_piece) {
        maker.cut(row, longest_piece, batch);
      } else if (length > short_row) {
        batch.push_back(maker.whole(row, row + 1));
      }
    }
    std::vector<Piece> pieces;
    pieces.reserve(pattern_.rows + batch.size());
    append_by_length<longest_piece>(batch, pieces);
    for (std::int64_t first = 0; first < pattern_.rows; first += neighbourhood) {
      batch.clear();
      for (std::int64_t row = first; row < std::min(pattern_.rows, first + neighbourhood); ++row) {
        if (maker.entries(row, row + 1) <= short_row) batch.push_back(maker.whole(row, row + 1));
      }
      append_by_length<short_row>(batch, pieces);
    }
    return maker.finish(pieces);
  });
}

const void* PatternAnalysis::run_order(const Call& outer) const {
  // Clusters stay within windows of rows, so that what they share with other clusters is still in L2.
  const std::int64_t window = tuned("sparse.window", 32768) / run_length;
  const auto cluster = static_cast<int>(tuned("sparse.cluster", 128) / run_length);
  const auto make = [&](const Call& call) {
    const std::int64_t runs = ceil_div(pattern_.rows, run_length);
    const std::size_t bytes = runs * most_neighbours * sizeof(short);
    const Buffer listed = call.scratch(bytes);
    const Buffer neighbours(bytes, Device::cpu());
    run(call, "list_neighbours", runs, listed.data(), nullptr, window);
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
