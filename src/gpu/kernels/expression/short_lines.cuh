#pragma once

// Reductions of very many short lines: along memory, of a sector or two each, or across it with no packs. A
// thread takes a few whole lines, and nothing is merged. Each input is read once: along memory, a line's later elements
// are in L1 once its first has arrived.
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

GABLE_KERNEL(reduce_short_lines, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  const auto lines = static_cast<Index>(g.lines), length = static_cast<Index>(g.length);
  const FastDivisor& beside = across_memory ? g.inner : g.middle;
  constexpr int span = block_threads * short_lines_each;
#pragma unroll 1
  for (int64_t top = int64_t{blockIdx.x} * span; top < g.lines; top += int64_t{gridDim.x} * span) {
    const Index first = static_cast<Index>(top) + threadIdx.x;
    const auto exists = [&](int d) { return first + d * block_threads < lines; };
    Position at[short_lines_each];
#pragma unroll
    for (int d = 0; d < short_lines_each; ++d) {
      const Index line = smaller<Index>(first + d * block_threads, lines - 1), i = quotient<Index>(line, beside);
      const Index own = line - i * static_cast<Index>(beside.value);
      at[d] = across_memory ? Position{i, 0, own} : Position{i, own, 0};
    }
    Accumulators totals[short_lines_each];
#pragma unroll 1
    for (Index k = 0; k < length; k += pack_size) {
      const auto place = [&](int d) {
        return across_memory ? Position{at[d].i, k, at[d].k} : Position{at[d].i, at[d].j, k};
      };
      Inputs<pack_size> inputs[short_lines_each];
#pragma unroll
      for (int d = 0; d < short_lines_each; ++d) inputs[d].load(args, place(d));
#pragma unroll
      for (int d = 0; d < short_lines_each; ++d) {
        const Position p = place(d);
        Outputs<pack_size> outputs;
#pragma unroll
        for (int v = 0; v < pack_size; ++v) compute(args, inputs[d], p, v, outputs, totals[d]);
        if (exists(d)) outputs.store(args, p);
      }
    }
#pragma unroll
    for (int d = 0; d < short_lines_each; ++d) {
      if (exists(d)) totals[d].finish(args, at[d]);
    }
  }
}

}  // namespace gable::detail::gpu::fused
