#pragma once

// Softmax and log-softmax along memory, with `along` threads on a line. A line that fits in their registers is read
// once. A longer one is shared among `segments` blocks, so that it is still in L2 when they read it again. Each result
// is written once.
#include "gpu/kernels/expression/exponentials.cuh"

namespace gable::detail::gpu::fused {

constexpr int most_threads = max_softmax_threads(sizeof(Value));

/// Combines the values of a line's threads, which are a power of two within a warp, or else the whole block.
template <class T, class Combine>
__device__ inline T over_line(const Geometry& g, T value, T neutral, Combine combine) {
  if (g.along <= warp_size) return merge_group(value, g.along, &value, combine);
  __shared__ T of_warp[most_threads / warp_size];
  value = reduce_lanes(value, combine);
  __syncthreads();
  if (lane_id() == 0) of_warp[warp_id()] = value;
  __syncthreads();
  return reduce_lanes(lane_id() * warp_size < g.along ? of_warp[lane_id()] : neutral, combine);
}

__device__ inline Value line_max(const Geometry& g, Value value) {
  return over_line(g, value, op::lowest<Value>(), [](Value a, Value b) { return fmax(a, b); });
}

__device__ inline Value line_norm(const Geometry& g, Exponentials<Value> own) {
  if constexpr (logarithmic) {
    return norm_of(over_line(g, own, {}, Plus()));
  } else {
    return 1 / over_line(g, own.sum, Value{0}, Plus());
  }
}

/// As much of a line as a thread keeps in registers: packs at `first` and at every `along` packs after it.
template <int Items>
class LinePart {
 public:
  __device__ LinePart(const Arguments& args, Position first, int along, Index length)
      : args_(args), first_(first), along_(along), length_(length) {
    Inputs<pack_size> inputs[depth] = {};
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      // Single elements are so many that a condition on each costs more than reading the last one again.
      if (pack_size == 1) {
        inputs[d].load(args, {first.i, first.j, larger<Index>(smaller<Index>(place(d).k, length - 1), 0)});
      } else if (has(d)) {
        inputs[d].load(args, place(d));
      }
    }
    Accumulators none;
#pragma unroll
    for (int d = 0; d < depth; ++d) {
#pragma unroll
      for (int v = 0; v < pack_size; ++v) {
        values_[d].y0[v] = op::lowest<Value>();
        if (has(d)) compute(args, inputs[d], place(d), v, values_[d], none);
      }
    }
  }

  __device__ Value largest(Value top) const {
#pragma unroll
    for (int e = 0; e < Items; ++e) top = fmax(top, values_[e / pack_size].y0[e % pack_size]);
    return top;
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      if (!has(d)) continue;
#pragma unroll
      for (Value& value : values_[d].y0.items) visit(value);
    }
  }

  template <class Function>
  __device__ void store(const Function& function) {
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      if (!has(d)) continue;
#pragma unroll
      for (Value& value : values_[d].y0.items) value = function(value);
      values_[d].store(args_, place(d));
    }
  }

 private:
  static constexpr int depth = Items / pack_size;

  __device__ Position place(int d) const { return {first_.i, first_.j, first_.k + d * along_ * pack_size}; }
  __device__ bool has(int d) const { return place(d).k < length_; }

  const Arguments& args_;
  Position first_;
  int along_;
  Index length_;
  Outputs<pack_size> values_[depth];
};

__device__ inline void softmax_in_registers(const Arguments& args, Index line, int rank) {
  const Geometry& g = args.geometry;
  const Index read = smaller<Index>(line, static_cast<Index>(g.lines) - 1), i = quotient<Index>(read, g.middle);
  const Position first{i, read - i * static_cast<Index>(g.middle.value), rank * pack_size};
  LinePart<packs_at_once * pack_size> part(args, first, g.along, line < g.lines ? static_cast<Index>(g.length) : 0);

  const Value shift = shift_for(line_max(g, part.largest(op::lowest<Value>())));
  Exponentials<Value> total = {};
  part.for_each([&](Value& x) {
    const Value grown = total.add(x - shift);
    x = logarithmic ? x - shift : grown;
  });
  const Value norm = line_norm(g, total);
  part.store([&](Value x) { return logarithmic ? x - norm : x * norm; });
}

