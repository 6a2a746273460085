#pragma once

#include <array>
#include <map>

#include "families/sparse_pattern.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/sparse/arguments.hpp"

namespace gable::detail::gpu {

/// Launches a kernel that loops over its grid, with up to a thread for each of `count` things.
template <class Arguments>
void launch_analysis(const Kernel& kernel, std::int64_t count, const Arguments& arguments) {
  const std::int64_t blocks = std::min(ceil_div(count, analysis_threads), kernel.resident_blocks(analysis_threads));
  kernel.launch({blocks, analysis_threads}, arguments);
}

/// A list of work in device memory.
struct PieceList {
  Buffer pieces;
  std::int64_t count;
  Buffer long_rows;
  std::int64_t long_row_count;
  std::int64_t many_part_rows;
  std::int64_t parts;  ///< of all the long rows
};

/// How often each column occurs in a sample of the entries.
struct Popularity {
  Buffer occurrences;
  std::array<unsigned, grades> columns_of_grade;

  /// The lowest grade such that there are at most `room` columns of it and above.
  int grade_that_fits(std::int64_t room) const;
};

/// What relay.cu and the pass after it read.
struct Relay {
  Buffer codes;
  Buffer places;
  Storage panel_starts;
  std::int64_t count;
};

/// A `Cached` for each pair of sizes that it can be made for.
template <class T>
class CachedBySizes {
 public:
  template <class Make>
  const T& get(const Call& call, const std::array<std::int64_t, 2>& sizes, const Make& make) const {
    const std::lock_guard lock(mutex_);
    return values_[sizes].get(call, make);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::array<std::int64_t, 2>, Cached<T>> values_;
};

/// What products on a GPU know of a pattern; nothing in it depends on the values. Each part is worked out on the device
/// when it is first asked for, with a wait.
class PatternAnalysis final : public SparseAnalysis {
 public:
  static const PatternAnalysis& of(const Call& call, const SparsePattern& pattern);

  std::int64_t longest_row() const { return static_cast<std::int64_t>(survey_.longest); }
  /// The largest |column - row|.
  std::int64_t bandwidth() const { return static_cast<std::int64_t>(survey_.bandwidth); }
  /// Whether no row is long, or much longer than the mean.
  bool is_even() const;
  /// Whether the pattern is large, and few entries have a column near that of another one in the rows around. The
  /// parts below that code columns by popularity exist only then.
  bool is_scattered() const { return scattered_; }
  /// Whether it is large, and neighbouring rows use many more lines of x than those of a mesh do.
  bool is_spread() const { return spread_; }

  /// Null unless the rows are even, and every column is near enough to its row.
  const void* relative_codes(const Call& call) const;
  /// How many columns each `merged_rows` consecutive rows have between them.
  const ListSurvey& merged_lists(const Call& call) const;
  /// A list of `size` codes for each `merged_rows` rows.
  const void* merged_codes(const Call& call, std::int64_t size) const;
  const Popularity& popularity(const Call& call) const;
  /// Relays the entries whose columns are below `hot_grade`, from panels of `panel_size` columns.
  const Relay& relay(const Call& call, std::int64_t panel_size, int hot_grade) const;

  /// Consecutive rows in pieces of up to `capacity` entries.
  const PieceList& bundles(const Call& call, std::int64_t capacity) const;
  /// A piece for each row of up to `longest` entries, and for each part of `part` entries of
  /// the others. The parts go by where their columns are, and neighbouring rows are about equally long.
  const PieceList& pieces(const Call& call, std::int64_t longest, std::int64_t part) const;
  /// An order for the runs of a square matrix's rows in which neighbours share many columns.
  const int* run_order(const Call& call) const;

 private:
  PatternAnalysis(const Call& call, const SparsePattern& pattern);
  Kernel kernel(const Call& call, const char* entry) const;
  AnalysisArguments with_pattern(AnalysisArguments arguments) const;
  /// Runs a kernel of analysis.cu with up to a thread for each of `count` things.
  void run(const Call& call, const char* entry, std::int64_t count, const AnalysisArguments& arguments) const;

  const SparsePattern& pattern_;
  RowSurvey survey_{};
  bool scattered_, spread_;
  Cached<Buffer> relative_;
  Cached<ListSurvey> merged_lists_;
  CachedBySizes<Buffer> merged_;
  Cached<Popularity> popularity_;
  CachedBySizes<Relay> relay_;
  CachedBySizes<PieceList> bundles_;
  CachedBySizes<PieceList> pieces_;
  CachedBySizes<Buffer> run_order_;
};

}  // namespace gable::detail::gpu
