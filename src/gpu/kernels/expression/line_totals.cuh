#pragma once

// From each thread's totals to a line's result. With more than one block on a line, the last to finish merges what all
// have found, in a fixed order.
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

}  // namespace gable::detail::gpu::fused
