#pragma once

// Softmax and log-softmax across memory, for short columns. A block takes `across` packs of neighbouring columns, with
// `along` threads on each, which keep their rows in registers. Each input is read once, and each result written once.
#include "gpu/kernels/expression/exponentials.cuh"

namespace gable::detail::gpu::fused {

/// Gives each thread of a pack of columns what they all have between them. The whole block must call it.
template <class T, int Width, class Combine>
__device__ inline void over_columns(const Geometry& g, T (&values)[Width], Combine combine) {
  if (g.along == 1) return;
  T* const shared = dynamic_shared<T>();
  __syncthreads();
#pragma unroll
  for (int v = 0; v < Width; ++v) shared[v * block_threads + threadIdx.x] = values[v];
  __syncthreads();
  // A thread takes one column of the tile, so that each is combined once.
  for (int column = threadIdx.x; column < Width * g.across; column += block_threads) {
    T* const own = shared + column / g.across * block_threads + column % g.across;
    T all = own[0];
#pragma unroll 8
    for (int rank = 1; rank < g.along; ++rank) all = combine(all, own[rank * g.across]);
    own[0] = all;
  }
  __syncthreads();
#pragma unroll
  for (int v = 0; v < Width; ++v) values[v] = shared[v * block_threads + threadIdx.x % g.across];
}

template <int Width>
__device__ inline void softmax_of_columns(const Arguments& args, Index tile) {
  constexpr int depth = column_softmax_rows;
  const Geometry& g = args.geometry;
  const int rank = threadIdx.x / g.across;
  const Index column = (tile * g.across + threadIdx.x % g.across) * Width;
  const Index item = quotient<Index>(column, g.inner), k = column - item * static_cast<Index>(g.inner.value);
  const int length = rank < g.along && column < g.lines ? static_cast<int>(g.length) : 0;
  const auto has = [&](int d) { return rank + d * g.along < length; };
  const auto place = [&](int d) { return Position{item, rank + d * g.along, k}; };

  Inputs<Width> inputs[depth];
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    if (has(d)) inputs[d].load(args, place(d));
  }
  Outputs<Width> rows[depth];
  Accumulators none;
  Value tops[Width];
#pragma unroll
  for (Value& top : tops) top = op::lowest<Value>();
#pragma unroll
  for (int d = 0; d < depth && has(d); ++d) {
#pragma unroll
    for (int v = 0; v < Width; ++v) {
      compute(args, inputs[d], place(d), v, rows[d], none);
      tops[v] = fmax(tops[v], rows[d].y0[v]);
    }
  }
  over_columns(g, tops, [](Value a, Value b) { return fmax(a, b); });

  Exponentials<Value> totals[Width] = {};
#pragma unroll
  for (int d = 0; d < depth && has(d); ++d) {
#pragma unroll
    for (int v = 0; v < Width; ++v) {
      const Value shifted = rows[d].y0[v] - shift_for(tops[v]), grown = totals[v].add(shifted);
      rows[d].y0[v] = logarithmic ? shifted : grown;
    }
  }
  over_columns(g, totals, Plus());
  Value norms[Width];
#pragma unroll
  for (int v = 0; v < Width; ++v) norms[v] = norm_of(totals[v]);
#pragma unroll
  for (int d = 0; d < depth && has(d); ++d) {
#pragma unroll
    for (int v = 0; v < Width; ++v) rows[d].y0[v] = logarithmic ? rows[d].y0[v] - norms[v] : rows[d].y0[v] * norms[v];
    rows[d].store(args, place(d));
  }
}

GABLE_KERNEL(column_softmax, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  for (Index tile = blockIdx.x; int64_t{tile} * g.across * pack_size < g.lines; tile += gridDim.x) {
    softmax_of_columns<pack_size>(args, tile);
  }
}

}  // namespace gable::detail::gpu::fused
