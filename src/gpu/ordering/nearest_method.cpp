// Chooses how to search. The estimates are in cycles, and were fitted to an H200's times for 20 to 2 million points of
// 3 to 256 coordinates and k up to 500. Each has a fixed part, and a part for each query that a multiprocessor takes.
#include <algorithm>
#include <cmath>

#include "gpu/kernel.hpp"
#include "gpu/kernels/nearest/arguments.hpp"
#include "gpu/kernels/ordering/arguments.hpp"
#include "gpu/ordering/nearest.hpp"

namespace gable::detail::gpu {
namespace {

bool has_fine_scores(const Call& call, DType type, const NearestJob& job) {
  return type == DType::float32 && card(call).has_fp64_tensor_cores() && job.dims <= most_fine_dims;
}

}  // namespace

bool streams_points(const Call& call, DType type, const NearestJob& job) {
  if (!has_fine_scores(call, type, job)) return false;
  // A few more queries are taken too while their arithmetic costs less than the launches that are saved.
  const std::int64_t few = call.tuning().nearest.few_queries,
                     saved = std::int64_t{4'500'000} * card(call).multiprocessors;
  return job.count <= few || (job.count <= 4 * few && (job.count - few) * (job.dims + 40) <= saved / job.point_count);
}

bool has_halves(const Call& call, const NearestJob& job) {
  return card(call).compute_capability >= 80 && job.dims <= 1 << 16;
}

// Many points of few coordinates lie too close together for 16 bits.
bool streams_queries(const Call& call, const NearestJob& job) {
  return has_halves(call, job) && job.k == 1 && job.dims <= 256 && job.point_count > 1 &&
         job.point_count <= 1 << std::min<std::int64_t>(5 * job.dims, 14) &&
         job.count >= call.tuning().nearest.least_streamed;
}

NearestMethod quickest_method(const Call& call, DType type, const NearestJob& job) {
  const auto& tuned = call.tuning().nearest;
  const int multiprocessors = card(call).multiprocessors;
  const auto points = static_cast<double>(job.point_count), dims = static_cast<double>(job.dims);
  const double queries = static_cast<double>(job.count) / multiprocessors, packed = points * dims / multiprocessors;
  const double k = job.k, slowness = card(call).has_fast_fp64() ? 1 : 20;

  NearestMethod quickest = NearestMethod::rough_scores;
  double least = 56'000 + 110 * dims + 400 * k + 2 * packed +
                 queries * (200 + dims * (points / 300 + k / 4.5 + 0.6) + 7.7 * std::sqrt(points * k));
  if (streams_queries(call, job))
    least = 87'000 + queries * (14 + points * (0.08 + dims / 340) + dims * dims / (job.dims % 4 == 0 ? 230 : 105));
  if (streams_points(call, type, job))
    least = 35'000 + 70 * dims + k * (150 + 1.3 * k + dims / 2) + packed / 3 + queries * points * (0.4 + dims / 100);
  const auto consider = [&](NearestMethod method, double cycles) {
    if (tuned.method ? method == *tuned.method : cycles < least) quickest = method, least = cycles;
  };

  if (job.k <= 16 && job.dims <= 32 && job.point_count * round_up(job.dims, 2) <= 6144)
    consider(NearestMethod::by_threads,
             20'000 + std::max(queries, 192.0) * (points * (0.05 + slowness * dims / 25 + k / 9) + 3.5 * k));
  if (job.k <= most_selected && job.dims <= 32 && job.point_count * job.dims <= tuned.most_direct) {
    consider(NearestMethod::by_warps,
             11'000 + points * (5 + 0.85 * dims) +
                 queries * (90 + points * dims * (slowness / 9 + dims / 550) + k * (0.28 * k + points / 22)));
  }
  if (has_fine_scores(call, type, job) && job.k <= most_fine_neighbours && job.k < job.point_count &&
      job.point_count <= most_fine_points) {
    const double cycles =
        22'000 + 24 * dims + 1.8 * points + 2.8 * packed + queries * (points * (1.1 + dims / 104) + 3.5 * k + dims / 2);
    consider(NearestMethod::fine_scores, cycles);
  }
  return quickest;
}

}  // namespace gable::detail::gpu
