#pragma once

#include "portable/numbers.hpp"

// What each element-wise operation means, for every type that has it. Kernels call these by the name of the Op.
namespace gable::detail::op {

template <class T>
GABLE_PORTABLE auto as_unsigned(T a) {
  if constexpr (sizeof(T) == 8) {
    return static_cast<uint64_t>(a);
  } else {
    return static_cast<uint32_t>(a);
  }
}

template <class T>
GABLE_PORTABLE bool isnan(T a) {
  return a != a;  // NOLINT(misc-redundant-expression)  // NOLINT(misc-redundant-expression)
}

/// The ends of a type's range: infinities, where it has them.
template <class T>
GABLE_PORTABLE T highest() {
  if constexpr (is_floating<T>) {
    const uint32_t bits = 0x7f800000;  // NVRTC has no other spelling of it
    float infinity;
    memcpy(&infinity, &bits, sizeof bits);
    return infinity;
  } else if constexpr (is_same<T, bool>) {
    return true;
  } else {
    return static_cast<T>(~as_unsigned(T()) >> 1);
  }
}
template <class T>
GABLE_PORTABLE T lowest() {
  if constexpr (is_same<T, bool>) {
    return false;
  } else {
    return is_floating<T> ? -highest<T>() : -highest<T>() - 1;
  }
}

template <class To, class From>
GABLE_PORTABLE To cast(From a) {
  if constexpr (is_floating<From> && (is_same<To, int32_t> || is_same<To, int64_t>)) {
    const auto low = static_cast<From>(lowest<To>());
    return isnan(a) ? 0 : a <= low ? lowest<To>() : a >= -low ? highest<To>() : static_cast<To>(a);
  } else {
    return static_cast<To>(a);
  }
}

// Integers wrap around, so they compute as unsigned.
template <class T>
GABLE_PORTABLE auto wrapping(T a) {
  if constexpr (is_floating<real_t<T>>) {
    return a;
  } else {
    return as_unsigned(a);
  }
}

/// CUDA 13.0's assembler loses a sign in min(min(a, -b), -c) of 32-bit integers on sm_90. So their differences start
/// from a zero that it cannot see, and none is ever a plain negation.
template <class T>
GABLE_PORTABLE auto opposite(T a) {
  auto result = -wrapping(a);
#ifdef __CUDACC_RTC__
  if constexpr (is_same<T, int32_t>) result += gridDim.y - 1;
#endif
  return result;
}

// clang-format off
template <class T> GABLE_PORTABLE T negate(T a) { return static_cast<T>(opposite(a)); }
template <class T> GABLE_PORTABLE T add(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); }
template <class T> GABLE_PORTABLE T subtract(T a, T b) { return static_cast<T>(wrapping(a) + opposite(b)); }
template <class T, class U = T> GABLE_PORTABLE T multiply(T a, U b) { return static_cast<T>(wrapping(a) * wrapping(b)); }

template <class T> GABLE_PORTABLE T minimum(T a, T b) { return a < b || isnan(a) ? a : b; }
template <class T> GABLE_PORTABLE T maximum(T a, T b) { return a > b || isnan(a) ? a : b; }
template <class T> GABLE_PORTABLE T relu(T a) { return maximum(a, T(0)); }
template <class T> GABLE_PORTABLE T sign(T a) { return isnan(a) ? a : static_cast<T>((a > 0) - (a < 0)); }
template <class T> GABLE_PORTABLE T where(bool condition, T a, T b) { return condition ? a : b; }

template <class T> GABLE_PORTABLE bool less(T a, T b) { return a < b; }
template <class T> GABLE_PORTABLE bool less_equal(T a, T b) { return a <= b; }
template <class T> GABLE_PORTABLE bool equal(T a, T b) { return a == b; }
template <class T> GABLE_PORTABLE bool not_equal(T a, T b) { return a != b; }
template <class T> GABLE_PORTABLE bool isinf(T a) { return math::fabs(a) == highest<T>(); }
GABLE_PORTABLE bool logical_not(bool a) { return !a; }
GABLE_PORTABLE bool logical_and(bool a, bool b) { return a && b; }
GABLE_PORTABLE bool logical_or(bool a, bool b) { return a || b; }

GABLE_PORTABLE bool bit_not(bool a) { return !a; }
template <class T> GABLE_PORTABLE T bit_not(T a) { return ~a; }
template <class T> GABLE_PORTABLE T bit_and(T a, T b) { return a & b; }
template <class T> GABLE_PORTABLE T bit_or(T a, T b) { return a | b; }
template <class T> GABLE_PORTABLE T bit_xor(T a, T b) { return a ^ b; }

