#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/nearest/arguments.hpp"
#include "portable/order_key.hpp"

// The exact stage. A warp takes a query, and queues the groups that pass its bar. Their points go four at a
// time to teams of a few lanes. Those that may be among the k nearest go to a list in shared memory, which is sorted
// and cut back whenever it is full. Warps that share a query each take some of the groups, and then merge their lists.
//
// Parameter: T.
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

template <int Lanes>
__device__ inline int sum_of_lanes(int own) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (Lanes == warp_size) return __reduce_add_sync(~0U, own);
#endif
  return reduce_lanes<Lanes>(own);
}

/// A score that k groups reach, and if possible no more than `enough`. Each of a query's `Lanes` keeps the least of
/// every `Held`-th of its scores, and the k-th of those is found by dropping the first few, or by bisection.
template <int Held, int Lanes = warp_size, int Stride = 1>
__device__ inline float kth_score(const float* scores, int groups, int k, int enough) {
  constexpr int most_dropped = 8;
  const float none = op::highest<float>();
  float least[Held], low = none, high = -none;
  const auto score_at = [&](int first, int e) {
    const int at = first + lane_id() % Lanes;
    return e * Lanes < groups - at ? (scores + Stride * at)[Stride * e * Lanes] : none;
  };
#pragma unroll
  for (int e = 0; e < Held; ++e) least[e] = score_at(0, e);
#pragma unroll(Lanes == warp_size ? 2 : 1)
  for (int first = Held * Lanes; first < groups; first += Held * Lanes) {
#pragma unroll
    for (int e = 0; e < Held; ++e) least[e] = fminf(least[e], score_at(first, e));
  }
  const auto least_of_all = [&] {
    float own = none;
#pragma unroll
    for (const float each : least) own = fminf(own, each);
    low = reduce_lanes<Lanes>(own, [](float a, float b) { return fminf(a, b); });
    return own == low;
  };
  bool has_least = least_of_all();
  if (k == 1) return low;
  if (Held <= 8 && Lanes == warp_size && k <= most_dropped) {  // more scores would not stay in registers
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
  high = reduce_lanes<Lanes>(high, [](float a, float b) { return fmaxf(a, b); });
  float found = none;
  bool goes_on = true;
#pragma unroll 1
  for (int round = 0; round < 40 && (Lanes == warp_size ? goes_on : ballot(goes_on) != 0); ++round) {
    const float middle = round == 0 ? high : low / 2 + high / 2;
    int reached = 0;
#pragma unroll
    for (const float each : least) reached += each <= middle;
    reached = sum_of_lanes<Lanes>(reached);
    reached >= k ? found = high = middle : low = middle;
    goes_on &= reached >= k ? reached > enough : round > 0;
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

__device__ inline Candidate* own_list(const NearestArguments& args) {
  return dynamic_shared<Candidate>() + warp_id() * args.room;
}

__device__ inline void write_neighbour(const NearestJob& job, int64_t i, int place, const Candidate& found) {
  const int64_t at = job.row_of(i) * job.k + place;
  static_cast<T*>(job.distances)[at] = distance_from<T>(number_of_key<double>(found.key, false));
  job.neighbours[at] = found.row;
}

/// Writes the results of query `i`. Its neighbours are in groups whose `scores` are not above the `bar`, and come
/// before the `limit`.
template <class Score>
__device__ __forceinline__ void search_exactly(const NearestArguments& args, int64_t i, const Score* scores, Score bar,
                                               Candidate limit) {
  const NearestJob& job = args.job;
  const int warps = blockDim.x / warp_size, groups = static_cast<int>(job.groups);
  Candidate* const list = own_list(args);
  int* const queue =
      reinterpret_cast<int*>(dynamic_shared<Candidate>() + warps * args.room) + warp_id() * queued_groups * warp_size;
  const T* const query = job.query<T>(i);
  const bool is_scored = job.is_scored();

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
    Score own[ahead];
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
  const auto write = [&](int place, const Candidate& found) { write_neighbour(job, i, place, found); };
  args.shares ? merge_in_order(list, args.room, count, job.k, write) : in_order(list, count, job.k, write);
}

}  // namespace gable::detail::gpu
