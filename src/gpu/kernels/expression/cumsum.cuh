#pragma once

// Running sums, along memory or across it. A block takes `across` lines with `along` threads on each. They go through
// a line in rounds, in which each thread has a run of `scan_items` elements. Few and long lines are cut into
// segments: `sum_segments` then reads the input once before `cumsum` does, and `scan_segments` runs between the two.
//
// Runs, rounds and segments are nested Pieces (portable/running_sum.hpp), so a sum never moves against its term. Within
// a round, Sklansky's scan (1960) keeps that too, since each step adds one and the same number to a whole half.
#include "portable/running_sum.hpp"

namespace gable::detail::gpu::fused {

using Total = sum_t<Value>;
constexpr int scan_items = packs_at_once;
/// Rounds whose loads are in flight together.
constexpr int scan_depth = scan_items > 4 ? 1 : 2;

/// Each thread's `own` as a piece of the sum of its `group` of lanes, a power of two. That sum goes to `all`.
__device__ inline Piece<Total> scan_in_warp(Total own, int group, Total& all) {
  Total end = own;
#pragma unroll
  for (int half = 1; half < warp_size; half *= 2) {
    if (half >= group) break;
    const Total left = shuffle(end, (lane_id() & -2 * half) + half - 1);
    if ((lane_id() & half) != 0) end = left + end;
  }
  all = shuffle(end, lane_id() | (group - 1));
  const Total before = shuffle_up(end, 1);
  return {own, (lane_id() & (group - 1)) == 0 ? 0 : before, end};
}

/// The same for the `along` threads of a line along memory. The whole block must call it.
__device__ inline Piece<Total> scan_along(const Geometry& g, Total own, Total& all) {
  const Piece<Total> run = scan_in_warp(own, smaller(g.along, warp_size), all);
  if (g.along <= warp_size) return run;
  __shared__ Total of_warp[block_threads / warp_size];
  __syncthreads();
  if (lane_id() == 0) of_warp[warp_id()] = all;
  __syncthreads();
  const int warps = g.along / warp_size;
  Total before = all = 0;
  for (int w = warp_id() & -warps; w <= (warp_id() | (warps - 1)); ++w) {
    if (w == warp_id()) before = all;
    all += of_warp[w];
  }
  return {own, before + run.start, before + run.end};
}

/// The same across memory, where a line's threads lie `across` apart, and this one is number `rank`.
__device__ inline Piece<Total> scan_across(const Geometry& g, int rank, Total own, Total& all) {
  all = own;
  if (g.along == 1) return {own, 0, own};
  __shared__ Total ends[block_threads];
  const auto of_rank = [&](int other) { return ends[threadIdx.x + (other - rank) * g.across]; };
  Total end = own;
  __syncthreads();
  ends[threadIdx.x] = end;
  __syncthreads();
  // A step writes only the upper halves, and reads only the lower.
  for (int half = 1; half < g.along; half *= 2) {
    if ((rank & half) != 0 && rank < g.along) ends[threadIdx.x] = end = of_rank((rank & -2 * half) + half - 1) + end;
    __syncthreads();
  }
  if (rank >= g.along) return {};
  all = of_rank(g.along - 1);
  return {own, rank > 0 ? of_rank(rank - 1) : 0, end};
}

__device__ inline Piece<Total>* segments_of(const Geometry& g, int64_t line) {
  return static_cast<Piece<Total>*>(g.partials) + line * g.segments;
}

/// One segment of each of a block's lines, read `Width` elements at a time. It `Stores` the running sums, or else the
/// segment's total.
template <int Width, bool Stores>
class SegmentWalk {
 public:
  __device__ SegmentWalk(const Arguments& args, int64_t group)
      : args_(args),
        g_(args.geometry),
        rank_(across_memory ? threadIdx.x / g_.across : threadIdx.x & (g_.along - 1)),
        line_(group * g_.across + (across_memory ? threadIdx.x % g_.across : threadIdx.x / g_.along)),
        length_(line_ < g_.lines && rank_ < g_.along ? static_cast<Index>(g_.length) : 0),
        origin_(position_of(g_, static_cast<Index>(across_memory ? line_ : line_ * g_.length))) {
    if (across_memory) origin_.i = quotient<Index>(static_cast<Index>(line_), g_.inner);
  }

