#pragma once

// Reductions along memory. A line goes to `along` threads of each of `segments` blocks. Each input is read once.
#include "gpu/kernels/expression/line_totals.cuh"

namespace gable::detail::gpu::fused {

__device__ inline void reduce_line(const Arguments& args, Accumulators& totals, Index line, int segment) {
  const Geometry& g = args.geometry;
  const auto length = static_cast<Index>(g.length);
  const Index start = line * length, packs = length / pack_size;
  const Position p = position_of(g, start);
  const auto place = [&](Index at) { return one_axis ? Position{p.i, p.j, at} : position_of(g, start + at); };
  // A warp's accesses follow each other, so those that straddle cache lines share them.
  const int rank = threadIdx.x & (g.along - 1);
  const Index first = (segment * g.along + rank / warp_size * warp_size) * packs_at_once + rank % warp_size;
  steps<false>(args, &totals, first, smaller(g.along, warp_size), g.segments * g.along * packs_at_once, packs,
               [&](Index item) { return place(item * pack_size); });
  if (pack_size == 1 || segment > 0) return;
#pragma unroll 1
  for (Index at = packs * pack_size + rank; at < length; at += g.along) step<1, 1>(args, &totals, at, 1, length, place);
}

GABLE_KERNEL(reduce_lines, Arguments, block_threads, least_blocks) {
  const Geometry& g = args.geometry;
  const unsigned first = g.segments == 1 ? blockIdx.x : blockIdx.x / g.segments;
  const int segment = blockIdx.x - first * g.segments;
  for (int64_t top = int64_t{first} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    const auto line = static_cast<Index>(top + (threadIdx.x >> (__ffs(g.along) - 1)));
    Accumulators totals;
    if (line < g.lines) reduce_line(args, totals, line, segment);
    finish_line(args, totals, g.along, line, segment);
  }
}

}  // namespace gable::detail::gpu::fused
