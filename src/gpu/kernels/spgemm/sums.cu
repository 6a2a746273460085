#include "gpu/kernels/spgemm/terms.cuh"

// The values of C, for a known pattern. A team holds a row's columns and sums in shared memory, and finds each term's
// place by bisection. The terms that are added at once come from one row of B, so they meet in no sum and need no
// atomics. A row with more than `capacity` entries is cut into parts for the next launch. C's values are written once.
//
// Further parameters: T; and `alike`, the rows with the same columns that are summed at once. The columns of all but
// the first are written here.
namespace gable::detail::gpu {

using Sum = wide_t<T>;
struct Factors {
  T of_row[alike];
};

__device__ inline T value_of(const SpgemmMatrix& a, Index k) {
  return conj_if(a.conjugated, static_cast<const T*>(a.values)[k]);
}

/// Sums `count` of the `length` entries of a row of C, from its entry `first`. `trim` keeps their terms alone. If they
/// work `Together`, each of the block's teams takes a stretch of A's row, and their sums are then added in turn.
template <bool Together = false, class Trim>
__device__ __forceinline__ void sum_entries(const SpgemmArguments& args, const Team& team, int64_t row, Span of_a,
                                            int64_t first, int count, int64_t length, const Trim& trim) {
  const int pitch = team_pitch(args.capacity, team.size);
  Sum* const sums = dynamic_shared<Sum>() + team.index * pitch;
  const int plane = team.count * pitch;
  Index* const columns = reinterpret_cast<Index*>(dynamic_shared<Sum>() + alike * plane) + team.index * pitch;
  int span = args.capacity;
  while (span > 1 && !in_any_lane(2 * count > span)) span /= 2;
  const Offset* const listed = static_cast<const Offset*>(args.c.columns) + first;
#pragma unroll 4
  for (int i = team.rank; i < span; i += team.size) {
    columns[i] = i < count ? static_cast<Index>(listed[i]) : last_index;
#pragma unroll
    for (int r = 0; r < alike; ++r) sums[r * plane + i] = {};
  }
  sync_warp();

  bool fits = true;
  const auto factors_of = [&](Index k) {
    Factors factors;
#pragma unroll
    for (int r = 0; r < alike; ++r) factors.of_row[r] = value_of(args.a, k + r * (of_a.last - of_a.first));
    return factors;
  };
  Span own = of_a;
  if (Together) {
    const Index share = ceil_div(of_a.last - of_a.first, team.count);
    own.first += team.index * share;
    own.last = own.first + smaller(share, of_a.last - own.first);
  }
  for_each_term(
      args, team, own, factors_of, trim, [] { return true; },
      [&](const Factors* factors, const Index* places) {
        Index wanted[depth];
        T values[depth];
        const Index* found[depth];
#pragma unroll
        for (int d = 0; d < depth; ++d) {
          wanted[d] = places[d] >= 0 ? static_cast<const Index*>(args.b.columns)[places[d]] : -1;
          if (places[d] >= 0) values[d] = value_of(args.b, places[d]);
          found[d] = columns;
        }
#pragma unroll 1
        for (int half = span / 2; half > 0; half /= 2) {
#pragma unroll
          for (int d = 0; d < depth; ++d) found[d] += found[d][half] <= wanted[d] ? half : 0;
        }
#pragma unroll
        for (int d = 0; d < depth; ++d) {
          const bool adds = *found[d] == wanted[d];
          fits = fits && (adds || wanted[d] < 0);
#pragma unroll 1
          for (int group = 0; group < team.groups; ++group) {
            if (adds && group == team.group) {
              Sum* const to = sums + (found[d] - columns);
              Sum old[alike];
#pragma unroll
              for (int r = 0; r < alike; ++r) old[r] = to[r * plane];
#pragma unroll
              for (int r = 0; r < alike; ++r) to[r * plane] = old[r] + Sum(factors[d].of_row[r]) * Sum(values[d]);
            }
            sync_warp();
          }
        }
      });
  if (!fits && args.misfit.first != nullptr) args.misfit.report(row);
  if (Together) __syncthreads();
  for (int i = Together ? threadIdx.x : team.rank; i < count; i += Together ? spgemm_threads : team.size) {
#pragma unroll
    for (int r = 0; r < alike; ++r) {
      const Sum* const from = (Together ? dynamic_shared<Sum>() : sums) + r * plane + i;
      Sum sum = *from;
      for (int other = 1; Together && other < team.count; ++other) sum = sum + from[other * pitch];
      static_cast<T*>(args.c.values)[first + r * length + i] = static_cast<T>(sum);
      if (r > 0) static_cast<Offset*>(args.c.columns)[first + r * length + i] = columns[i];
    }
  }
  Together ? __syncthreads() : sync_warp();
}

GABLE_KERNEL(sum_rows, SpgemmArguments, spgemm_threads) {
  const Team team(args);
  for_each_task(team, given_count(args), [&](int64_t task, bool exists) {
    const int64_t row = exists ? given_row(args, task) : 0;
    const Offset* const offsets = static_cast<const Offset*>(args.c.offsets) + row;
    const Span of_a = Span::of_row(args.a, row);
    const int64_t first = offsets[0], count = offsets[1] - first;
    const bool is_short = exists && count <= args.capacity && of_a.last - of_a.first <= args.team_row;
    if (exists && !is_short && team.rank == 0) {
      const int64_t parts = larger<int64_t>(ceil_div(count, args.part_entries), 1);
      RowPart* const list =
          static_cast<RowPart*>(args.left.items) + atomicAdd(args.left.count, static_cast<unsigned long long>(parts));
      for (int64_t part = 0; part < parts; ++part) list[part] = {row, part};
    }
    sum_entries(args, team, row, is_short ? of_a : Span{}, first, is_short ? static_cast<int>(count) : 0, count,
                [](Span whole) { return whole; });
  });
}

__device__ inline RowPart given_part(const SpgemmArguments& args, uint64_t task) {
  return static_cast<const RowPart*>(args.given.items)[task];
}
__device__ inline bool needs_block(const SpgemmArguments& args, RowPart part) {
  const Span of_a = Span::of_row(args.a, part.row);
  return of_a.last - of_a.first >= args.block_row;
}

template <bool Together>
__device__ __forceinline__ void sum_part(const SpgemmArguments& args, const Team& team, RowPart own) {
  const Offset* const listed = static_cast<const Offset*>(args.c.columns);
  const Offset* const offsets = static_cast<const Offset*>(args.c.offsets) + own.row;
  const int64_t first = offsets[0] + own.part * args.capacity,
                last = smaller<int64_t>(first + args.capacity, offsets[1]);
  const int64_t left = own.part > 0 ? listed[first] : -1, right = last < offsets[1] ? listed[last] : -1;
  sum_entries<Together>(args, team, own.row, Span::of_row(args.a, own.row), first, static_cast<int>(last - first),
                        offsets[1] - offsets[0], [&](Span of_b) {
                          if (left >= 0) of_b.first = of_b.seek(args.b, left);
                          if (right >= 0) of_b.last = of_b.seek(args.b, right);
                          return of_b;
                        });
}

// A team is a warp here. The parts whose rows of A are long go first, with a block for each. Of the others, a warp
// takes the next when it is free, since their terms differ much in number.
GABLE_KERNEL(sum_parts, SpgemmArguments, spgemm_threads) {
  const Team team(args);
  const uint64_t tasks = *args.given.count;
  for (uint64_t first = blockIdx.x; first < tasks; first += uint64_t{gridDim.x} * warp_size) {
    const uint64_t own = first + lane_id() * gridDim.x;
    for (uint64_t left = ballot(own < tasks && needs_block(args, given_part(args, own))); left != 0; left &= left - 1)
      sum_part<true>(args, team, given_part(args, first + (__ffsll(static_cast<long long>(left)) - 1) * gridDim.x));
  }
  for (uint64_t task = (gridDim.x - 1 - blockIdx.x) * team.count + team.index; task < tasks;) {
    if (const RowPart own = given_part(args, task); !needs_block(args, own)) sum_part<false>(args, team, own);
    task = shuffle(lane_id() == 0 ? atomicAdd(args.left.count, 1ULL) : 0, 0) + gridDim.x * team.count;
  }
}

}  // namespace gable::detail::gpu
