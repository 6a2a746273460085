#pragma once

// Reductions across memory. A block takes `across` packs of neighbouring columns, with `along` threads on each, and
// `segments` blocks take turns at the rows; the last of them to finish merges. Each input is read once.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

/// Merges each column of threads into its first. The whole block must call it.
__device__ inline void merge_rows(const Geometry& g, Accumulators (&totals)[pack_size], int row) {
  constexpr int together = merged_together(sizeof(Accumulators), pack_size);
  Accumulators* const shared = dynamic_shared<Accumulators>() + threadIdx.x;
#pragma unroll
  for (int first = 0; first < pack_size; first += together) {
#pragma unroll 1
    for (int rows = g.along; rows > 1;) {
      const int kept = (rows + 1) / 2;
#pragma unroll
      for (int v = 0; v < together; ++v) {
        if (row >= kept && row < rows) shared[v * block_threads] = totals[first + v];
      }
      __syncthreads();
#pragma unroll
      for (int v = 0; v < together; ++v) {
        if (row + kept < rows) totals[first + v].merge(shared[v * block_threads + kept * g.across]);
      }
      rows = kept;
    }
    __syncthreads();
  }
}

__device__ inline void reduce_tile(const Arguments& args, Index tile, int segment) {
  const Geometry& g = args.geometry;
  const int row = threadIdx.x / g.across;
  const int lane = threadIdx.x % g.across;
  const auto length = static_cast<Index>(g.length);
  const auto inner = static_cast<Index>(g.inner.value);
  const Index column = (tile * g.across + lane) * pack_size;
  const bool active = row < g.along && column < g.lines;
  const Index start = active ? column + quotient<Index>(column, g.inner) * inner * (length - 1) : 0;
  const Position p = position_of(g, start);
  const auto place = [&](Index r) { return one_axis ? Position{p.i, r, p.k} : position_of(g, start + r * inner); };

  Accumulators totals[pack_size];
  const Index span = g.along * packs_at_once;
  steps<true>(args, totals, segment * span + row, g.along, g.segments * span, active ? length : 0, place);
  merge_rows(g, totals, row);

  if (g.segments > 1) {
    using Partial = Accumulators[pack_size];
    Partial* partials = static_cast<Partial*>(g.partials) + tile * g.segments * g.across + lane;
#pragma unroll
    for (int v = 0; v < pack_size; ++v) {
      if (row == 0) partials[segment * g.across][v] = totals[v];
      totals[v] = {};
    }
    if (!is_last_block(g.counters + tile, g.segments)) return;
    constexpr int in_flight = larger<int>(2, 128 / sizeof(Partial));
#pragma unroll 1
    for (int s = active ? row : g.segments; s < g.segments; s += in_flight * g.along) {
      // NVRTC 13.0 leaves the last row of an array of `Partial` without its initial values.
      Accumulators others[in_flight * pack_size];
#pragma unroll
      for (int e = 0; e < in_flight * pack_size; ++e) {
        const int other = s + e / pack_size * g.along, v = e % pack_size;
        if (other < g.segments) others[e] = load<Cache::coherent>(&partials[other * g.across][v]);
      }
#pragma unroll
      for (int e = 0; e < in_flight * pack_size; ++e) totals[e % pack_size].merge(others[e]);
    }
    merge_rows(g, totals, row);
  }
#pragma unroll
  for (int v = 0; v < pack_size; ++v) {
    if (active && row == 0) totals[v].finish(args, position_of(g, start + v));
  }
}

GABLE_KERNEL(reduce_columns, Arguments, block_threads, least_blocks) {
  const Geometry& g = args.geometry;
  for (Index tile = blockIdx.x / g.segments; int64_t{tile} * g.across * pack_size < g.lines; tile += gridDim.x)
    reduce_tile(args, tile, blockIdx.x % g.segments);
}

}  // namespace gable::detail::gpu::fused
