#include "gpu/ordering/nearest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "families/steps.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/nearest/arguments.hpp"
#include "gpu/kernels/ordering/arguments.hpp"

namespace gable::detail::gpu {
namespace {

/// Once the job has its margin.
bool scores_in_halves(const NearestJob& job) { return job.margin.is_expanded; }

/// `tasks` of `lanes` threads each.
void launch_tasks(const Call& call, DType type, const char* entry, int lanes, const NearestArguments& args) {
  Kernel(call, scores_in_halves(args.job) ? "nearest/halves.cu" : "nearest/plain.cu", entry, {{"T", type}})
      .launch({ceil_div(args.tasks * lanes, nearest_threads), nearest_threads}, args);
}

void search_by_threads(const Call& call, DType type, const NearestJob& job) {
  const std::size_t bytes = sizeof(double) * job.point_count * round_up(job.dims, 2);
  const Kernel kernel(call, "nearest/few_points.cu", "search_by_threads",
                      {{"T", type}, {"pairs", ceil_div(job.dims, 2)}, {"most", job.k == 1 ? 1 : round_up(job.k, 4)}});
  kernel.launch({std::min(ceil_div(job.count, nearest_threads), 4 * kernel.resident_blocks(nearest_threads, bytes)),
                 nearest_threads, bytes},
                NearestArguments{job});
}

void search_by_warps(const Call& call, DType type, const NearestJob& job) {
  Kernel(call, "nearest/direct.cu", "search",
         {{"T", type}, {"items", job.point_count <= 4 * card(call).warp_size ? 4 : 8}, {"width", 1}})
      .launch({ceil_div(job.count * card(call).warp_size, selecting_threads), selecting_threads},
              NearestArguments{job});
}

struct GpuNearest final : NearestRoutines {
  bool try_directly(const Call& call, DType type, const NearestJob& job) const override {
    const NearestMethod method = quickest_method(call, type, job);
    if (method == NearestMethod::by_threads) search_by_threads(call, type, job);
    if (method == NearestMethod::by_warps) search_by_warps(call, type, job);
    if (method == NearestMethod::fine_scores) search_by_fine_scores(call, job);
    return method != NearestMethod::rough_scores;
  }

  bool needs_centre(const Call& call, DType type, const NearestJob& job) const override {
    return !streams_points(call, type, job);
  }

  Packing pack_points(const Call& call, DType type, NearestJob& job) const override {
    if (job.centre == nullptr) return group_streamed_points(job);
    const bool streams = streams_queries(call, job);
    const bool in_halves = streams || (has_halves(call, job) && job.dims > call.tuning().nearest.most_plain_dims);
    // A thread goes through a group's points in turn, so a small job needs small groups to fill the card.
    const std::int64_t wanted = std::min(
        job.group, std::max<std::int64_t>(job.count * job.point_count / call.tuning().nearest.least_scores, 16));
    const std::int64_t step = in_halves && (wanted > 8 || streams) ? unit_rows : wanted > 2 ? 4 : 1;
    job.group = streams || step == 1 ? step : (wanted + step / 2) / step * step;
    job.groups = round_up(ceil_div(job.point_count, job.group), !in_halves       ? PlainPacking::lanes
                                                                : job.group == 1 ? 4 * unit_rows
                                                                                 : half_tile_groups);
    // A tensor core cuts its terms off at 24 bits or more below the largest (Fasi and others, 2021).
    const auto dims = static_cast<float>(job.dims);
    job.margin = in_halves ? ScoreMargin{true, 0x1.004p-11F, std::sqrt(dims) * 0x1p-24F, (dims + 32) * 0x1p-23F}
                           : plain_margin(job.dims, false);
    const std::int64_t places = job.groups * job.group,
                       row_bytes = in_halves ? 2 * round_up(job.dims, 16) : 4 * job.dims;
    Packing packing{call.scratch(places * row_bytes), call.scratch(places * sizeof(float)), row_bytes};
    job.packed_points = packing.points.data();
    job.point_squares = static_cast<float*>(packing.squares.data());
    launch_tasks(call, type, "pack_points", in_halves ? 32 : 1, {job, in_halves ? places / unit_rows : places});
    return packing;
  }