GABLE_KERNEL(softmax, Arguments, most_threads) {
  const Geometry& g = args.geometry;
  const int own = g.across == 1 ? 0 : threadIdx.x >> (__ffs(g.along) - 1);
  for (int64_t top = int64_t{blockIdx.x} * g.across; top < g.lines; top += int64_t{gridDim.x} * g.across) {
    softmax_in_registers(args, static_cast<Index>(top + own), threadIdx.x - own * g.along);
  }
}

/// The sum of some elements' exponentials, and the shift that it is for (Milakov and Gimelshein, 2018).
struct alignas(16) ShiftedSum {
  Exponentials<double> total = {};
  Value shift = shift_for(op::lowest<Value>());

  __device__ void raise_shift(Value to) {
    total.raise_shift(shift, to);
    shift = to;
  }

  /// The whole block must call it.
  __device__ void sum_over_block(const Geometry& g) {
    raise_shift(line_max(g, shift));
    const auto all =
        over_line(g, Exponentials<Value>{static_cast<Value>(total.sum), static_cast<Value>(total.ones)}, {}, Plus());
    total = {all.sum, all.ones};
  }
};
static_assert(sizeof(ShiftedSum) == shifted_sum_bytes);

/// Each block of a line gets the sum of all, in its `round`. A block may be a round ahead of one that is still reading,
/// so rounds alternate between two sets of places.
__device__ inline void sum_over_segments(const Geometry& g, ShiftedSum& sum, unsigned round) {
  const int team = blockIdx.x / g.segments;
  ShiftedSum* const places = static_cast<ShiftedSum*>(g.partials) + round % 2 * gridDim.x;
  if (threadIdx.x == 0) {
    places[blockIdx.x] = sum;
    arrive_and_wait(g.counters + team * counter_pitch, (round + 1) * g.segments);
  }
  __syncthreads();
  sum = threadIdx.x < g.segments ? load<Cache::coherent>(places + team * g.segments + threadIdx.x) : ShiftedSum{};
  sum.sum_over_block(g);
}

/// The second sweep runs backwards, to start with what is likeliest to be in the cache still.
__device__ inline void softmax_in_two_sweeps(const Arguments& args, Position at, unsigned round) {
  const Geometry& g = args.geometry;
  constexpr int items = smaller<int>(64 / sizeof(Value), 8 * pack_size), span = long_softmax_threads * items;
  const auto extent = static_cast<Index>(round_up(ceil_div(g.length, g.segments), 256));
  const Index first = smaller<int64_t>(int64_t{blockIdx.x % g.segments} * extent, g.length);
  const Index end = smaller<int64_t>(int64_t{first} + extent, g.length);
  ShiftedSum own;
#pragma unroll 1
  for (at.k = first + threadIdx.x * pack_size; at.k < end; at.k += span) {
    LinePart<items> part(args, at, long_softmax_threads, end);
    own.raise_shift(shift_for(part.largest(own.shift)));
    Exponentials<Value> total = {};
    part.for_each([&](Value x) { total.add(x - own.shift); });
    own.total = own.total + Exponentials<double>{total.sum, total.ones};
  }
  own.sum_over_block(g);
  if (g.segments > 1) sum_over_segments(g, own, round);
  const Value shift = own.shift, norm = norm_of(own.total);
#pragma unroll 1
  while ((at.k -= span) >= first) {
    LinePart<items>(args, at, long_softmax_threads, end).store([&](Value x) {
      return logarithmic ? x - shift - norm : op::exp(x - shift) * norm;
    });
  }
}

GABLE_KERNEL(long_softmax, Arguments, long_softmax_threads, 2) {
  const Geometry& g = args.geometry;
  unsigned round = 0;
  for (Index line = blockIdx.x / g.segments; line < g.lines; line += gridDim.x / g.segments, ++round) {
    const Position start = position_of(g, line * static_cast<Index>(g.length));
    softmax_in_two_sweeps(args, start, round);
  }
}

}  // namespace gable::detail::gpu::fused
