// Launches the kernels that score floats in double.
#include <algorithm>
#include <bit>
#include <cmath>

#include "gpu/kernel.hpp"
#include "gpu/ordering/nearest.hpp"

namespace gable::detail::gpu {
namespace {

/// The doubles that a packed row takes, with its square.
std::int64_t packed_doubles(const NearestJob& job) { return round_up(job.dims, fine_chunk) + 1; }

/// Launches fine_scores.cu, which says what `group` means.
class FineScorer {
 public:
  FineScorer(const Call& call, const NearestJob& job, std::int64_t group) : call_(call), group_(group) {
    args_.origin = job.point<float>(0);
    args_.unpacked = group == 0 ? args_.origin : job.query<float>(0);
    args_.packed_count = static_cast<int>(group == 0 ? job.point_count : job.count);
    args_.dims = static_cast<int>(job.dims);
    args_.groups = job.groups;
    // Tiles are of up to 64 rows, and as even as they can be.
    args_.tiles = static_cast<int>(ceil_div(args_.packed_count, 64));
    squares_ = 2 * ceil_div(args_.packed_count, 16 * args_.tiles);
    const auto address = [](const void* data) { return reinterpret_cast<std::intptr_t>(data); };
    width_ = job.dims > 8 && (address(job.queries) | address(job.points) | 4 * job.dims) % 16 == 0 ? 4 : 1;
  }

  std::int64_t packed_rows() const { return 8 * squares_ * args_.tiles; }

  /// `room` holds `packed_rows()`.
  void pack(void* room, void* scores, void* query_squares) {
    args_.packed_squares = static_cast<double*>(room);
    args_.packed = args_.packed_squares + packed_rows();
    args_.scores = scores, args_.query_squares = query_squares;
    launch("pack", packed_rows() / 8);
  }

  void score(const float* rows, std::int64_t count) {
    args_.streamed = rows, args_.streamed_count = count;
    launch("score", ceil_div(count, fine_rows) * args_.tiles);
  }

 private:
  void launch(const char* entry, std::int64_t warps) const {
    Kernel(call_, "nearest/fine_scores.cu", entry, {{"squares", squares_}, {"width", width_}, {"group", group_}})
        .launch({ceil_div(32 * warps, nearest_threads), nearest_threads}, args_);
  }

  const Call& call_;
  std::int64_t group_, squares_, width_;
  FineScoring args_{};
};

/// How fine_ranks.cu spreads a query's scores and its list over lanes.
struct Ranking {
  std::int64_t lanes, held, items;
};

/// It also fits the exact stage's `args` to the list.
Ranking plan_ranking(NearestArguments& args) {
  constexpr std::int64_t warp = 32, most_held = 32;
  const NearestJob& job = args.job;
  // Where a lane keeps only the least of several scores, more points pass the bar than it was found for.
  const bool holds_all = job.groups <= warp * most_held;
  const double hidden = args.enough * args.enough / 1400.0;
  const std::int64_t spare = job.k > 1 && job.k < 8 ? 5 : 2;
  const std::int64_t sorted =
      power_of_two_from(holds_all ? job.k + spare : args.enough + std::llround(hidden + 5 * std::sqrt(hidden)) + 4);
  const auto lanes = std::clamp<std::int64_t>(
      std::max<std::int64_t>(power_of_two_from(ceil_div(job.groups, most_held)), sorted / 8), 8, warp);
  const std::int64_t items = ceil_div(sorted, lanes);
  if (holds_all) args.enough = static_cast<int>(lanes * items - 1);
  args.room = std::max(args.room, static_cast<int>(warp * items));
  return {lanes, std::min(round_up(ceil_div(job.groups, lanes), 4), most_held), items};
}

}  // namespace

void search_by_fine_scores(const Call& call, NearestJob job) {
  job.group = 1, job.groups = round_up(job.point_count, 4);
  NearestArguments args = for_exact_stage(call, job);
  const Ranking ranking = plan_ranking(args);
  const std::size_t warp_bytes = exact_stage_bytes(call, args);
  const int warps = warp_bytes > 8192 ? 1 : nearest_threads / 32;

  FineScorer scorer(call, job, 0);
  const std::int64_t packed = scorer.packed_rows() * packed_doubles(job);
  const std::int64_t batch = std::min(
      job.count, NearestRoutines::batch_within(call.tuning().nearest.scratch_bytes, job.count, 8 * (job.groups + 1)));
  const Buffer scratch = call.scratch(sizeof(double) * (packed + batch * (job.groups + 1)));
  double *const scores = static_cast<double*>(scratch.data()) + packed, *const squares = scores + batch * job.groups;
  args.fine_scores = scores, args.fine_squares = squares;
  scorer.pack(scratch.data(), scores, squares);
  for (; args.job.first < job.count; args.job.first += batch) {
    args.job.count = std::min(batch, job.count - args.job.first);
    scorer.score(args.job.query<float>(0), args.job.count);
    Kernel(call, "nearest/fine_ranks.cu", "rank",
           {{"T", DType::float32}, {"query_lanes", ranking.lanes}, {"held", ranking.held}, {"items", ranking.items}})
        .launch({ceil_div(args.job.count * ranking.lanes, 32 * warps), 32 * warps, warps * warp_bytes}, args);
  }
}

NearestRoutines::Packing group_streamed_points(NearestJob& job) {
  job.group = job.group < 3 ? 1
                            : std::clamp<std::int64_t>(
                                  static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(job.group)), 4, fine_rows);
  job.groups = ceil_div(job.point_count, job.group);
  // A squared distance is off by at most (dims + 16) 2⁻⁵² (|q| + |p|)², and is then rounded to float.
  job.margin = {false, std::sqrt(static_cast<float>(job.dims + 16)) * 0x1p-26F, 0, 0x1p-20F};
  return {{}, {}, 8 * packed_doubles(job)};
}

void score_streamed_points(const Call& call, const NearestJob& job) {
  FineScorer scorer(call, job, job.group);
  scorer.pack(job.packed_queries, job.scores, job.squares);
  scorer.score(job.point<float>(0), job.point_count);
}

}  // namespace gable::detail::gpu
