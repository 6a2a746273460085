#include "gpu/kernels/nearest/exact.cuh"
#include "gpu/kernels/ordering/network.cuh"

// Neighbours from fine scores, which are almost always the squared distances to well within a float's rounding. A few
// lanes take a query, list the points that pass its bar, and sort them in registers. The whole warp takes an exact
// distance where a score is in doubt, and runs the exact stage for a query of which too many points pass.
//
// Further parameters: `query_lanes`; `held`, the scores in each lane from which the bar is found; and `items`, that
// each lane sorts.
namespace gable::detail::gpu {

constexpr int sorted = query_lanes * items;
/// A score that is being sorted has its row in its last bits.
constexpr uint64_t row_bits = most_fine_points - 1;

__device__ inline int query_lane() { return lane_id() % query_lanes; }
__device__ inline int first_of(uint64_t votes) { return __ffs(static_cast<int>(votes)) - 1; }

/// How far a score may be from the truth. A product's rounding is relative to (|q| + |p|)², which is at most 8 |q|²
/// plus twice the squared distance. The second part, and what the row overwrites, stay below 2⁻³⁴ of the score.
struct FineError {
  double of_query;

  __device__ FineError(double square, int64_t dims) : of_query(square * static_cast<int>(dims + 16) * 0x1p-49) {}
  __device__ double at(double score) const { return of_query + 0x1p-34 * score; }
};

/// The upper word of a double, read as a float, is in the same order, and is NaN if the double is not finite.
__device__ inline float upper_word(double x) {
  return __builtin_bit_cast(float, static_cast<unsigned>(bits_of(x) >> 32));
}
__device__ inline double last_double_with(float upper) {
  return __builtin_bit_cast(double, uint64_t{bits_of(upper)} << 32 | ~0U);
}

/// Returns how many points pass, and lists their rows if there is room to sort them.
__device__ inline int list_passing(const float* upper_words, int length, float bar, int* rows) {
  int count = 0;
#pragma unroll 1
  for (int first = 0; first < length; first += held * query_lanes) {
    const int at = first + query_lane();
    unsigned passing = 0;
#pragma unroll
    for (int e = 0; e < held; ++e) {
      const float word =
          e * query_lanes < length - at ? (upper_words + 2 * at)[2 * e * query_lanes] : op::highest<float>();
      if (word <= bar) passing |= 1U << e;
    }
    const int through = scan_lanes(__popc(passing));
    const int base = count - shuffle(through - __popc(passing), 0, query_lanes);
    int end = base + through;
    count = shuffle(end, query_lanes - 1, query_lanes);
    for (; passing != 0 && count <= sorted; passing &= passing - 1) rows[--end] = at + first_of(passing) * query_lanes;
  }
  return count;
}

/// A bit for each of a lane's sorted scores, up to the k-th and its rivals, that has lost too many digits or could
/// change places with the one before or after it.
__device__ inline unsigned doubts_about(const double (&own)[items], double kth, const FineError& error) {
  const double before = shuffle_up(own[items - 1], 1), furthest = kth + 4 * error.at(kth);
  unsigned is_close = 0, is_rough = 0, matters = 0;
#pragma unroll
  for (int e = 0; e < items; ++e) {
    const double gap = 4 * error.at(own[e]);
    if ((e > 0 || query_lane() > 0) && own[e] - (e > 0 ? own[larger(e - 1, 0)] : before) <= gap) is_close |= 1U << e;
    if (gap > 0x1p-28 * own[e]) is_rough |= 1U << e;
    if (own[e] <= furthest) matters |= 1U << e;
  }
  const unsigned next_is_close = ballot((is_close & 1) != 0) >> (lane_id() + 1) & 1;
  return (is_rough | is_close | is_close >> 1 | next_is_close << (items - 1)) & matters;
}

__device__ inline double exact_square(const NearestJob& job, int64_t i, int64_t row) {
  const T *const query = job.query<T>(i), *const point = job.point<T>(row);
  double sum = 0;
#pragma unroll 2
  for (int j = lane_id(); j < job.dims; j += warp_size) sum += squared_magnitude(double{query[j]} - point[j]);
  return reduce_lanes(sum);
}

/// Sorts each query's list by odd-even transposition, which takes as many rounds as the furthest candidate has to go.
__device__ inline void restore_order(Candidate* list) {
  for (bool moves = true; moves; moves = ballot(moves) != 0) {
    moves = false;
    for (int parity = 0; parity < 2; ++parity) {
      sync_warp();
      for (int j = 2 * lane_id() + parity; j < items * warp_size; j += 2 * warp_size) {
        if ((j + 1) % sorted == 0) continue;
        const Candidate a = list[j], b = list[j + 1];
        if (b < a) list[j] = b, list[j + 1] = a, moves = true;
      }
    }
  }
  sync_warp();
}

GABLE_KERNEL(rank, NearestArguments, nearest_threads, items > 16 ? 3 : items > 8 || held > 16 ? 5 : 8) {
  const NearestJob& job = args.job;
  const int64_t first_query = (int64_t{blockIdx.x} * (blockDim.x / warp_size) + warp_id()) * (warp_size / query_lanes);
  if (first_query >= job.count) return;
  const auto query_of = [&](int lane) { return first_query + lane / query_lanes; };
  const int64_t i = smaller(query_of(lane_id()), job.count - 1);
  const double* const scores = args.fine_scores + i * job.groups;
  const float* const upper_words = reinterpret_cast<const float*>(scores) + 1;
  const FineError error(args.fine_squares[i], job.dims);
  const float kth = kth_score<held, query_lanes, 2>(upper_words, job.groups, job.k, args.enough);
  const double reached = last_double_with(kth > 0 ? kth : 0), bar = reached + 4 * error.at(reached);
  const bool has_bar = upper_word(bar) < op::highest<float>();

  Candidate *const warp_list = own_list(args), *const list = warp_list + lane_id() / query_lanes * sorted;
  int* const rows = reinterpret_cast<int*>(list);
  int count = list_passing(upper_words, job.groups, has_bar ? upper_word(bar) : 0, rows);
  const bool is_wanted = i == query_of(lane_id()), is_listed = is_wanted && has_bar && count <= sorted;
  if (!is_listed) count = 0;
  sync_warp();
  double own[items];
#pragma unroll
  for (int e = 0; e < items; ++e) {
    const int j = e * query_lanes + query_lane();
    const unsigned row = j < count ? rows[j] : 0;
    const double score = j < count ? scores[row] : 0x1p1000;
    own[e] = __builtin_bit_cast(double, (bits_of(score > 0 ? score : 0) & ~row_bits) | row);
  }
  if (ballot(count > 1) != 0) sort_in_lanes<query_lanes>(own);
  sync_warp();
#pragma unroll
  for (int e = 0; e < items; ++e)
    list[query_lane() * items + e] = {order_key(own[e], false) & ~row_bits,
                                      static_cast<int64_t>(bits_of(own[e]) & row_bits)};
  sync_warp();

  unsigned doubts = doubts_about(own, is_listed ? number_of_key<double>(list[job.k - 1].key, false) : -1, error);
  if (uint64_t votes = ballot(is_listed && doubts != 0); votes != 0) {
    for (; votes != 0; votes = ballot(is_listed && doubts != 0)) {
      const int lane = first_of(votes);
      Candidate& doubted = warp_list[lane * items + first_of(shuffle(doubts, lane))];
      const double square = exact_square(job, query_of(lane), doubted.row);
      sync_warp();
      if (lane_id() == lane) doubted.key = order_key(square, false), doubts &= doubts - 1;
    }
    restore_order(warp_list);
  }
#pragma unroll 1
  for (int j = query_lane(); is_listed && j < job.k; j += query_lanes) write_neighbour(job, i, j, list[j]);

#pragma unroll 1
  for (uint64_t votes = ballot(is_wanted && !is_listed && query_lane() == 0); votes != 0; votes &= votes - 1) {
    const int64_t query = query_of(first_of(votes));
    sync_warp();
    search_exactly(args, query, args.fine_scores + query * job.groups,
                   shuffle(has_bar ? bar : op::highest<double>(), first_of(votes)), {~uint64_t{0}, job.point_count});
  }
}

}  // namespace gable::detail::gpu
