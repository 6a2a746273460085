#pragma once

// For cards that are slow with doubles. A thread keeps its own sums as pairs of floats, which have 48 bits, and hands
// them to the reducer that adds in double only when it merges. So do the rare elements that pairs have no range for.
#include "gpu/kernels/expression/reducers.cuh"

namespace gable::detail::gpu::fused::reducer {

/// A number as `high` + `low` (Dekker, 1971).
struct FloatPair {
  float high = 0, low = 0;

  /// With no rounding: Knuth's TwoSum.
  __device__ static FloatPair sum_of(float a, float b) {
    const float sum = a + b, taken = sum - a;
    return {sum, (a - (sum - taken)) + (b - taken)};
  }
  __device__ void add(float x, float small = 0) {
    const FloatPair sum = sum_of(high, x);
    *this = {sum.high, low + (sum.low + small)};
  }
  __device__ void add_square(float x, float small = 0) { add(x * x, fmaf(2 * x, small, fmaf(x, x, -(x * x)))); }
  /// Keeps `low` small, so that its own roundings are.
  __device__ void normalize() { *this = sum_of(high, low); }
  __device__ double widened() const { return double{high} + low; }
};

/// Whether any number of such squares add up in a pair, which also holds what their rounding takes.
__device__ inline bool has_float_square(float x) { return x == 0 || (fabsf(x) > 0x1p-38F && fabsf(x) < 0x1p44F); }

/// What a thread has not yet handed to a `Reducer`. `take` is false for an element that must go there at once.
template <class Reducer>
struct Pending : FloatPair {
  __device__ bool take(float x, Reducer& /*wide*/) {
    if (fabsf(x) < 0x1p88F) add(x);
    return fabsf(x) < 0x1p88F;
  }
  __device__ void hand_to(Reducer& wide) const { wide.total += widened(); }
};

template <>
struct Pending<norm<float>> : FloatPair {
  __device__ bool take(float x, norm<float>& /*wide*/) {
    if (has_float_square(x)) add_square(x);
    return has_float_square(x);
  }
  __device__ void hand_to(norm<float>& wide) const { wide.total += widened(); }
};

template <>
struct Pending<logsumexp<float>> : FloatPair {
  __device__ bool take(float x, logsumexp<float>& wide) {
    const bool is_lower = x < wide.top;
    if (is_lower) {
      add(op::exp(x - wide.top));
    } else {
      hand_to(wide);
      high = low = 0;
    }
    return is_lower;
  }
  __device__ void hand_to(logsumexp<float>& wide) const { wide.rest += widened(); }
};

template <>
struct Pending<variance<float>> {
  unsigned count = 0;
  float centre = 0;
  FloatPair first, second;

  __device__ bool take(float x, variance<float>& /*wide*/) {
    if (count == 0) centre = x;
    const FloatPair distance = FloatPair::sum_of(x, -centre);
    if (!has_float_square(distance.high)) return false;
    ++count;
    first.add(distance.high, distance.low);
    second.add_square(distance.high, distance.low);
    return true;
  }
  __device__ void normalize() {
    first.normalize();
    second.normalize();
  }
  __device__ void hand_to(variance<float>& wide) const {
    wide.merge({count, centre, first.widened(), second.widened()});
  }
};

template <class Reducer>
struct InFloats {
  Reducer wide;
  Pending<Reducer> pending;

  __device__ void add(float x) {
    if (!pending.take(x, wide)) wide.add(x);
  }
  __device__ Reducer settled() const {
    Reducer all = wide;
    pending.hand_to(all);
    return all;
  }
  __device__ void merge(const InFloats& other) {
    *this = {settled(), {}};
    wide.merge(other.settled());
  }
  __device__ float result(double count) const { return settled().result(count); }
};

template <class Reducer>
__device__ inline void fold(InFloats<Reducer>* reducer) {
  reducer->pending.normalize();
}

}  // namespace gable::detail::gpu::fused::reducer
