#pragma once

// Softmax and log-softmax along memory, with `along` threads on a line. A line that fits in their registers is read
// once; a longer one is read again, mostly from L2. Each result is written once.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

constexpr int softmax_items = softmax_bytes / sizeof(Value);

/// What is taken off each element. It stays finite, so that an infinity spoils only what it must.
__device__ inline Value shift_for(Value top) {
  constexpr auto finite = static_cast<Value>(is_same<Value, float> ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
  return fmin(fmax(top, -finite), finite);
}

/// Combines the values of a line's threads, which are a power of two within a warp, or else the whole block.
template <class T, class Combine>
__device__ inline T over_line(const Geometry& g, T value, T neutral, Combine combine) {
  if (g.along <= warp_size) return merge_group(value, g.along, &value, combine);
  __shared__ T of_warp[max_softmax_threads / warp_size];
  value = reduce_lanes(value, combine);
  __syncthreads();
  if (lane_id() == 0) of_warp[warp_id()] = value;
  __syncthreads();
  return reduce_lanes(lane_id() * warp_size < g.along ? of_warp[lane_id()] : neutral, combine);
}

__device__ inline Value line_max(const Geometry& g, Value value) {
  return over_line(g, value, op::lowest<Value>(), [](Value a, Value b) { return fmax(a, b); });
}

/// Σ exp(x - shift). For a logarithm, the terms that are 1 are counted apart, so that they cannot swallow the others.
template <class T>
struct Exponentials {
  T sum, ones;

  /// Returns the term.
  __device__ Value add(Value shifted) {
    const Value term = op::exp(shifted);
    const bool apart = logarithmic && shifted == 0;
    sum += apart ? 0 : term;
    ones += apart ? 1 : 0;
    return term;
  }
  /// Moves from one shift to one that is no smaller.
  __device__ void raise_shift(Value from, Value to) {
    if (from != to) *this = {(sum + ones) * op::exp(from - to), 0};
  }
  __device__ Exponentials operator+(const Exponentials& other) const { return {sum + other.sum, ones + other.ones}; }
};

/// What a line's results are divided by, as a factor, or its logarithm.
__device__ inline Value line_norm(const Geometry& g, Exponentials<Value> own) {
  if constexpr (logarithmic) {
    const Exponentials<Value> all = over_line(g, own, {}, Plus());
    return op::log1p(all.sum + (all.ones - 1));
  } else {
    return 1 / over_line(g, own.sum, Value{0}, Plus());
  }
}

/// As much of a line as a thread keeps in registers: packs at `first` and at every `along` packs after it.
template <int Width, int Items = softmax_items>
class LinePart {
 public:
  __device__ LinePart(const Arguments& args, Position first, Index length)
      : args_(args), first_(first), length_(length) {
    Inputs<Width> inputs[depth];
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      if (d % 4 == 0 && !has(d)) break;
      if (has(d)) inputs[d].load(args, place(d));
    }
    Accumulators none;
#pragma unroll
    for (int d = 0; d < depth && has(d); ++d) {
#pragma unroll
      for (int v = 0; v < Width; ++v) compute(args, inputs[d], place(d), v, values_[d], none);
    }
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int d = 0; d < depth && has(d); ++d) {
#pragma unroll
      for (Value& value : values_[d].y0.items) visit(value);
    }
  }

  template <class Function>
  __device__ void store(const Function& function) {
#pragma unroll
    for (int d = 0; d < depth && has(d); ++d) {
#pragma unroll
      for (Value& value : values_[d].y0.items) value = function(value);
      values_[d].store(args_, place(d));
    }
  }

 private:
  static constexpr int depth = Items / Width;

  __device__ Position place(int d) const { return {first_.i, first_.j, first_.k + d * args_.geometry.along * Width}; }
  __device__ bool has(int d) const { return place(d).k < length_; }

  const Arguments& args_;
  Position first_;
  Index length_;
  Outputs<Width> values_[depth];
};

template <int Width>
__device__ inline void softmax_in_registers(const Arguments& args, Index line, int rank) {
  const Geometry& g = args.geometry;
  const Index i = quotient(line, g.middle);
  const Position first{i, line - i * static_cast<Index>(g.middle.value), rank * Width};
  LinePart<Width> part(args, first, line < g.lines ? static_cast<Index>(g.length) : 0);

  Value top = op::lowest<Value>();
  part.for_each([&](Value x) { top = fmax(top, x); });
  const Value shift = shift_for(line_max(g, top));
  Exponentials<Value> total = {};
  part.for_each([&](Value& x) {
    const Value grown = total.add(x - shift);
    x = logarithmic ? x - shift : grown;
  });
  const Value norm = line_norm(g, total);
  part.store([&](Value x) { return logarithmic ? x - norm : x * norm; });
}

GABLE_KERNEL(softmax, Arguments, max_softmax_threads) {
  const Geometry& g = args.geometry;
  const int own = g.across == 1 ? 0 : threadIdx.x >> (__ffs(g.along) - 1);
  for (int64_t top = int64_t{blockIdx.x} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    if (g.packed) {
      softmax_in_registers<pack_size>(args, static_cast<Index>(top + own), threadIdx.x - own * g.along);
    } else {
      softmax_in_registers<1>(args, static_cast<Index>(top + own), threadIdx.x - own * g.along);
    }
  }
}

/// The second sweep runs backwards, to start with what is likeliest to be in the cache still.
template <int Width>
__device__ inline void softmax_in_two_sweeps(const Arguments& args, Position at) {
  const Geometry& g = args.geometry;
  const auto length = static_cast<Index>(g.length);
  constexpr int items = softmax_items / 2;  // more would spill
  Value own_shift = shift_for(op::lowest<Value>());
  Exponentials<double> own = {};
#pragma unroll 1
  for (at.k = threadIdx.x * Width; at.k < length; at.k += g.along * items) {
    LinePart<Width, items> part(args, at, length);
    Value top = own_shift;
    part.for_each([&](Value x) { top = fmax(top, x); });
    top = shift_for(top);
    Exponentials<Value> total = {};
    part.for_each([&](Value x) { total.add(x - top); });
    own.raise_shift(own_shift, top);
    own = own + Exponentials<double>{total.sum, total.ones};
    own_shift = top;
  }
  const Value shift = line_max(g, own_shift);
  own.raise_shift(own_shift, shift);
  const Value norm = line_norm(g, {static_cast<Value>(own.sum), static_cast<Value>(own.ones)});
#pragma unroll 1
  while ((at.k -= g.along * items) >= 0) {
    LinePart<Width, items>(args, at, length).store([&](Value x) {
      return logarithmic ? x - shift - norm : op::exp(x - shift) * norm;
    });
  }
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