  __device__ void run() {
    const int segment = g_.segments > 1 ? blockIdx.x % g_.segments : 0;
    const Index span = g_.along * scan_items;
    const auto extent =
        static_cast<Index>(g_.segments > 1 ? round_up(ceil_div(g_.length, g_.segments), span) : g_.length);
    if (Stores && g_.segments > 1 && length_ != 0) segment_ = segments_of(g_, line_)[segment];
    const Index end = smaller((segment + 1) * extent, static_cast<Index>(g_.length));
    const auto load_run = [&](Inputs<Width>(&run)[packs], Index first) {
#pragma unroll
      for (int n = 0; n < packs; ++n) {
        if (first + n * Width < smaller(end, length_)) run[n].load(args_, place(first + n * Width));
      }
    };
    Inputs<Width> inputs[scan_depth][packs];
#pragma unroll
    for (int d = 0; d < scan_depth; ++d) load_run(inputs[d], segment * extent + rank_ * scan_items + d * span);
#pragma unroll 1
    for (Index top = segment * extent; top < end; top += scan_depth * span) {
#pragma unroll
      for (int d = 0; d < scan_depth; ++d) {
        if (top + d * span >= end) break;
        const Index first = top + d * span + rank_ * scan_items;
        Total sums[scan_items];
        sum_run(inputs[d], first, sums);
        load_run(inputs[d], first + scan_depth * span);
        finish_round(sums, first);
      }
    }
    if (!Stores && length_ != 0 && rank_ == 0) segments_of(g_, line_)[segment].total = rounds_.value;
  }

 private:
  static constexpr int packs = scan_items / Width;

  __device__ Position place(Index at) const {
    return across_memory ? Position{origin_.i, at, origin_.k} : Position{origin_.i, origin_.j, at};
  }

  __device__ void sum_run(const Inputs<Width> (&inputs)[packs], Index first, Total (&sums)[scan_items]) const {
    Total own = 0;
#pragma unroll
    for (int n = 0; n < packs; ++n) {
      Outputs<Width> terms = {};
      Accumulators none;
#pragma unroll
      for (int v = 0; v < Width; ++v) {
        if (first + n * Width < length_) compute(args_, inputs[n], place(first + n * Width), v, terms, none);
        sums[n * Width + v] = own += terms.y0[v];
      }
    }
  }

  __device__ void finish_round(const Total (&sums)[scan_items], Index first) {
    const Total own = sums[scan_items - 1];
    Total all;
    const Piece<Total> in_round = across_memory ? scan_across(g_, rank_, own, all) : scan_along(g_, own, all);
    Piece<Total> run = next_piece(rounds_, all).holding(in_round);
    if (!Stores) return;
    if (g_.segments > 1) run = segment_.holding(run);
    Pack<Value, scan_items> results;
#pragma unroll
    for (int e = 0; e < scan_items; ++e) results[e] = static_cast<Value>(run(sums[e]));
    Index spacing = Width;
    if constexpr (!across_memory && packs > 1) {
      // A warp exchanges its runs, so that each store fills whole sectors.
      __shared__ Pack<Value, scan_items> runs[block_threads];
      const int lanes = smaller(g_.along, warp_size), lane = rank_ & (lanes - 1);
      sync_warp();
      runs[threadIdx.x] = results;
      sync_warp();
      spacing = lanes * Width;
      first += lane * (Width - scan_items);
      const Value* const from = reinterpret_cast<const Value*>(runs + (threadIdx.x - lane)) + lane * Width;
#pragma unroll
      for (int e = 0; e < scan_items; ++e) results[e] = from[e / Width * spacing + e % Width];
    }
#pragma unroll
    for (int n = 0; n < packs; ++n) {
      Outputs<Width> outputs;
#pragma unroll
      for (int v = 0; v < Width; ++v) outputs.y0[v] = results[n * Width + v];
      if (first + n * spacing < length_) outputs.store(args_, place(first + n * spacing));
    }
  }

  const Arguments& args_;
  const Geometry& g_;
  int rank_;
  int64_t line_;
  Index length_;  ///< 0 for a thread that has no line
  Position origin_;
  RunningSum<Value> rounds_;
  Piece<Total> segment_ = {};
};

template <bool Stores>
__device__ inline void walk_segments(const Arguments& args) {
  const Geometry& g = args.geometry;
  for (int64_t group = blockIdx.x / g.segments; group * g.across < g.lines; group += gridDim.x) {
    SegmentWalk<pack_size, Stores>(args, group).run();
  }
}

GABLE_KERNEL(sum_segments, Arguments, block_threads) { walk_segments<false>(args); }

/// A warp on each line.
GABLE_KERNEL(scan_segments, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  const int64_t line = (int64_t{blockIdx.x} * block_threads + threadIdx.x) / warp_size;
  if (line >= g.lines) return;
  Piece<Total>* const segments = segments_of(g, line);
  RunningSum<Value> rounds;
  for (int s = lane_id(); s - lane_id() < g.segments; s += warp_size) {
    Total all;
    const Piece<Total> in_round = scan_in_warp(s < g.segments ? segments[s].total : 0, warp_size, all);
    const Piece<Total> segment = next_piece(rounds, all).holding(in_round);
    if (s < g.segments) segments[s] = segment;
  }
}

GABLE_KERNEL(cumsum, Arguments, block_threads) { walk_segments<true>(args); }

}  // namespace gable::detail::gpu::fused
