#pragma once

// Running sums across memory, of so many columns that a thread takes a whole pack of them. It loads a batch of rows
// while it sums the one before. Each input is read once, and each result written once.
#include "portable/running_sum.hpp"

namespace gable::detail::gpu::fused {

__device__ inline void sum_columns(const Arguments& args, Index column) {
  const Geometry& g = args.geometry;
  const auto length = static_cast<Index>(g.length);
  const Index item = quotient<Index>(column, g.inner), k = column - item * static_cast<Index>(g.inner.value);
  Inputs<pack_size> next[packs_at_once];
  const auto load_from = [&](Index top) {
#pragma unroll
    for (int d = 0; d < packs_at_once; ++d) {
      if (d % 4 == 0 && top + d >= length) break;
      next[d].load(args, {item, smaller<Index>(top + d, length - 1), k});
    }
  };
  load_from(0);
  RunningSum<Value> sums[pack_size];
#pragma unroll 1
  for (Index top = 0; top < length; top += packs_at_once) {
    Outputs<pack_size> rows[packs_at_once];
    Accumulators none;
#pragma unroll
    for (int d = 0; d < packs_at_once; ++d) {
      if (d % 4 == 0 && top + d >= length) break;
#pragma unroll
      for (int v = 0; v < pack_size; ++v) compute(args, next[d], {item, top + d, k}, v, rows[d], none);
    }
    load_from(top + packs_at_once);
#pragma unroll
    for (int d = 0; d < packs_at_once; ++d) {
      if (d % 4 == 0 && top + d >= length) break;
#pragma unroll
      for (int v = 0; v < pack_size; ++v) {
        sums[v].add(rows[d].y0[v]);
        rows[d].y0[v] = static_cast<Value>(sums[v].value);
      }
      if (top + d < length) rows[d].store(args, {item, top + d, k});
    }
  }
}

GABLE_KERNEL(column_cumsum, Arguments, column_cumsum_threads) {
  const int64_t stride = int64_t{gridDim.x} * column_cumsum_threads * pack_size;
  for (int64_t column = (int64_t{blockIdx.x} * column_cumsum_threads + threadIdx.x) * pack_size;
       column < args.geometry.lines; column += stride) {
    sum_columns(args, static_cast<Index>(column));
  }
}

}  // namespace gable::detail::gpu::fused
