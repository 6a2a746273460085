#pragma once

#include "portable/part.hpp"
#include "portable/systems.hpp"

// The code in this folder has no branch that depends on data, so its Real may be a float, a double, or the CPU's vector
// with an item in each lane. That type overloads the functions here.
//
// A `Size` has the `rows` and `cols` of an item. Kernels know them when they are compiled, and so keep the item in
// registers.
#ifdef GABLE_KERNEL_SOURCE
#define GABLE_UNROLL _Pragma("unroll")
#define GABLE_KEEP_LOOP _Pragma("unroll 1")
#define GABLE_INLINED __device__ __forceinline__
#else
#define GABLE_UNROLL
#define GABLE_KEEP_LOOP
#define GABLE_INLINED inline
#endif

namespace gable::detail {

template <class Real>
struct LaneOf {
  using type = Real;
};
/// float or double.
template <class T>
using lane_t = typename LaneOf<real_t<T>>::type;

/// In an item whose largest element is about 1, a sum of squares below this is nothing, and may have underflowed.
template <class Real>
constexpr Real negligible_squares = is_same<Real, float> ? 0x1p-100 : 0x1p-900;

template <class Real>
  requires is_floating<Real>
GABLE_PORTABLE Real pick(bool first, Real a, Real b) {
  return first ? a : b;
}
template <class Mask, class Real>
GABLE_PORTABLE ComplexNumber<Real> pick(Mask first, ComplexNumber<Real> a, ComplexNumber<Real> b) {
  return {pick(first, a.re, b.re), pick(first, a.im, b.im)};
}
template <class Mask>
GABLE_PORTABLE bool any_lane(Mask holds) {
  if constexpr (sizeof holds == 16) {
    uint64_t halves[2];
    memcpy(halves, &holds, sizeof holds);
    return (halves[0] | halves[1]) != 0;
  } else {
    return holds;
  }
}

// clang-format off
template <class Real> GABLE_PORTABLE Real absolute(Real x) { return op::math::fabs(x); }
template <class Real> GABLE_PORTABLE Real with_sign_of(Real sign, Real x) { return op::math::copysign(x, sign); }
template <class Real> GABLE_PORTABLE Real square_root(Real x) { return op::math::sqrt(x); }
/// A NaN may be passed over.
#ifdef GABLE_KERNEL_SOURCE
template <class Real> GABLE_PORTABLE Real greatest(Real a, Real b) { return fmax(a, b); }
#else
template <class Real> GABLE_PORTABLE Real greatest(Real a, Real b) { return larger(a, b); }
#endif

// These are right to about an ulp, for normal numbers.
template <class Real> GABLE_PORTABLE Real quick_root(Real x) { return square_root(x); }
template <class Real> GABLE_PORTABLE Real quick_inverse_root(Real x) { return Real(1) / square_root(x); }
template <class Real> GABLE_PORTABLE Real quick_reciprocal(Real x) { return Real(1) / x; }
#ifdef __CUDA_ARCH__
GABLE_PORTABLE float quick_root(float x) { asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
GABLE_PORTABLE float quick_inverse_root(float x) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
GABLE_PORTABLE float quick_reciprocal(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
// clang-format on

// The card's guesses for a double have 20 bits, and one step of third order makes 60 of them.
GABLE_PORTABLE double quick_inverse_root(double x) {
  double guess;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x * guess, guess, 1.0);
  return fma(guess * error, fma(0.375, error, 0.5), guess);
}
GABLE_PORTABLE double quick_reciprocal(double x) {
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
}
GABLE_PORTABLE double quick_root(double x) { return x * quick_inverse_root(x); }
#endif

/// The larger of the parts' magnitudes.
template <class Real>
GABLE_PORTABLE Real largest_part(Real x) {
  return absolute(x);
}
template <class Real>
GABLE_PORTABLE Real largest_part(ComplexNumber<Real> z) {
  return greatest(absolute(z.re), absolute(z.im));
}

/// 0 for a finite number, and NaN for any other.
template <class T>
GABLE_PORTABLE real_t<T> nan_unless_finite(T x) {
  return real_part(x) * real_t<T>(0) + imag_part(x) * real_t<T>(0);
}

}  // namespace gable::detail
