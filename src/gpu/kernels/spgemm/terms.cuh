#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/spgemm/arguments.hpp"

// How a team of lanes goes through the terms of a row of C = A B. Its lanes load as many entries of A at once, with the
// extents of their rows of B. Then each group of `lanes` lanes takes `depth` of those rows at a time. All the teams of
// a warp stay in step.
//
// Parameters: Index, of A and B; and Offset, the index of C.
namespace gable::detail::gpu {

constexpr int depth = 4;

__device__ inline bool in_any_lane(bool holds) { return ballot(holds) != 0; }

struct Team {
  __device__ explicit Team(const SpgemmArguments& args)
      : size(args.team),
        rank(threadIdx.x & (size - 1)),
        index(threadIdx.x >> (__ffs(size) - 1)),
        count(spgemm_threads >> (__ffs(size) - 1)),
        groups(size >> (__ffs(args.lanes) - 1)),
        group(rank >> (__ffs(args.lanes) - 1)) {}

  int size, rank;
  int index, count;  ///< in the block
  int groups, group;
};

/// Calls `work(task, exists)` for this team's share of `tasks`.
template <class Work>
__device__ __forceinline__ void for_each_task(const Team& team, int64_t tasks, const Work& work) {
#pragma unroll 1
  for (int64_t task = int64_t{blockIdx.x} * team.count + team.index; in_any_lane(task < tasks);
       task += int64_t{gridDim.x} * team.count) {
    work(task, task < tasks);
  }
}

/// The rows that a launch is given.
__device__ inline int64_t given_count(const SpgemmArguments& args) {
  return args.given.items != nullptr ? *args.given.count : args.rows / args.alike_rows;
}
__device__ inline int64_t given_row(const SpgemmArguments& args, int64_t task) {
  return args.given.items != nullptr ? static_cast<const int64_t*>(args.given.items)[task] : task * args.alike_rows;
}

__device__ inline void leave_row(const SpgemmArguments& args, int64_t row) {
  static_cast<int64_t*>(args.left.items)[atomicAdd(args.left.count, 1ULL)] = row;
}
__device__ inline void write_count(const SpgemmArguments& args, int64_t row, int64_t count) {
  for (int i = 0; i < args.alike_rows; ++i) args.counts[row + i] = count;
}

/// Follows every column.
constexpr Index last_index = ~(Index{1} << (8 * sizeof(Index) - 1));

/// The entries [`first`, `last`) of a matrix.
struct Span {
  Index first = 0, last = 0;

  __device__ static Span of_row(const SpgemmMatrix& a, int64_t row) {
    return {static_cast<const Index*>(a.offsets)[row], static_cast<const Index*>(a.offsets)[row + 1]};
  }
  /// The first whose column is at least `column`.
  __device__ Index seek(const SpgemmMatrix& a, int64_t column) const {
    Index low = first, high = last;
    while (low < high) {
      const Index middle = low + (high - low) / 2;
      (static_cast<const Index*>(a.columns)[middle] < column ? low = middle + 1 : high = middle);
    }
    return low;
  }
};

/// For the entries `of_a`, calls `take(factors, places)` with `depth` terms at a time: what `factor_of(k)` gives for
/// A's entry k, and an entry of B or -1. `trim` may shorten the rows of B, and the team stops once `goes_on()` fails.
template <class FactorOf, class Trim, class GoesOn, class Take>
__device__ __forceinline__ void for_each_term(const SpgemmArguments& args, const Team& team, Span of_a,
                                              const FactorOf& factor_of, const Trim& trim, const GoesOn& goes_on,
                                              const Take& take) {
  using Factor = decltype(factor_of(0));
  const int lane = team.rank & (args.lanes - 1);
#pragma unroll 1
  for (Index k = of_a.first; in_any_lane(k < of_a.last && goes_on()); k += team.size) {
    Span own;
    Factor own_factor = {};
    if (k + team.rank < of_a.last && goes_on()) {
      own_factor = factor_of(k + team.rank);
      own = trim(Span::of_row(args.b, static_cast<const Index*>(args.a.columns)[k + team.rank]));
    }
#pragma unroll 1
    for (int j = 0; j < team.size && in_any_lane(k + j < of_a.last); j += depth * team.groups) {
      Span rows[depth];
      Factor factors[depth];
      Index longest = 0;
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        const int source = j + d * team.groups + team.group;
        rows[d] = shuffle(own, source, team.size);
        if constexpr (sizeof(Factor) > 1) factors[d] = shuffle(own_factor, source, team.size);
        longest = larger(longest, rows[d].last - rows[d].first);
      }
#pragma unroll 1
      for (Index at = lane; in_any_lane(at < longest && goes_on()); at += args.lanes) {
        Index places[depth];
#pragma unroll
        for (int d = 0; d < depth; ++d) places[d] = at < rows[d].last - rows[d].first ? rows[d].first + at : -1;
        take(factors, places);
      }
    }
  }
}

}  // namespace gable::detail::gpu