template <class T> GABLE_PORTABLE T floor(T a) { return math::floor(a); }
template <class T> GABLE_PORTABLE T ceil(T a) { return math::ceil(a); }
template <class T> GABLE_PORTABLE T round(T a) { return math::rint(a); }
template <class T> GABLE_PORTABLE T sqrt(T a) { return math::sqrt(a); }
template <class T> GABLE_PORTABLE T rsqrt(T a) { return 1 / math::sqrt(a); }
template <class T> GABLE_PORTABLE T exp(T a) { return math::exp(a); }
template <class T> GABLE_PORTABLE T expm1(T a) { return math::expm1(a); }
template <class T> GABLE_PORTABLE T log(T a) { return math::log(a); }
template <class T> GABLE_PORTABLE T log1p(T a) { return math::log1p(a); }
template <class T> GABLE_PORTABLE T sin(T a) { return math::sin(a); }
template <class T> GABLE_PORTABLE T cos(T a) { return math::cos(a); }
template <class T> GABLE_PORTABLE T tanh(T a) { return math::tanh(a); }
template <class T> GABLE_PORTABLE T erf(T a) { return math::erf(a); }
template <class T> GABLE_PORTABLE T sigmoid(T a) { return 1 / (1 + exp(-a)); }
template <class T> GABLE_PORTABLE T softplus(T a) { return relu(a) + log1p(exp(-math::fabs(a))); }
// clang-format on

template <class T>
GABLE_PORTABLE real_t<T> abs(T a) {
  if constexpr (is_floating<real_t<T>>) {
    return magnitude(a);
  } else {
    return a < 0 ? negate(a) : a;
  }
}

template <class T, class U = T>
GABLE_PORTABLE T divide(T a, U b) {
  if constexpr (is_floating<real_t<T>>) {
    return a / b;
  } else {
    return b == 0 ? 0 : b == -1 ? negate(a) : a / b;
  }
}

/// With the sign of `a`, as in C++.
template <class T>
GABLE_PORTABLE T modulo(T a, T b) {
  if constexpr (is_floating<T>) {
    return math::fmod(a, b);
  } else {
    return b == 0 || b == -1 ? 0 : a % b;
  }
}

template <class T>
GABLE_PORTABLE T pow(T a, T b) {
  if constexpr (is_floating<T>) {
    return math::pow(a, b);
  } else {
    if (b < 0) return a == 1 || a == -1 ? (b % 2 == 0 ? 1 : a) : 0;
    T result = 1;
    for (; b != 0; b /= 2, a = multiply(a, a)) {
      if (b % 2 != 0) result = multiply(result, a);
    }
    return result;
  }
}

// A count outside the type's width shifts every bit out.
template <class T>
GABLE_PORTABLE T shift_left(T a, T count) {
  return as_unsigned(count) < 8 * sizeof(T) ? static_cast<T>(as_unsigned(a) << count) : 0;
}
template <class T>
GABLE_PORTABLE T shift_right(T a, T count) {
  return a >> smaller<uint64_t>(as_unsigned(count), 8 * sizeof(T) - 1);
}

// What complex numbers have besides. Their other functions are formulas over real ones, in expr/complex_functions.cpp.

// clang-format off
template <class T> GABLE_PORTABLE ComplexNumber<T> make_complex(T re, T im) { return {re, im}; }
template <class T> GABLE_PORTABLE T real(ComplexNumber<T> z) { return z.re; }
template <class T> GABLE_PORTABLE T imag(ComplexNumber<T> z) { return z.im; }
template <class T> GABLE_PORTABLE T arg(ComplexNumber<T> z) { return math::atan2(z.im, z.re); }
// clang-format on
using detail::conj;

/// The root in the right half-plane. Its larger part is a sum of positive numbers, and the smaller follows from that.
template <class T>
GABLE_PORTABLE ComplexNumber<T> sqrt(ComplexNumber<T> z) {
  const Rescaling<T> scale(z);
  const ComplexNumber<T> w = z * scale.factor;
  const T large = math::sqrt((math::sqrt(squared_magnitude(w)) + math::fabs(w.re)) / 2) * math::sqrt(scale.inverse);
  const T small = large == 0 ? 0 : math::fabs(z.im) / (2 * large);
  const T re = isinf(z.im) ? highest<T>() : z.re < 0 ? small : large;
  const T im = isinf(z.im) ? highest<T>() : z.re < 0 ? large : small;
  return {re, math::copysign(im, z.im)};
}

}  // namespace gable::detail::op
