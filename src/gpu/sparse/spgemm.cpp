// SpGEMM goes through the terms three times: it counts each row's columns, lists them, and sums into them. Short rows
// are merged, which does the last two at once. Nothing is kept for a term, so working memory is a few words for each
// row.
#include "families/spgemm.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "families/dense.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/spgemm/arguments.hpp"

namespace gable::detail::gpu {
namespace {

double mean_row(const CsrArrays& a) { return static_cast<double>(a.columns.size()) / static_cast<double>(a.rows); }

int power_of_two_within(double wanted, int least, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(std::clamp<double>(wanted, least, most)))));
}

SpgemmMatrix matrix_of(const CsrArrays& a) {
  return {a.offsets.data, a.columns.data, a.values.data, a.values.conjugated};
}

class Spgemm {
 public:
  Spgemm(const Call& call, const CsrArrays& a, const CsrArrays& b)
      : call_(call), tuned_(call.tuning().spgemm), a_(a), b_(b), warp_(card(call).warp_size) {
    args_ = {.a = matrix_of(a), .b = matrix_of(b), .rows = a.rows, .alike_rows = a.alike_rows};
    args_.lanes = power_of_two_within(mean_row(b) * tuned_.lane_percent / 100, 4, warp_);
    // With few rows, the longest sets the time.
    const bool are_few = a.rows / a.alike_rows <= tuned_.few_rows * card(call).multiprocessors;
    args_.team_row = are_few ? tuned_.few_team_row : tuned_.team_row;
    args_.block_row = std::min(tuned_.block_row, args_.team_row + 1);
    const auto most_alike = static_cast<int>(tuned_.alike_bytes / size_of(wide_type(a.values.type)));
    while (args_.alike_rows > most_alike || a.alike_rows % args_.alike_rows != 0) --args_.alike_rows;
    if (args_.alike_rows > 1 || a.rows < tuned_.least_merged_rows || mean_row(a) > tuned_.most_merged ||
        mean_row(b) > tuned_.most_merged_from)
      return;
    unmerged_rows_ = call.scratch(a.rows * sizeof(std::int64_t));
    unmerged_count_ = new_counters();
    unmerged_ = {static_cast<unsigned long long*>(unmerged_count_.data()), unmerged_rows_.data()};
  }

  void count(const Storage& counts) {
    args_.counts = static_cast<std::int64_t*>(counts.operand.data);
    merge(counting, a_);
    find_columns(std::min(mean_row(a_) * mean_row(b_), static_cast<double>(b_.cols)), a_.columns.type);
    args_.counts = nullptr;
  }

  void fill(const CsrArrays& c) {
    args_.c = matrix_of(c);
    merge(filling, c);
    find_columns(usual_row(c), c.columns.type);
    sum(c);
  }

  void refill(const CsrArrays& c, steps::Finding misfit) {
    args_.c = matrix_of(c);
    args_.misfit = misfit;
    merge(refilling, c);
    sum(c);
  }

 private:
  bool merges() const { return unmerged_.items != nullptr; }

  void merge(MergeMode mode, const CsrArrays& c) {
    if (!merges()) return;
    const std::size_t entry_bytes =
        mode == counting ? 0 : merging_threads / warp_ * (c.values.element_size + c.columns.element_size);
    const auto wanted = round_up(static_cast<std::int64_t>(warp_ * mean_row(c) * tuned_.staged_percent / 100) + 1, 4);
    args_.capacity = wanted * entry_bytes <= 48 << 10 ? static_cast<int>(wanted) : 0;
    args_.left = unmerged_;
    Kernel(call_, "spgemm/merged.cu", "merge_rows",
           {{"T", mode == counting ? DType::float32 : c.values.type},
            {"Index", a_.columns.type},
            {"Offset", c.columns.type},
            {"mode", mode},
            {"ways", power_of_two_within(mean_row(a_) * 1.1, 4, 16)}})
        .launch({ceil_div(a_.rows, merging_threads), merging_threads, args_.capacity * entry_bytes}, args_);
  }

  void sum(const CsrArrays& c) {
    args_.given = unmerged_;
    args_.part_entries = args_.alike_rows > 1 ? tuned_.part_entries / 2 : tuned_.part_entries;
    choose_team(power_of_two_within(usual_row(c), 16, args_.part_entries), tuned_.summed_entries);
    const std::int64_t entries = c.columns.size();
    const std::int64_t most_parts =
        std::min(entries / args_.capacity + a_.columns.size() / args_.team_row, c.rows) + entries / args_.part_entries;
    const Buffer parts = call_.scratch((most_parts + 1) * sizeof(RowPart)), counters = new_counters();
    auto* const counter = static_cast<unsigned long long*>(counters.data());
    const auto launch = [&](const char* entry, std::int64_t tasks, bool all_rows) {
      const Kernel kernel(
          call_, "spgemm/sums.cu", entry,
          {{"T", c.values.type}, {"Index", a_.columns.type}, {"Offset", c.columns.type}, {"alike", args_.alike_rows}});
      const std::size_t bytes = args_.alike_rows * size_of(wide_type(c.values.type)) + a_.columns.element_size;
      launch_teams(kernel, team_pitch(args_.capacity, args_.team) * bytes, tasks, all_rows);
    };
    args_.left = {counter, parts.data()};
    launch("sum_rows", c.rows / args_.alike_rows, !merges());
    if (std::min(entries, c.cols) <= args_.capacity && std::min(a_.columns.size(), a_.cols) <= args_.team_row) return;
    args_.given = std::exchange(args_.left, {counter + 1, nullptr});
    args_.capacity = args_.part_entries;
    args_.team = warp_;
    // The long rows of C are those that meet the long rows of B.
    args_.lanes = std::min(std::max(args_.lanes, tuned_.part_lanes), warp_);
    launch("sum_parts", most_parts * (spgemm_threads / warp_), false);
  }

