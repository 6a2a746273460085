#pragma once

// Reductions along memory. A line goes to `along` threads of each of `segments` blocks; with more than one block, the
// last to finish merges what all have found, in a fixed order. Each input is read once.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

__device__ inline Accumulators merge_threads(const Accumulators& totals, int group) {
  return merge_group(totals, group, dynamic_shared<Accumulators>(), [](Accumulators a, const Accumulators& b) {
    a.merge(b);
    return a;
  });
}

/// Merges the threads' totals into the result of `line`. The whole block must call it.
__device__ inline void finish_line(const Arguments& args, Accumulators totals, int group, Index line, int segment) {
  const Geometry& g = args.geometry;
  totals = merge_threads(totals, group);
  if (g.segments > 1) {
    Accumulators* partials = static_cast<Accumulators*>(g.partials) + line * g.segments;
    if (threadIdx.x == 0) partials[segment] = totals;
    if (!is_last_block(g.counters + line, g.segments)) return;
    totals = {};
    for (int s = threadIdx.x; s < g.segments; s += block_threads) totals.merge(load<Cache::coherent>(partials + s));
    totals = merge_threads(totals, group);
  }
  if ((threadIdx.x & (group - 1)) == 0 && line < g.lines) {
    totals.finish(args, position_of(g, line * static_cast<Index>(g.length)));
  }
}

/// Elements `from` to `to` of a line, in packs of `Width`, shared among all of its threads.
template <int Width>
__device__ inline void reduce_run(const Arguments& args, Accumulators& totals, Index line, int segment, Index from,
                                  Index to) {
  constexpr int depth = packs_at_once * pack_size / Width;
  const Geometry& g = args.geometry;
  const Index start = line * static_cast<Index>(g.length);
  const Position p = position_of(g, start);
  const auto place = [&](Index item) {
    return one_axis ? Position{p.i, p.j, item * Width} : position_of(g, start + item * Width);
  };
  // A warp's accesses follow each other, so those that straddle cache lines share them.
  const int rank = threadIdx.x & (g.along - 1);
  const Index first = from / Width + (segment * g.along + rank / warp_size * warp_size) * depth + rank % warp_size;
#pragma unroll 1
  for (Index item = first; item < to / Width; item += g.segments * g.along * depth) {
    step<Width, depth>(args, &totals, item, smaller(g.along, warp_size), to / Width, place);
  }
}

GABLE_KERNEL(reduce_lines, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  const auto length = static_cast<Index>(g.length);
  const Index in_packs = g.packed ? length / pack_size * pack_size : 0;
  const unsigned first = g.segments == 1 ? blockIdx.x : blockIdx.x / g.segments;
  const int segment = blockIdx.x - first * g.segments;
  for (int64_t top = int64_t{first} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    const auto line = static_cast<Index>(top + (threadIdx.x >> (__ffs(g.along) - 1)));
    Accumulators totals;
    if (line < g.lines) {
      if (in_packs != 0) reduce_run<pack_size>(args, totals, line, segment, 0, in_packs);
      if (in_packs != length) reduce_run<1>(args, totals, line, segment, in_packs, length);
    }
    finish_line(args, totals, g.along, line, segment);
  }
}

}  // namespace gable::detail::gpu::fused
