#include "gpu/kernels/nearest/halves.cuh"

// The one nearest of a few thousand points, for each of many queries, with no scores stored. A warp keeps 32 queries in
// registers and scores all the points on tensor cores. The queries are read from memory once.
//
// A lane's scores form a table, with a row for each step and 8 columns. It keeps the least of each row and of each
// column: their best name its nearest point, and its second is the second best of one or the other. Each lane's nearest
// that passes the bar gets an exact distance. A query is left unsettled if a lane's second passes too.
//
// Further parameters: the `steps` of 16 coordinates, and the `width` of a load.
namespace gable::detail::gpu {

/// The two least of some scores, each of which has its number in place of its last bits.
struct TwoLeast {
  float first = 3e38F, second = 3e38F;

  __device__ void add(float score, unsigned number, unsigned mask) {
    const float numbered = __uint_as_float((__float_as_uint(score) & ~mask) | number);
    second = fminf(second, fmaxf(first, numbered));
    first = fminf(first, numbered);
  }
};

/// Four lanes take it together.
__device__ __forceinline__ double exact_remoteness(const NearestJob& job, const T* query, int row) {
  const T* const point = job.point<T>(row);
  double sum = 0;
#pragma unroll
  for (int e = 0; e < 4 * steps; e += width) {
    const int j = e / 4 * 16 + quad_lane() * 4 + e % 4;
    Pack<T, width> q = {}, p = {};
    if (j < job.dims) q = load_pack<width>(query + j), p = load_pack<width>(point + j);
#pragma unroll
    for (int w = 0; w < width; ++w) sum += squared_magnitude(static_cast<double>(q[w]) - p[w]);
  }
  return remoteness(reduce_lanes<4>(sum), query, point, job.dims);
}

GABLE_KERNEL(settle_queries, NearestArguments, nearest_threads, steps <= 4 ? 4 : steps <= 8 ? 3 : 2) {
  const NearestJob& job = args.job;
  const int64_t top = (int64_t{blockIdx.x} * (nearest_threads / 32) + threadIdx.x / 32) * half_query_tile;
  if (top >= job.count) return;
  const auto query = [&](int r) {
    return static_cast<const T*>(job.queries) + smaller(top + Scores<2>::row(r), job.count - 1) * job.dims;
  };
  const T scale = job.rough_scale<T>();
  Unit queries[steps][2];
  float square = 0;  // of the row that has this lane's number
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    float part = 0;
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const auto words = round_row<width>(job, query(r), step, scale, part);
      queries[step][r / 2][r % 2] = words[0], queries[step][r / 2][r % 2 + 2] = words[1];
    }
    part = reduce_lanes<4>(part);
    square = r == quad_lane() ? part : square;
  }

  // An infinity with a number in it would be a NaN.
  constexpr float far = 1e38F;
  const unsigned mask = (1U << args.step_bits) - 1;
  float columns[4][8];
  TwoLeast rows[4];
#pragma unroll
  for (int e = 0; e < 32; ++e) columns[e / 8][e % 8] = far;
  const Unit* points = static_cast<const Unit*>(job.packed_points) + threadIdx.x % 32;
  const float* squares = job.point_squares + 4 * quad_lane();
#pragma unroll 2
  for (int turn = 0; turn < args.tiles; ++turn, points += 64 * steps, squares += 2 * unit_rows) {
    Scores<2> scores;
    scores.add<true>(queries[0], points, 32 * steps, squares);
#pragma unroll
    for (int step = 1; step < steps; ++step) scores.add<false>(queries[step], points + 32 * step, 32 * steps, nullptr);
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      float least = far;
#pragma unroll
      for (int c = 0; c < 8; ++c)
        least = fminf(least, scores.at(r, c)), columns[r][c] = fminf(columns[r][c], scores.at(r, c));
      rows[r].add(least, turn, mask);
    }
  }

  int nearest[4];
  float own_best = 0;
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    TwoLeast by_column;
#pragma unroll
    for (int c = 0; c < 8; ++c) by_column.add(columns[r][c], c, 7);
    rows[r].second = fminf(rows[r].second, by_column.second);
    const unsigned turn = __float_as_uint(rows[r].first) & mask, c = __float_as_uint(by_column.first) & 7;
    nearest[r] = smaller<int>(turn / 2 * 64 + quad_lane() * 16 + turn % 2 * 8 + c, job.point_count - 1);
    const float best = reduce_lanes<4>(rows[r].first, [](float a, float b) { return fminf(a, b); });
    own_best = r == quad_lane() ? best : own_best;
  }
  const float own_bar = job.margin.bar_for(own_best, square);

  const int quad = threadIdx.x % 32 / 4 * 4;
  unsigned rivals[4];
  int winners[4];
  double distances[4];
  bool is_clear = true;
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    const float bar = shuffle(own_bar, r, 4);
    rivals[r] = ballot(!(rows[r].first > bar)) >> quad & 15;
    const bool is_doubtful = (ballot(!(rows[r].second > bar)) >> quad & 15) != 0;
    is_clear = r == quad_lane() ? !is_doubtful : is_clear;
    winners[r] = shuffle(nearest[r], __ffs(rivals[r] | 8) - 1, 4);
    rivals[r] &= is_doubtful ? 0 : rivals[r] - 1;
  }
#pragma unroll
  for (int r = 0; r < 4; ++r) distances[r] = exact_remoteness(job, query(r), winners[r]);
  double own_distance = 0;
  int own_winner = 0;
#pragma unroll
  for (int r = 0; r < 4; ++r) {
#pragma unroll 1
    for (; ballot(rivals[r] != 0) != 0; rivals[r] &= rivals[r] - 1) {
      const int rival = shuffle(nearest[r], __ffs(rivals[r] | 8) - 1, 4);
      const double distance = exact_remoteness(job, query(r), rival);
      if (distance < distances[r] || (distance == distances[r] && rival < winners[r]))
        distances[r] = distance, winners[r] = rival;
    }
    if (r == quad_lane()) own_distance = distances[r], own_winner = winners[r];
  }
  const int64_t i = top + Scores<2>::row(quad_lane());
  if (i >= job.count) return;
  static_cast<T*>(job.distances)[i] = distance_from<T>(own_distance);
  job.neighbours[i] = own_winner;
  if (!is_clear) args.unsettled[atomicAdd(args.unsettled_count, 1ULL)] = i;
}

}  // namespace gable::detail::gpu