  /// A length that few of the rows which are not merged exceed.
  double usual_row(const CsrArrays& c) const { return mean_row(c) * tuned_.spare_percent / (merges() ? 50 : 100); }

  Buffer new_counters() const {
    Buffer counters = call_.scratch(2 * sizeof(unsigned long long));
    call_.zero(counters.data(), 2 * sizeof(unsigned long long));
    return counters;
  }

  void choose_team(int capacity, int lane_entries) {
    args_.team = std::clamp(capacity / lane_entries, args_.lanes, warp_);
    args_.capacity = capacity;
  }

  /// The host knows only a bound on the `tasks` unless they are `all_rows`.
  void launch_teams(const Kernel& kernel, std::size_t team_bytes, std::int64_t tasks, bool all_rows) const {
    const int teams = spgemm_threads / args_.team;
    const std::int64_t most = all_rows ? max_blocks : kernel.resident_blocks(spgemm_threads, teams * team_bytes);
    kernel.launch({std::min(ceil_div(tasks, teams), most), spgemm_threads, teams * team_bytes}, args_);
  }

  /// Small tables, then large ones unless one bitmap covers all the columns, and then bitmaps.
  void find_columns(double usual_entries, DType offset_type) {
    const auto kernel = [&](const char* file) {
      return Kernel(call_, file, "find_columns", {{"Index", a_.columns.type}, {"Offset", offset_type}});
    };
    const bool has_large_tables = b_.cols > tuned_.bitmap_columns;
    const Buffer rows = call_.scratch((has_large_tables ? 2 : 1) * a_.rows * sizeof(std::int64_t));
    const Buffer counters = new_counters();
    auto* const counter = static_cast<unsigned long long*>(counters.data());
    const auto hash = [&](int capacity, bool all_rows) {
      choose_team(capacity, tuned_.hashed_entries);
      args_.capacity = std::max(capacity, 4 * args_.team);
      const int elements = team_pitch((args_.counts != nullptr ? 2 : 3) * args_.capacity, args_.team);
      launch_teams(kernel("spgemm/hashed.cu"), std::size_t{a_.columns.element_size} * elements,
                   a_.rows / args_.alike_rows, all_rows);
    };
    args_.given = unmerged_;
    args_.left = {counter, rows.data()};
    hash(power_of_two_within(usual_entries, 16, tuned_.small_table), !merges());
    if (has_large_tables) {
      args_.given = std::exchange(args_.left, {counter + 1, static_cast<std::int64_t*>(rows.data()) + a_.rows});
      hash(tuned_.large_table * 4 / static_cast<int>(a_.columns.element_size), false);
    }
    args_.given = args_.left;
    args_.capacity = static_cast<int>(round_up(std::min<std::int64_t>(b_.cols, tuned_.bitmap_columns), 32));
    const Kernel bitmap = kernel("spgemm/bitmap.cu");
    const std::size_t bytes = args_.capacity / 8;
    bitmap.launch({std::min(a_.rows, 4 * bitmap.resident_blocks(bitmap_threads, bytes)), bitmap_threads, bytes}, args_);
  }

  const Call& call_;
  const SpgemmTuning& tuned_;
  const CsrArrays &a_, &b_;
  int warp_;
  SpgemmArguments args_;
  Buffer unmerged_rows_, unmerged_count_;
  Leftovers unmerged_ = {};
};

struct GpuSpgemm final : SpgemmRoutines {
  void multiply(const Call& call, const CsrArrays& a, const CsrArrays& b, std::int64_t /*most_entries*/,
                const Allocate& allocate) const override {
    Spgemm product(call, a, b);
    Storage counts = allocate_zeros(describe(DType::int64, 1, 1, 1, a.rows + 1), call.device());
    product.count(counts);
    const CsrArrays* c = allocate(std::move(counts));
    if (c == nullptr || c->columns.empty()) return;
    product.fill(*c);
  }

  void refill(const Call& call, const CsrArrays& a, const CsrArrays& b, const CsrArrays& c,
              steps::Finding misfit) const override {
    Spgemm(call, a, b).refill(c, misfit);
  }
};

const Provide<SpgemmRoutines, GpuSpgemm> provide_gpu_spgemm;

}  // namespace
}  // namespace gable::detail::gpu
