#pragma once

// Softmax and log-softmax along memory, with `along` threads on a line. A line that fits in their registers is read
// once; a longer one is read again, mostly from L2. Each result is written once.
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

/// What is taken off each element. It stays finite, so that an infinity spoils only what it must.
__device__ inline Value shift_for(Value top) {
  constexpr auto finite = static_cast<Value>(is_same<Value, float> ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
  return fmin(fmax(top, -finite), finite);
}

__device__ inline Value line_max(Value value, int group) {
  return merge_group(value, group, dynamic_shared<Value>(), [](Value a, Value b) { return fmax(a, b); });
}
__device__ inline Value line_sum(Value value, int group) {
  return merge_group(value, group, dynamic_shared<Value>(), [](Value a, Value b) { return a + b; });
}

template <int Width>
__device__ inline Outputs<Width> values_of(const Arguments& args, const Inputs<Width>& inputs, Position p) {
  Outputs<Width> values;
  Accumulators none;
#pragma unroll
  for (int v = 0; v < Width; ++v) compute(args, inputs, p, v, values, none);
  return values;
}

template <int Width>
__device__ inline void softmax_in_registers(const Arguments& args, Index line) {
  constexpr int depth = softmax_items / Width;
  const Geometry& g = args.geometry;
  const Index length = line < g.lines ? static_cast<Index>(g.length) : 0;
  const Position start = position_of(g, line * length);
  const int first = (threadIdx.x & (g.along - 1)) * Width;
  const auto place = [&](int d) { return Position{start.i, start.j, first + d * g.along * Width}; };

  Inputs<Width> inputs[depth];
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    if (place(d).k < length) inputs[d].load(args, place(d));
  }
  Outputs<Width> x[depth];
  Value top = op::lowest<Value>();
#pragma unroll
  for (int d = 0; d < depth && place(d).k < length; ++d) {
    x[d] = values_of(args, inputs[d], place(d));
#pragma unroll
    for (const Value value : x[d].y0.items) top = fmax(top, value);
  }
  const Value shift = shift_for(line_max(top, g.along));

  Value total = 0;
#pragma unroll
  for (int d = 0; d < depth && place(d).k < length; ++d) {
#pragma unroll
    for (Value& value : x[d].y0.items) {
      const Value grown = op::exp(value - shift);
      value = logarithmic ? value - shift : grown;
      total += grown;
    }
  }
  total = line_sum(total, g.along);

  const Value norm = logarithmic ? op::log(total) : 1 / total;
#pragma unroll
  for (int d = 0; d < depth && place(d).k < length; ++d) {
#pragma unroll
    for (Value& value : x[d].y0.items) value = logarithmic ? value - norm : value * norm;
    x[d].store(args, place(d));
  }
}

GABLE_KERNEL(softmax, Arguments, max_softmax_threads) {
  const Geometry& g = args.geometry;
  for (int64_t top = int64_t{blockIdx.x} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    const auto line = static_cast<Index>(top + (threadIdx.x >> (__ffs(g.along) - 1)));
    if (g.packed) {
      softmax_in_registers<pack_size>(args, line);
    } else {
      softmax_in_registers<1>(args, line);
    }
  }
}

/// Calls `visit(values, position)` for this thread's packs of the line at `start`.
template <int Width, class Visit>
__device__ inline void sweep(const Arguments& args, Position start, const Visit& visit) {
#pragma unroll 2
  for (Index k = threadIdx.x * Width; k < args.geometry.length; k += max_softmax_threads * Width) {
    const Position p{start.i, start.j, k};
    Inputs<Width> inputs;
    inputs.load(args, p);
    visit(values_of(args, inputs, p), p);
  }
}

template <int Width>
__device__ inline void softmax_in_two_sweeps(const Arguments& args, Position start) {
  Value own_shift = shift_for(op::lowest<Value>());
  double own_total = 0;
  sweep<Width>(args, start, [&](const Outputs<Width>& x, Position /*p*/) {
    Value top = own_shift;
#pragma unroll
    for (const Value value : x.y0.items) top = fmax(top, value);
    top = shift_for(top);
    Value total = 0;
#pragma unroll
    for (const Value value : x.y0.items) total += op::exp(value - top);
    own_total = own_total * op::exp(own_shift - top) + total;
    own_shift = top;
  });
  const Value shift = line_max(own_shift, max_softmax_threads);
  const Value total = line_sum(static_cast<Value>(own_total * op::exp(own_shift - shift)), max_softmax_threads);
  const Value norm = logarithmic ? op::log(total) : 1 / total;
  sweep<Width>(args, start, [&](Outputs<Width> x, Position p) {
#pragma unroll
    for (Value& value : x.y0.items) value = logarithmic ? value - shift - norm : op::exp(value - shift) * norm;
    x.store(args, p);
  });
}

GABLE_KERNEL(long_softmax, Arguments, max_softmax_threads) {
  const Geometry& g = args.geometry;
  for (Index line = blockIdx.x; line < g.lines; line += gridDim.x) {
    const Position start = position_of(g, line * static_cast<Index>(g.length));
    if (g.packed) {
      softmax_in_two_sweeps<pack_size>(args, start);
    } else {
      softmax_in_two_sweeps<1>(args, start);
    }
  }
}

}  // namespace gable::detail::gpu::fused
