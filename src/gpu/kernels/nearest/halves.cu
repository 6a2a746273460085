#include "gpu/kernels/nearest/halves.cuh"

// Rough scores on tensor cores. Queries and points are first packed, by a warp for each 16 rows; the points are
// negated. A warp then scores 32 queries against a few tiles of points, which it reads through the caches with no
// barrier.
namespace gable::detail::gpu {

__device__ inline int64_t own_task() { return int64_t{blockIdx.x} * (nearest_threads / 32) + threadIdx.x / 32; }

template <bool ArePoints>
__device__ inline void pack_unit(const NearestArguments& args) {
  const NearestJob& job = args.job;
  const int64_t unit = own_task(), steps = ceil_div(job.dims, 16), count = ArePoints ? job.point_count : job.count;
  if (unit >= args.tasks) return;
  const T scale = ArePoints ? -job.rough_scale<T>() : job.rough_scale<T>();
  int64_t rows[2];
  const T* from[2];
  for (int h = 0; h < 2; ++h) {
    rows[h] = ArePoints ? point_of(unit, quad_row() / 2, 2 * h + quad_row() % 2, larger<int64_t>(job.group, 4))
                        : unit * unit_rows + 8 * h + quad_row();
    from[h] = rows[h] >= count ? static_cast<const T*>(job.centre)
              : ArePoints      ? job.point<T>(rows[h])
                               : job.query<T>(rows[h]);
  }
  Unit* const to =
      static_cast<Unit*>(ArePoints ? job.packed_points : job.packed_queries) + unit * steps * 32 + threadIdx.x % 32;
  float squares[2] = {};
#pragma unroll 4
  for (int64_t step = 0; step < steps; ++step) {
    const auto upper = round_row(job, from[0], step, scale, squares[0]),
               lower = round_row(job, from[1], step, scale, squares[1]);
    to[step * 32] =
        ArePoints ? Unit{{upper[0], upper[1], lower[0], lower[1]}} : Unit{{upper[0], lower[0], upper[1], lower[1]}};
  }
  for (int h = 0; h < 2; ++h) {
    const float square = reduce_lanes<4>(squares[h]);
    if (quad_lane() != 0) continue;
    if (!ArePoints) job.squares[rows[h]] = square;
    if (ArePoints)
      job.point_squares[unit * unit_rows + quad_row() / 2 * 4 + 2 * h + quad_row() % 2] =
          rows[h] < count ? square / 2 : op::highest<float>();
  }
}

GABLE_KERNEL(pack_points, NearestArguments, nearest_threads) { pack_unit<true>(args); }
GABLE_KERNEL(pack_queries, NearestArguments, nearest_threads) { pack_unit<false>(args); }

template <int Units>
__device__ __forceinline__ Scores<Units> score_units(const NearestJob& job, int64_t query_tile, int64_t unit) {
  const int pitch = ceil_div(job.dims, 16) * 32;
  const Unit* const queries = static_cast<const Unit*>(job.packed_queries) + 2 * query_tile * pitch + threadIdx.x % 32;
  const Unit* const points = static_cast<const Unit*>(job.packed_points) + unit * pitch + threadIdx.x % 32;
  Scores<Units> scores;
  scores.template add<true>({queries[0], queries[pitch]}, points, pitch,
                            job.point_squares + unit * unit_rows + 4 * quad_lane());
#pragma unroll 3
  for (int at = 32; at < pitch; at += 32)
    scores.template add<false>({queries[at], queries[pitch + at]}, points + at, pitch, nullptr);
  return scores;
}

template <int Units>
__device__ __forceinline__ void score_tiles(const NearestArguments& args) {
  const NearestJob& job = args.job;
  if (own_task() >= args.tasks) return;
  const int64_t query_tile = own_task() % args.query_tiles, first_tile = own_task() / args.query_tiles * args.tiles;
  const int units = job.group / 4;
#pragma unroll 1
  for (int64_t tile = first_tile; tile < smaller<int64_t>(first_tile + args.tiles, job.groups / half_tile_groups);
       ++tile) {
    float least[4];
    for (float& each : least) each = op::highest<float>();
#pragma unroll 1
    for (int64_t unit = tile * units; unit < (tile + 1) * units; unit += Units) {
      const Scores<Units> scores = score_units<Units>(job, query_tile, unit);
#pragma unroll
      for (int e = 0; e < 16 * Units; ++e) least[e % 4] = fminf(least[e % 4], scores.at(e % 4, e / 4));
    }
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const int64_t i = query_tile * half_query_tile + Scores<4>::row(r);
      if (i < job.count) job.scores[i * job.groups + tile * half_tile_groups + quad_lane()] = least[r];
    }
  }
}

GABLE_KERNEL(score, NearestArguments, nearest_threads, 4) { score_tiles<4>(args); }
GABLE_KERNEL(score_small_groups, NearestArguments, nearest_threads) { score_tiles<1>(args); }

// Each point is a group. A warp takes one tile of four units, and neighbouring warps write the rest of its rows.
GABLE_KERNEL(score_points, NearestArguments, nearest_threads, 4) {
  const NearestJob& job = args.job;
  if (own_task() >= args.tasks) return;
  const int64_t tiles = job.groups / (4 * unit_rows), query_tile = own_task() / tiles, unit = own_task() % tiles * 4;
  const Scores<4> scores = score_units<4>(job, query_tile, unit);
#pragma unroll
  for (int e = 0; e < 16; ++e) {
    const int r = e / 4, u = e % 4;
    const int64_t i = query_tile * half_query_tile + Scores<4>::row(r);
    Pack<float, 4> own;
#pragma unroll
    for (int p = 0; p < 4; ++p) own[p] = fminf(scores.at(r, 4 * u + p), op::highest<float>());
    if (i < job.count) store_pack(job.scores + i * job.groups + (unit + u) * unit_rows + 4 * quad_lane(), own);
  }
}

}  // namespace gable::detail::gpu
