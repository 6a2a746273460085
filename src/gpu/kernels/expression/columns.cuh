#pragma once

// Reductions across memory. A block takes `across` packs of neighbouring columns, with `along` threads on each, and
// `segments` blocks take turns at the rows; the last of them to finish merges. Each input is read once.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

/// Merges each column of threads into its first. The whole block must call it.
template <int Width>
__device__ inline void merge_rows(const Geometry& g, Accumulators (&totals)[Width], int row) {
  constexpr int together = merged_together(sizeof(Accumulators), Width);
  Accumulators* const shared = dynamic_shared<Accumulators>() + threadIdx.x;
#pragma unroll
  for (int first = 0; first < Width; first += together) {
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

template <int Width>
__device__ inline void reduce_tile(const Arguments& args, Index tile, int segment) {
  const Geometry& g = args.geometry;
  const int row = threadIdx.x / g.across;
  const int lane = threadIdx.x % g.across;
  const auto length = static_cast<Index>(g.length);
  const auto inner = static_cast<Index>(g.inner.value);
  const Index column = (tile * g.across + lane) * Width;
  const bool active = row < g.along && column < g.lines;
  const Index start = active ? column + quotient<Index>(column, g.inner) * inner * (length - 1) : 0;
  const Position p = position_of(g, start);
  const auto place = [&](Index r) { return one_axis ? Position{p.i, r, p.k} : position_of(g, start + r * inner); };

  constexpr int depth = packs_at_once * pack_size / Width;
  Accumulators totals[Width];
#pragma unroll 1
  for (Index r = segment * g.along * depth + row; active && r < length; r += g.segments * g.along * depth) {
    step<Width, depth, true>(args, totals, r, g.along, length, place);
  }
  merge_rows(g, totals, row);

  if (g.segments > 1) {
    using Partial = Accumulators[Width];
    Partial* partials = static_cast<Partial*>(g.partials) + tile * g.segments * g.across + lane;
#pragma unroll
    for (int v = 0; v < Width; ++v) {
      if (row == 0) partials[segment * g.across][v] = totals[v];
      totals[v] = {};
    }
    if (!is_last_block(g.counters + tile, g.segments)) return;
    constexpr int in_flight = larger<int>(2, 256 / sizeof(Partial));
#pragma unroll in_flight
    for (int s = active ? row : g.segments; s < g.segments; s += g.along) {
#pragma unroll
      for (int v = 0; v < Width; ++v) totals[v].merge(load<Cache::coherent>(&partials[s * g.across][v]));
    }
    merge_rows(g, totals, row);
  }
#pragma unroll
  for (int v = 0; v < Width; ++v) {
    if (active && row == 0) totals[v].finish(args, position_of(g, start + v));
  }
}

GABLE_KERNEL(reduce_columns, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  const int width = g.across * (g.packed ? pack_size : 1);
  for (Index tile = blockIdx.x / g.segments; int64_t{tile} * width < g.lines; tile += gridDim.x) {
    if (g.packed) {
      reduce_tile<pack_size>(args, tile, blockIdx.x % g.segments);
    } else {
      reduce_tile<1>(args, tile, blockIdx.x % g.segments);
    }
  }
}

}  // namespace gable::detail::gpu::fused