  Storage settle_clear_queries(const Call& call, DType type, const NearestJob& job) const override {
    if (job.centre == nullptr || !streams_queries(call, job)) return {};
    Storage list = new_list(DType::int64, job.count + 1, call.device());
    auto* const rows = static_cast<std::int64_t*>(list.operand.data);
    call.zero(rows + job.count, sizeof *rows);
    NearestArguments args{.job = job,
                          .tiles = static_cast<int>(job.groups / 2),
                          .unsettled_count = reinterpret_cast<unsigned long long*>(rows + job.count),
                          .unsettled = rows};
    args.step_bits = std::max<int>(3, std::bit_width(static_cast<unsigned>(args.tiles - 1)));
    args.job.margin.summing += std::ldexp(1.0F, args.step_bits - 23);
    const auto address = [](const void* data) { return reinterpret_cast<std::intptr_t>(data); };
    const auto bytes = static_cast<std::int64_t>(size_of(type));
    const bool is_aligned =
        (address(job.queries) | address(job.points) | address(job.centre) | job.dims * bytes) % 16 == 0;
    Kernel(call, "nearest/single.cu", "settle_queries",
           {{"T", type}, {"steps", ceil_div(job.dims, 16)}, {"width", is_aligned ? 16 / bytes : 1}})
        .launch({ceil_div(job.count, nearest_threads / 32 * half_query_tile), nearest_threads}, args);
    list.operand = slice("nearest", list.operand, col_axis, 0, read_index(call, list.operand, job.count));
    return list;
  }

  void score(const Call& call, DType type, const NearestJob& job) const override {
    if (job.centre == nullptr) return score_streamed_points(call, job);
    if (!scores_in_halves(job)) {
      const std::int64_t query_tiles = ceil_div(job.count, plain_query_tile);
      launch_tasks(call, type, "pack_queries", 1, {job, query_tiles * plain_query_tile});
      return launch_tasks(call, type, job.group == 1 ? "score_points" : "score", PlainPacking::lanes,
                          {job, query_tiles * job.groups / PlainPacking::lanes, query_tiles});
    }
    const std::int64_t query_tiles = ceil_div(job.count, half_query_tile), point_tiles = job.groups / half_tile_groups;
    launch_tasks(call, type, "pack_queries", 32, {job, 2 * query_tiles});
    if (job.group == 1)
      return launch_tasks(call, type, "score_points", 32, {job, query_tiles * job.groups / (4 * unit_rows)});
    // While there are warps to spare, each takes several tiles, and its queries stay in the first cache.
    const auto tiles = static_cast<int>(
        std::clamp<std::int64_t>(query_tiles * point_tiles / (128 * card(call).multiprocessors), 1, 8));
    launch_tasks(call, type, job.group % unit_rows == 0 ? "score" : "score_small_groups", 32,
                 {job, query_tiles * ceil_div(point_tiles, tiles), query_tiles, tiles});
  }

  // One warp would be slow over very many scores, unless other queries keep the card busy.
  bool finds_bars(const Call& call, const NearestJob& job) const override {
    return job.k <= 512 &&
           (job.groups <= call.tuning().nearest.most_scanned || job.count >= 16 * card(call).multiprocessors);
  }

  void finish(const Call& call, DType type, const NearestJob& job) const override {
    const int warp = card(call).warp_size;
    NearestArguments args = for_exact_stage(call, job);
    const int teams = warp >> args.lane_bits;
    const std::size_t warp_bytes = exact_stage_bytes(call, args);
    // A few queries get a block each, if one warp would wait for memory many times in turn.
    const std::int64_t spare = call.tuning().nearest.query_warps * card(call).multiprocessors / job.count;
    const std::int64_t steps =
        job.k * job.group / (4 * teams) * ceil_div(job.dims, 4 << args.lane_bits) + job.groups / (queued_groups * warp);
    const auto sharing =
        std::min<std::int64_t>({spare, steps / 2, most_finishing_threads / warp,
                                static_cast<std::int64_t>((card(call).shared_bytes - 1024) / warp_bytes)});
    args.shares = sharing > 1;
    const int warps = args.shares ? static_cast<int>(sharing) : warp_bytes > 8192 ? 1 : nearest_threads / warp;
    const int held = job.best_scores != nullptr ? 0 : job.k <= 64 || job.groups <= 8 * warp ? 8 : 32;
    Kernel(call, "nearest/exact.cu", "finish", {{"T", type}, {"held", held}})
        .launch({args.shares ? job.count : ceil_div(job.count, warps), warps * warp, warps * warp_bytes}, args);
  }
};

const Provide<NearestRoutines, GpuNearest> provide_gpu_nearest;

}  // namespace

NearestArguments for_exact_stage(const Call& call, const NearestJob& job) {
  NearestArguments args{.job = job, .lane_bits = 2, .enough = job.k + job.k / 8 + 1};
  // A team reads whole sectors of a point, and grows while it has few points or very many coordinates.
  const auto teams = [&] { return card(call).warp_size >> args.lane_bits; };
  while (teams() > 1 && (args.lane_bits == 2                ? 16
                         : 2 * teams() >= job.k * job.group ? 1 << args.lane_bits
                                                            : 16 << args.lane_bits) < job.dims)
    ++args.lane_bits;
  args.room = job.k + std::max(job.k, 16) + 4 * teams();
  return args;
}

std::size_t exact_stage_bytes(const Call& call, const NearestArguments& args) {
  return 16 * static_cast<std::size_t>(args.room) + sizeof(int) * queued_groups * card(call).warp_size;
}

}  // namespace gable::detail::gpu
