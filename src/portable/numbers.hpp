#pragma once

#include "gable/half.hpp"
#include "portable/base.hpp"

// The number types of library and kernel code, and what generic code needs to treat them alike.
namespace gable::detail {

#ifndef GABLE_KERNEL_SOURCE
namespace op {
namespace math = ::std;
}
#endif

/// It lies in memory as std::complex does. A kernel moves it in one access, and so aligns it more strictly than the
/// host: it must not be a member of a kernel's arguments.
template <class T>
struct
#ifdef GABLE_KERNEL_SOURCE
    alignas(2 * sizeof(T))
#endif
        ComplexNumber {
  using value_type = T;
  using Z = ComplexNumber;

  T re, im;

  ComplexNumber() = default;
  GABLE_PORTABLE constexpr ComplexNumber(T re, T im = 0) : re(re), im(im) {}
  template <class U>
  GABLE_PORTABLE constexpr explicit ComplexNumber(ComplexNumber<U> z)
      : re(static_cast<T>(z.re)), im(static_cast<T>(z.im)) {}

  GABLE_PORTABLE constexpr T real() const { return re; }
  GABLE_PORTABLE constexpr T imag() const { return im; }

  friend GABLE_PORTABLE constexpr Z operator-(Z a) { return {-a.re, -a.im}; }
  friend GABLE_PORTABLE constexpr Z operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
  friend GABLE_PORTABLE constexpr Z operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
  friend GABLE_PORTABLE constexpr Z operator*(Z a, Z b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend GABLE_PORTABLE constexpr Z operator*(Z a, T b) { return {a.re * b, a.im * b}; }
  friend GABLE_PORTABLE constexpr Z operator*(T a, Z b) { return b * a; }
  friend GABLE_PORTABLE constexpr Z operator/(Z a, T b) { return {a.re / b, a.im / b}; }
  friend GABLE_PORTABLE Z operator/(Z a, Z b) { return complex_quotient(a, b); }
  friend GABLE_PORTABLE constexpr bool operator==(Z a, Z b) { return a.re == b.re && a.im == b.im; }
  friend GABLE_PORTABLE constexpr bool operator!=(Z a, Z b) { return !(a == b); }

  // clang-format off
  template <class U> GABLE_PORTABLE constexpr Z& operator+=(U b) { return *this = *this + b; }
  template <class U> GABLE_PORTABLE constexpr Z& operator-=(U b) { return *this = *this - b; }
  template <class U> GABLE_PORTABLE constexpr Z& operator*=(U b) { return *this = *this * b; }
  template <class U> GABLE_PORTABLE constexpr Z& operator/=(U b) { return *this = *this / b; }
  // clang-format on
};

using complex64 = ComplexNumber<float>;
using complex128 = ComplexNumber<double>;

template <class T>
constexpr bool is_complex_number = is_same<T, complex64> || is_same<T, complex128>;
template <class T>
constexpr bool is_half_number = is_same<T, half> || is_same<T, bfloat16>;

template <class T>
struct NumberTraits {
  using Computing = T;
  using Real = T;
  using Wide = double;
};
template <int ExponentBits>
struct NumberTraits<ShortFloat<ExponentBits>> : NumberTraits<float> {};
template <class T>
struct NumberTraits<ComplexNumber<T>> {
  using Computing = ComplexNumber<T>;
  using Real = T;
  using Wide = complex128;
};

/// What arithmetic on T is done in, and what its products accumulate in: float for the types of 16 bits.
template <class T>
using computing_t = typename NumberTraits<T>::Computing;
/// The type of a complex number's parts, and for other numbers `computing_t`.
template <class T>
using real_t = typename NumberTraits<T>::Real;
/// double or complex128, for long sums of inexact numbers.
template <class T>
using wide_t = typename NumberTraits<T>::Wide;

// clang-format off
template <class T> GABLE_PORTABLE constexpr T conj(T x) { return x; }
template <class T> GABLE_PORTABLE constexpr ComplexNumber<T> conj(ComplexNumber<T> z) { return {z.re, -z.im}; }
template <class T> GABLE_PORTABLE constexpr T conj_if(bool wanted, T x) { return wanted ? detail::conj(x) : x; }
template <class T> GABLE_PORTABLE constexpr real_t<T> real_part(T x) { return x; }
template <class T> GABLE_PORTABLE constexpr T real_part(ComplexNumber<T> z) { return z.re; }
template <class T> GABLE_PORTABLE constexpr real_t<T> imag_part(T /*x*/) { return 0; }
template <class T> GABLE_PORTABLE constexpr T imag_part(ComplexNumber<T> z) { return z.im; }

/// |x|², which may overflow.
template <class T> GABLE_PORTABLE constexpr real_t<T> squared_magnitude(T x) { return x * x; }
template <class T> GABLE_PORTABLE constexpr T squared_magnitude(ComplexNumber<T> z) { return z.re * z.re + z.im * z.im; }

/// |re| + |im|, by which BLAS and LAPACK choose pivots.
template <class T> GABLE_PORTABLE real_t<T> taxicab(T x) { return op::math::fabs(real_part(x)); }
template <class T> GABLE_PORTABLE T taxicab(ComplexNumber<T> z) { return taxicab(z.re) + taxicab(z.im); }
// clang-format on

/// A power of two that brings a number to where its square is in range. It has no branches, so loops vectorise.
template <class T>
struct Rescaling {
  static constexpr bool single = is_same<T, float>;
  static constexpr T limit = single ? 0x1p50 : 0x1p500;
  static constexpr T shrink = single ? 0x1p-80 : 0x1p-600;
  static constexpr T grow = single ? 0x1p100 : 0x1p600;
  static constexpr T most = single ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;

  GABLE_PORTABLE explicit Rescaling(ComplexNumber<T> z) {
    const T x = op::math::fabs(z.re), y = op::math::fabs(z.im);
    size = x > y || y != y ? x : y;  // NOLINT(misc-redundant-expression): an infinity wins over NaN
    factor = size > limit ? shrink : size < 1 / limit ? grow : 1;
    inverse = size > limit ? 1 / shrink : size < 1 / limit ? 1 / grow : 1;
  }
  GABLE_PORTABLE bool infinite() const { return size > most; }

  T size, factor, inverse;
};

/// |x|, with no overflow or underflow on the way.
template <class T>
GABLE_PORTABLE real_t<T> magnitude(T x) {
  return taxicab(x);
}
template <class T>
GABLE_PORTABLE T magnitude(ComplexNumber<T> z) {
  const Rescaling<T> scale(z);
  const T length = op::math::sqrt(squared_magnitude(z * scale.factor)) * scale.inverse;
  return scale.infinite() ? scale.size : length;
}

/// a / b, with no overflow or underflow on the way. A real or infinite `b` divides each part.
template <class T>
GABLE_PORTABLE ComplexNumber<T> complex_quotient(ComplexNumber<T> a, ComplexNumber<T> b) {
  const Rescaling<T> top(a), bottom(b);
  const ComplexNumber<T> y = b * bottom.factor, product = a * top.factor * conj(y);
  const bool by_parts = (b.im == 0) | bottom.infinite();
  const bool cancels = by_parts | (top.factor == bottom.factor);
  const T divisor = b.im == 0 ? b.re : bottom.infinite() ? bottom.size : squared_magnitude(y);
  const ComplexNumber<T> dividend(by_parts ? a.re : product.re, by_parts ? a.im : product.im);
  return dividend / divisor * (cancels ? 1 : bottom.factor) * (cancels ? 1 : top.inverse);
}

}  // namespace gable::detail
