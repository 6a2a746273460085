#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/nearest/arguments.hpp"
#include "portable/order_key.hpp"

// The exact stage. A warp takes a query, finds its bar, and queues the groups that pass it. Their points go four at a
// time to teams of a few lanes. Those that may be among the k nearest go to a list in shared memory, which is sorted
// and cut back whenever it is full. Warps that share a query each take some of the groups, and then merge their lists.
//
// Parameters: T; and `held`, the scores in each lane from which the bar is found, or 0 if the job has it.
namespace gable::detail::gpu {

struct Candidate {
  uint64_t key;
  int64_t row;

  __device__ bool operator<(const Candidate& other) const {
    return key < other.key || (key == other.key && row < other.row);
  }
};

/// By the bitonic network, in which what lies past the end counts as last and so never moves.
__device__ inline void sort_candidates(Candidate* list, int count) {
  for (int half = 1; half < count; half *= 2) {
    for (int distance = half; distance > 0; distance /= 2) {
      sync_warp();
      for (int pair = lane_id();; pair += warp_size) {
        const int first = pair + (pair & -distance), second = first ^ (distance == half ? 2 * half - 1 : distance);
        if (first >= count) break;
        if (second >= count) continue;
        const Candidate a = list[first], b = list[second];
        if (b < a) list[first] = b, list[second] = a;
      }
    }
  }
  sync_warp();
}

/// Calls `write(place, candidate)` for the first `wanted` of the list.
template <class Write>
__device__ inline void in_order(Candidate* list, int count, int wanted, const Write& write) {
  if (count > warp_size) {
    sort_candidates(list, count);
    for (int j = lane_id(); j < wanted; j += warp_size) write(j, list[j]);
    return;
  }
  sync_warp();
  const Candidate own = list[smaller(lane_id(), count - 1)];
  int place = 0;
#pragma unroll 4
  for (int other = 0; other < count; ++other) place += list[other] < own;
  if (lane_id() < count && place < wanted) write(place, own);
}

__device__ inline int votes_before(uint64_t votes) { return __popcll(votes & ((uint64_t{1} << lane_id()) - 1)); }

/// A score that k groups reach, and few others do. Each lane keeps the least of every `Held` warps' worth of scores,
/// and the k-th of those is found by dropping the first few, or by bisection.
template <int Held>
__device__ inline float kth_score(const float* scores, int groups, int k) {
  constexpr int most_dropped = 8;
  const float none = op::highest<float>();
  float least[Held], low = none, high = -none;
  for (float& each : least) each = none;
#pragma unroll 2
  for (int first = lane_id(); first < groups; first += Held * warp_size) {
#pragma unroll
    for (int e = 0; e < Held; ++e)
      least[e] = fminf(least[e], first + e * warp_size < groups ? scores[first + e * warp_size] : none);
  }
  const auto least_of_all = [&] {
    float own = none;
#pragma unroll
    for (const float each : least) own = fminf(own, each);
    low = reduce_lanes(own, [](float a, float b) { return fminf(a, b); });
    return own == low;
  };
  bool has_least = least_of_all();
  if (Held <= 8 && k <= most_dropped) {  // more scores would not stay in registers
#pragma unroll 1
    for (int dropped = 1; dropped < k; ++dropped) {
      bool drops = votes_before(ballot(has_least)) == 0;
#pragma unroll
      for (float& each : least) {
        if (drops && each == low) each = none, drops = false;
      }
      has_least = least_of_all();
    }
    return low;
  }

#pragma unroll
  for (const float each : least) high = each < none ? fmaxf(high, each) : high;
  high = reduce_lanes(high, [](float a, float b) { return fmaxf(a, b); });
  float found = none;
#pragma unroll 1
  for (int round = 0; round < 40; ++round) {
    const float middle = round == 0 ? high : low / 2 + high / 2;
    int reached = 0;
#pragma unroll
    for (const float each : least) reached += each <= middle;
    reached = reduce_lanes(reached);
    reached >= k ? found = high = middle : low = middle;
    if (reached >= k ? reached <= k + k / 8 + 1 : round == 0) break;
  }
  return found;
}

/// Each lane of a team gives its part of four sums, and gets the whole of the one that its last two bits name.
__device__ inline double sum_in_team(const double (&parts)[4], int lanes) {
  const auto fold = [](double first, double second, int bit) {
    const bool is_second = (lane_id() & bit) != 0;
    return (is_second ? second : first) + shuffle_xor(is_second ? first : second, bit);
  };
  double sum = fold(fold(parts[0], parts[1], 1), fold(parts[2], parts[3], 1), 2);
  for (int distance = 4; distance < lanes; distance *= 2) sum += shuffle_xor(sum, distance);
  return sum;
}

/// The same as `in_order` for the lists of all the block's warps, which are `pitch` apart.
template <class Write>
__device__ inline void merge_in_order(Candidate* list, int pitch, int count, int wanted, const Write& write) {
  __shared__ int counts[most_finishing_threads / warp_size];
  sort_candidates(list, count);
  if (lane_id() == 0) counts[warp_id()] = smaller(count, wanted);
  __syncthreads();
  for (int j = lane_id(); j < counts[warp_id()]; j += warp_size) {
    int place = 0;
    for (int warp = 0; warp < blockDim.x / warp_size; ++warp) {
      int low = 0;
      for (int high = counts[warp]; low < high;) {
        const int middle = (low + high) / 2;
        list[(warp - warp_id()) * pitch + middle] < list[j] ? low = middle + 1 : high = middle;
      }
      place += low;
    }
    if (place < wanted) write(place, list[j]);
  }
}

GABLE_KERNEL(finish, NearestArguments, most_finishing_threads, 2) {
  const NearestJob& job = args.job;
  const int warps = blockDim.x / warp_size, groups = static_cast<int>(job.groups);
  const int64_t i = args.shares ? blockIdx.x : int64_t{blockIdx.x} * warps + warp_id();
  if (i >= job.count) return;
  Candidate* const list = dynamic_shared<Candidate>() + warp_id() * args.room;
  int* const queue =
      reinterpret_cast<int*>(dynamic_shared<Candidate>() + warps * args.room) + warp_id() * queued_groups * warp_size;
  const T* const query = job.query<T>(i);
  const float* const scores = job.scores + i * groups;
  const bool is_scored = job.is_scored();

  float bar = op::highest<float>();
  Candidate limit{~uint64_t{0}, job.point_count};
  if (is_scored) {
    float score;
    if constexpr (held > 0) {
      score = kth_score<larger(held, 1)>(scores, groups, job.k);
    } else {
      score = job.best_scores[i * job.k + job.k - 1];
    }
    bar = job.margin.bar_for(score, job.squares[i]);
    const double reach = 1.001 * job.margin.reach_of(score, job.squares[i]) / job.rough_scale<T>();
    if (reach > 0x1p-1000 && reach < op::highest<double>())
      limit.key = order_key(is_same<T, float> ? reach * reach : reach, false);
  }

  const int lanes = 1 << args.lane_bits, lane = lane_id() & (lanes - 1), at_once = 4 * warp_size >> args.lane_bits;
  const unsigned group = job.group, own_slot = (lane_id() >> args.lane_bits) * 4 + lane % 4;
  int count = 0;
  const auto take_points = [&](unsigned first, unsigned end) {
    const unsigned slot = smaller(first + own_slot, end - 1), entry = slot / group;
    const int64_t row = int64_t{queue[entry]} * group + (slot - entry * group);
    const T* const own_point = job.point<T>(smaller(row, job.point_count - 1));
    const T* points[4];
    double sums[4] = {};
#pragma unroll
    for (int d = 0; d < 4; ++d) points[d] = job.point<T>(shuffle(smaller(row, job.point_count - 1), d, 4));
#pragma unroll 4
    for (int64_t j = lane; j < job.dims; j += lanes) {
      const double own = query[j];
#pragma unroll
      for (int d = 0; d < 4; ++d) sums[d] += squared_magnitude(own - points[d][j]);
    }
    const Candidate own{order_key(remoteness(sum_in_team(sums, lanes), query, own_point, job.dims), false), row};
    const bool counts = lane < 4 && first + own_slot < end && row < job.point_count && own < limit;
    const uint64_t votes = ballot(counts);
    if (counts) list[count + votes_before(votes)] = own;
    count += __popcll(votes);
    if (count + at_once <= args.room) return;
    sort_candidates(list, count);
    limit = list[(count = job.k) - 1];
  };

  constexpr int ahead = queued_groups / 2;
  // Warps that share a query take the groups in turn, since its neighbours may lie side by side.
  const int spacing = args.shares ? warps : 1, own_first = lane_id() * spacing + (args.shares ? warp_id() : 0);
  int queued = 0;
#pragma unroll 1
  for (int base = 0; base < groups; base += ahead * warp_size * spacing) {
    float own[ahead];
#pragma unroll
    for (int e = 0; e < ahead; ++e) {
      const int at = base + e * warp_size * spacing + own_first;
      own[e] = is_scored && at < groups ? scores[at] : bar;
    }
#pragma unroll
    for (int e = 0; e < ahead; ++e) {
      const int at = base + e * warp_size * spacing + own_first;
      const bool passes = at < groups && !(own[e] > bar);
      const uint64_t votes = ballot(passes);
      if (passes) queue[queued + votes_before(votes)] = at;
      queued += __popcll(votes);
    }
    if (queued <= ahead * warp_size && base + ahead * warp_size * spacing < groups) continue;
    sync_warp();
#pragma unroll 1
    for (unsigned first = 0; first < queued * group; first += at_once) take_points(first, queued * group);
    sync_warp();
    queued = 0;
  }
  const auto write = [&](int place, const Candidate& found) {
    const int64_t at = job.row_of(i) * job.k + place;
    static_cast<T*>(job.distances)[at] = distance_from<T>(number_of_key<double>(found.key, false));
    job.neighbours[at] = found.row;
  };
  args.shares ? merge_in_order(list, args.room, count, job.k, write) : in_order(list, count, job.k, write);
}

}  // namespace gable::detail::gpu
