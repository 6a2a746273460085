#pragma once

// Softmax and running sums along memory of very many short lines. A block computes the values
// of `across` lines as one run, into shared memory. There a thread takes each line, and then the run is stored. Each
// input is read once, and each result written once.
#include "gpu/kernels/expression/exponentials.cuh"
#include "portable/running_sum.hpp"

namespace gable::detail::gpu::fused {

template <class T>
__device__ inline void transform_line(T* line, int length) {
  if constexpr (running) {
    // Lines of an even length would meet in the same banks, so each lane then runs one element behind the last.
    constexpr int batch = 4;
    RunningSum<T> sum;
#pragma unroll 2
    for (int first = length % 2 == 0 && length > 32 ? -lane_id() : 0; first < length; first += batch) {
      const auto exists = [&](int e) { return static_cast<unsigned>(first + e) < length; };
      T terms[batch];
#pragma unroll
      for (int e = 0; e < batch; ++e) terms[e] = exists(e) ? line[first + e] : T{};
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        sum.add(terms[e]);
        if (exists(e)) line[first + e] = static_cast<T>(sum.value);
      }
    }
  } else {
    T top = op::lowest<T>();
#pragma unroll 2
    for (int k = 0; k < length; ++k) top = fmax(top, line[k]);
    const T shift = shift_for(top);
    Exponentials<T> total = {};
#pragma unroll 2
    for (int k = 0; k < length; ++k) {
      const T shifted = line[k] - shift, grown = total.add(shifted);
      line[k] = logarithmic ? shifted : grown;
    }
    const T norm = norm_of(total);
#pragma unroll 2
    for (int k = 0; k < length; ++k) line[k] = logarithmic ? line[k] - norm : line[k] * norm;
  }
}

template <int Width>
__device__ inline void run_lines(const Arguments& args, Value* staged, Index first, int lines) {
  constexpr int depth = staged_line_bytes / sizeof(Value) / block_threads / Width;
  const Geometry& g = args.geometry;
  const int length = static_cast<int>(g.length), size = lines * length;
  const auto slot = [](int d) { return static_cast<int>(d * block_threads + threadIdx.x) * Width; };
  const auto place = [&](int d) { return position_of(g, first + slot(d)); };
  Inputs<Width> inputs[depth];
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    if (slot(d) < size) inputs[d].load(args, place(d));
  }
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    if (slot(d) >= size) break;
    Outputs<Width> values;
    Accumulators none;
#pragma unroll
    for (int v = 0; v < Width; ++v) compute(args, inputs[d], place(d), v, values, none);
    store_pack(staged + slot(d), values.y0);
  }
  __syncthreads();
#pragma unroll 1
  for (int line = threadIdx.x; line < lines; line += block_threads) transform_line(staged + line * length, length);
  __syncthreads();
#pragma unroll 4
  for (int d = 0; slot(d) < size; ++d) Outputs<Width>{load_pack<Width>(staged + slot(d))}.store(args, place(d));
  __syncthreads();
}

GABLE_KERNEL(staged_lines, Arguments, block_threads) {
  alignas(16) __shared__ Value staged[staged_line_bytes / sizeof(Value)];
  const Geometry& g = args.geometry;
  for (int64_t top = int64_t{blockIdx.x} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    const int lines = static_cast<int>(smaller<int64_t>(g.across, g.lines - top));
    const auto first = static_cast<Index>(top * g.length);
    if (pack_size > 1 && lines % pack_size == 0) {
      run_lines<pack_size>(args, staged, first, lines);
    } else {
      run_lines<1>(args, staged, first, lines);
    }
  }
}

}  // namespace gable::detail::gpu::fused
