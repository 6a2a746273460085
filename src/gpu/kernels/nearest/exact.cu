#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/nearest/arguments.hpp"
#include "portable/order_key.hpp"

// The exact stage. A warp takes a query, and goes through the groups that pass its bar, with a few lanes for each
// point. Points that beat the k-th so far go to a list in shared memory, which is sorted and cut back whenever it is
// full.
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

__device__ inline int first_vote(uint64_t votes) { return __ffsll(static_cast<long long>(votes)) - 1; }

GABLE_KERNEL(finish, NearestArguments, nearest_threads) {
  // Each lane has the loads of so many points, and of so many scores, under way.
  constexpr int depth = 4, ahead = 8;
  const NearestJob& job = args.job;
  const int64_t i = int64_t{blockIdx.x} * (blockDim.x / warp_size) + warp_id();
  if (i >= job.count) return;
  Candidate* const list = dynamic_shared<Candidate>() + warp_id() * args.room;
  const T* const query = job.query<T>(i);
  const float bar = job.bar(i);
  const int lanes = 1 << args.lane_bits, lane = lane_id() & (lanes - 1), teams = warp_size >> args.lane_bits;

  int count = 0;
  Candidate limit{~uint64_t{0}, job.point_count};
  const auto take_points = [&](int64_t first, int64_t end) {
    const T* points[depth];
    double sums[depth] = {};
#pragma unroll
    for (int d = 0; d < depth; ++d) points[d] = job.point<T>(smaller(first + d * teams, end - 1));
#pragma unroll 2
    for (int64_t j = lane; j < job.dims; j += lanes) {
      const double own = query[j];
#pragma unroll
      for (int d = 0; d < depth; ++d) sums[d] += squared_magnitude(own - points[d][j]);
    }
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      for (int distance = 1; distance < lanes; distance *= 2) sums[d] += shuffle_xor(sums[d], distance);
      const Candidate own{order_key(remoteness(sums[d], query, points[d], job.dims), false), first + d * teams};
      const bool counts = lane == 0 && own.row < end && own < limit;
      const uint64_t votes = ballot(counts);
      if (counts) list[count + __popcll(votes & ((uint64_t{1} << lane_id()) - 1))] = own;
      count += __popcll(votes);
    }
    if (count + depth * teams <= args.room) return;
    sort_candidates(list, count);
    limit = list[(count = job.k) - 1];
  };

#pragma unroll 1
  for (int64_t base = 0; base < job.groups; base += ahead * warp_size) {
    unsigned passing = 0;
#pragma unroll
    for (int e = 0; e < ahead; ++e) {
      const int64_t group = base + e * warp_size + lane_id();
      const float score = group < job.groups && job.best_scores != nullptr ? job.scores[i * job.groups + group] : bar;
      passing |= (group < job.groups && !(score > bar) ? 1 : 0) << e;
    }
#pragma unroll 1
    for (uint64_t votes; (votes = ballot(passing != 0)) != 0;) {
      const int owner = first_vote(votes);
      const int64_t first = (base + shuffle(__ffs(passing) - 1, owner) * warp_size + owner) * job.group;
      if (lane_id() == owner) passing &= passing - 1;
      const int64_t end = smaller(first + job.group, job.point_count);
#pragma unroll 1
      for (int64_t row = first; row < end; row += depth * teams) take_points(row + (lane_id() >> args.lane_bits), end);
    }
  }
  sort_candidates(list, count);
  for (int j = lane_id(); j < job.k; j += warp_size) {
    static_cast<T*>(job.distances)[job.row_of(i) * job.k + j] =
        distance_from<T>(number_of_key<double>(list[j].key, false));
    job.neighbours[job.row_of(i) * job.k + j] = list[j].row;
  }
}

}  // namespace gable::detail::gpu
