#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/expression/step.cuh"

// The arithmetic of softmax and log-softmax, whichever way their lines lie.
namespace gable::detail::gpu::fused {

/// What is taken off each element. It stays finite, so that an infinity spoils only what it must.
template <class T>
__device__ inline T shift_for(T top) {
  constexpr auto finite = static_cast<T>(is_same<T, float> ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
  return fmin(fmax(top, -finite), finite);
}

/// Σ exp(x - shift). For a logarithm, the terms that are 1 are counted apart, so that they cannot swallow the others.
template <class T>
struct Exponentials {
  T sum, ones;

  /// Returns the term.
  __device__ T add(T shifted) {
    const T term = op::exp(shifted);
    const bool apart = logarithmic && shifted == 0;
    sum += apart ? 0 : term;
    ones += apart ? 1 : 0;
    return term;
  }
  /// Moves from one shift to one that is no smaller.
  template <class Shift>
  __device__ void raise_shift(Shift from, Shift to) {
    if (from != to) *this = {(sum + ones) * op::exp(from - to), 0};
  }
  __device__ Exponentials operator+(const Exponentials& other) const { return {sum + other.sum, ones + other.ones}; }
};

/// What a line's results are divided by, as a factor, or its logarithm.
template <class T, class Result = Value>
__device__ inline Result norm_of(const Exponentials<T>& all) {
  return logarithmic ? op::log1p(static_cast<Result>(all.sum + (all.ones - 1))) : 1 / static_cast<Result>(all.sum);
}

}  // namespace gable::detail::gpu::fused
