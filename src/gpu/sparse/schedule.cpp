// The parts of the analysis that divide and order the work.
#include <algorithm>

#include "families/sorting.hpp"
#include "families/steps.hpp"
#include "gpu/sparse/analysis.hpp"

namespace gable::detail::gpu {
namespace {

/// Makes a PieceList in two rounds of schedule.cu's kernels, of which the first only counts.
class PieceMaker {
 public:
  PieceMaker(const Call& call, const SparsePattern& pattern, std::int64_t longest, std::int64_t part)
      : args{.offsets = pattern.offsets.operand.data,
             .columns = pattern.columns.operand.data,
             .rows = pattern.rows,
             .cols = pattern.cols,
             .longest = static_cast<int>(longest),
             .part = static_cast<int>(part)},
        call_(call),
        index_type_(pattern.index_type()),
        counts_(call.scratch(sizeof(LongRowCounts))) {
    args.counts = static_cast<LongRowCounts*>(counts_.data());
    call.zero(args.counts, sizeof(LongRowCounts));
  }

  void run(const char* entry, std::int64_t threads) const {
    launch_analysis(Kernel(call_, "sparse/schedule.cu", entry, {{"Index", index_type_}}), threads, args);
  }

  /// Waits for the counts of the first round, and makes room for the long rows.
  PieceList counted() {
    call_.download(&args.totals, args.counts, sizeof(LongRowCounts));
    call_.zero(args.counts, sizeof(LongRowCounts));
    PieceList list{.long_row_count = static_cast<std::int64_t>(args.totals.many_part_rows + args.totals.few_part_rows),
                   .many_part_rows = static_cast<std::int64_t>(args.totals.many_part_rows),
                   .parts = static_cast<std::int64_t>(args.totals.parts)};
    list.long_rows = Buffer(list.long_row_count * sizeof(LongRow), call_.device());
    args.long_rows = static_cast<LongRow*>(list.long_rows.data());
    return list;
  }

  void make_room(PieceList& list, std::int64_t count) {
    list.count = count;
    list.pieces = Buffer(count * sizeof(Piece), call_.device());
    args.pieces = static_cast<Piece*>(list.pieces.data());
  }

  ScheduleArguments args;

 private:
  const Call& call_;
  DType index_type_;
  Buffer counts_;
};

}  // namespace

const PieceList& PatternAnalysis::bundles(const Call& outer, std::int64_t capacity) const {
  return bundles_.get(outer, {capacity, 0}, [&](const Call& call) {
    PieceMaker maker(call, pattern_, capacity, capacity);
    const std::int64_t stretches = ceil_div(pattern_.rows + pattern_.entries(), bundles_in_stretch * capacity);
    const Storage starts = new_list(DType::int64, stretches + 1, call.device());
    call.zero(starts.operand.data, starts.operand.bytes());
    maker.args.count = stretches;
    maker.args.stretch_pieces = static_cast<std::int64_t*>(starts.operand.data);
    maker.run("bundle_rows", stretches * card(call).warp_size);
    exclusive_scan(starts.operand);
    PieceList list = maker.counted();
    maker.make_room(list, read_index(call, starts.operand, stretches));
    maker.run("bundle_rows", stretches * card(call).warp_size);
    return list;
  });
}

const PieceList& PatternAnalysis::pieces(const Call& outer, std::int64_t longest, std::int64_t part) const {
  return pieces_.get(outer, {longest, part}, [&](const Call& call) {
    PieceMaker maker(call, pattern_, longest, part);
    maker.run("count_long_rows", pattern_.rows);
    PieceList list = maker.counted();

    const Storage keys = new_list(pattern_.index_type(), pattern_.rows + list.parts, call.device());
    const Buffer parts = call.scratch(list.parts * sizeof(Piece));
    maker.args.keys = keys.operand.data;
    maker.args.parts = static_cast<Piece*>(parts.data());
    maker.args.last_key = column_bins + longest + ceil_div(pattern_.rows, neighbourhood) * (short_row + 1);
    maker.run("key_pieces", pattern_.rows);
    if (list.parts > 0) maker.run("key_parts", list.parts);

    const Ordering sorted = sort_keys(keys.operand, maker.args.last_key + 1);
    maker.args.order = sorted.order.operand.data;
    maker.args.count = pattern_.rows - list.long_row_count + list.parts;
    maker.make_room(list, maker.args.count);
    maker.run("order_pieces", list.count);
    return list;
  });
}

const int* PatternAnalysis::run_order(const Call& outer) const {
  const SparseTuning& tuned = outer.tuning().sparse;
  const auto make = [&](const Call& call) {
    const auto band = std::max<std::int64_t>(1, static_cast<std::int64_t>(survey_.bandwidth));
    const std::int64_t strips = std::min<std::int64_t>(ceil_div(band, tuned.strip), 256);
    const int runs = static_cast<int>(ceil_div(pattern_.rows, run_length)), cluster = tuned.cluster / run_length;
    const int tile =
        std::min(tuned.cluster_tile, static_cast<int>(card(call).shared_bytes / bytes_for_run)) / cluster * cluster;
    const Storage keys = new_list(DType::int32, runs, call.device());
    const Buffer positions = call.scratch(runs * sizeof(int));
    Buffer order(runs * sizeof(int), call.device());
    ClusterArguments args{.offsets = pattern_.offsets.operand.data,
                          .columns = pattern_.columns.operand.data,
                          .rows = pattern_.rows,
                          .runs = runs,
                          .band = band,
                          .strip = ceil_div(band, strips),
                          .tile = tile,
                          .cluster = cluster,
                          .strips = static_cast<int*>(keys.operand.data),
                          .positions = static_cast<int*>(positions.data()),
                          .order = static_cast<int*>(order.data())};
    const auto kernel = [&](const char* entry) {
      return Kernel(call, "sparse/clusters.cu", entry, {{"Index", pattern_.index_type()}});
    };
    launch_analysis(kernel("find_strips"), runs, args);
    const Ordering by_strip = sort_keys(keys.operand, strips);
    args.by_strip = static_cast<const int*>(by_strip.order.operand.data);
    launch_analysis(kernel("find_positions"), runs, args);
    kernel("cluster_runs").launch({ceil_div(runs, tile), analysis_threads, std::size_t{bytes_for_run} * tile}, args);
    return order;
  };
  return static_cast<const int*>(
      run_order_.get(outer, {tuned.strip, std::int64_t{tuned.cluster} << 32 | tuned.cluster_tile}, make).data());
}

}  // namespace gable::detail::gpu
