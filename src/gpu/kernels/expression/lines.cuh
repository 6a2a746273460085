#pragma once

// Reductions along memory. A line goes to `along` threads of each of `splits` blocks; with more than one block, the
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
__device__ inline void finish_line(const Arguments& args, Accumulators totals, int group, Index line, int split) {
  const Geometry& g = args.geometry;
  totals = merge_threads(totals, group);
  if (g.splits > 1) {
    Accumulators* partials = static_cast<Accumulators*>(g.partials) + line * g.splits;
    if (threadIdx.x == 0) partials[split] = totals;
    if (!is_last_block(g.counters + line, g.splits)) return;
    totals = {};
    for (int s = threadIdx.x; s < g.splits; s += block_threads) totals.merge(load<Cache::coherent>(partials + s));
    totals = merge_threads(totals, group);
  }
  if ((threadIdx.x & (group - 1)) == 0 && line < g.lines) {
    totals.finish(args, position_of(g, line * static_cast<Index>(g.length)));
  }
}

/// The elements from `start` that make `count` packs, among `workers` threads.
template <int Width>
__device__ inline void reduce_run(const Arguments& args, Accumulators& totals, Index start, Index count, Index first,
                                  int spacing, Index workers) {
#pragma unroll 1
  for (; first < count; first += workers * reduce_depth) {
    step<Width, reduce_depth>(args, &totals, first, spacing, count,
                              [&](Index item) { return position_of(args.geometry, start + item * Width); });
  }
}

GABLE_KERNEL(reduce_lines, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  const auto length = static_cast<Index>(g.length);
  const int split = blockIdx.x % g.splits;
  const Index first = split * g.along * reduce_depth + (threadIdx.x & (g.along - 1));
  const Index in_packs = g.packed ? length / pack_size * pack_size : 0;
  for (int64_t top = int64_t{blockIdx.x / g.splits} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    const auto line = static_cast<Index>(top + threadIdx.x / g.along);
    Accumulators totals;
    if (line < g.lines) {
      const Index start = line * length;
      reduce_run<pack_size>(args, totals, start, in_packs / pack_size, first, g.along, g.along * g.splits);
      reduce_run<1>(args, totals, start + in_packs, length - in_packs, first, g.along, g.along * g.splits);
    }
    finish_line(args, totals, g.along, line, split);
  }
}

}  // namespace gable::detail::gpu::fused
