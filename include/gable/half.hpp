#pragma once

// Floating-point numbers of 16 bits. This header stands alone, in host code and in kernels, with no vendor's header.

#if defined(__CUDACC__) || defined(__HIP__)
#define GABLE_HALF_FUNCTION __host__ __device__ constexpr
#else
#define GABLE_HALF_FUNCTION constexpr
#endif

namespace gable {
namespace detail {

/// Conversions between float and the format with this many bits of exponent.
template <int ExponentBits>
struct ShortFormat;

template <>
struct ShortFormat<5> {
#ifdef __CUDA_ARCH__
  __device__ static unsigned short encode_natively(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
  }
  __device__ static float decode_natively(unsigned short bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
#endif

  GABLE_HALF_FUNCTION static unsigned short encode(float x) {
#if defined(__CUDA_ARCH__)
    if (!__builtin_is_constant_evaluated()) return encode_natively(x);
#elif defined(__HIP_DEVICE_COMPILE__)
    if (!__builtin_is_constant_evaluated()) return __builtin_bit_cast(unsigned short, static_cast<_Float16>(x));
#endif
    const auto bits = __builtin_bit_cast(unsigned, x);
    const unsigned size = bits & 0x7fffffff;
    const unsigned normal = (size - bias_gap + 0xfff + (size >> 13 & 1)) >> 13;
    // The last digit of 0.5f is worth what a subnormal's is, so the addition rounds.
    const unsigned subnormal = __builtin_bit_cast(unsigned, __builtin_bit_cast(float, size) + 0.5F) & 0x7ff;
    const unsigned number = size < bias_gap + 0x800000 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return static_cast<unsigned short>((bits >> 16 & 0x8000) | (size > 0x7f800000 ? 0x7e00 : number));
  }

  GABLE_HALF_FUNCTION static float decode(unsigned short bits) {
#if defined(__CUDA_ARCH__)
    if (!__builtin_is_constant_evaluated()) return decode_natively(bits);
#elif defined(__HIP_DEVICE_COMPILE__)
    if (!__builtin_is_constant_evaluated()) return __builtin_bit_cast(_Float16, bits);
#endif
    const unsigned size = bits & 0x7fffU;
    const auto subnormal = __builtin_bit_cast(unsigned, static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const unsigned wide = size < 0x400 ? subnormal : (size << 13) + (size < 0x7c00 ? bias_gap : 2 * bias_gap);
    return __builtin_bit_cast(float, (bits & 0x8000U) << 16 | wide);
  }

  static constexpr unsigned bias_gap = (127 - 15) << 23;
};

template <>
struct ShortFormat<8> {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  __device__ static unsigned short encode_natively(float x) {
    unsigned short bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
  }
#endif

  GABLE_HALF_FUNCTION static unsigned short encode(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if (!__builtin_is_constant_evaluated()) return encode_natively(x);
#endif
    const auto bits = __builtin_bit_cast(unsigned, x);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return static_cast<unsigned short>((is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }

  GABLE_HALF_FUNCTION static float decode(unsigned short bits) {
    return __builtin_bit_cast(float, static_cast<unsigned>(bits) << 16);
  }
};

/// A float that a shorter format rounds as it would `x` itself: where digits are lost, its last one is odd.
template <class T>
GABLE_HALF_FUNCTION float rounded_to_odd(T x) {
  const auto exact = static_cast<double>(x);
  const auto nearest = static_cast<float>(exact);
  if (!(nearest < exact || nearest > exact)) return nearest;
  const bool too_large = (nearest > exact) == (exact > 0);
  return __builtin_bit_cast(float, (__builtin_bit_cast(unsigned, nearest) - (too_large ? 1 : 0)) | 1);
}
GABLE_HALF_FUNCTION float rounded_to_odd(float x) { return x; }

/// A float stored in 16 bits. It converts to float exactly, so arithmetic on it is float's and gives a float. Any
/// number converts to it by rounding to the nearest, with ties to even. Like a float, it starts uninitialized.
template <int ExponentBits>
class ShortFloat {
  using Format = ShortFormat<ExponentBits>;

 public:
  ShortFloat() = default;
  template <class T>
    requires(!__is_class(T) && requires(T x) { x * 1.0; })
  GABLE_HALF_FUNCTION ShortFloat(T x) : bits_(Format::encode(rounded_to_odd(x))) {}
  template <int OtherBits>
  GABLE_HALF_FUNCTION explicit ShortFloat(ShortFloat<OtherBits> x) : bits_(Format::encode(x)) {}

  GABLE_HALF_FUNCTION operator float() const { return Format::decode(bits_); }

  GABLE_HALF_FUNCTION static ShortFloat from_bits(unsigned short bits) {
    ShortFloat x{};
    x.bits_ = bits;
    return x;
  }
  GABLE_HALF_FUNCTION unsigned short bits() const { return bits_; }

  GABLE_HALF_FUNCTION ShortFloat& operator+=(float x) { return *this = Format::decode(bits_) + x; }
  GABLE_HALF_FUNCTION ShortFloat& operator-=(float x) { return *this = Format::decode(bits_) - x; }
  GABLE_HALF_FUNCTION ShortFloat& operator*=(float x) { return *this = Format::decode(bits_) * x; }
  GABLE_HALF_FUNCTION ShortFloat& operator/=(float x) { return *this = Format::decode(bits_) / x; }

 private:
  unsigned short bits_;
};

}  // namespace detail

/// IEEE binary16: 11 significant bits, up to 65504. It has the bits of CUDA's `__half` and of NumPy's float16.
using half = detail::ShortFloat<5>;
/// The upper half of a float: 8 significant bits, and float's range. It has the bits of CUDA's `__nv_bfloat16`.
using bfloat16 = detail::ShortFloat<8>;

}  // namespace gable

#undef GABLE_HALF_FUNCTION

#ifndef GABLE_KERNEL_SOURCE
#include <limits>

template <int ExponentBits>
struct std::numeric_limits<gable::detail::ShortFloat<ExponentBits>> : std::numeric_limits<float> {
 private:
  using T = gable::detail::ShortFloat<ExponentBits>;
  static constexpr int unit = 1 << (15 - ExponentBits);  // of the exponent's field

 public:
  static constexpr bool is_iec559 = ExponentBits == 5;
  static constexpr int digits = 16 - ExponentBits;
  static constexpr int digits10 = ExponentBits == 5 ? 3 : 2;
  static constexpr int max_digits10 = digits10 + 2;
  static constexpr int max_exponent = 1 << (ExponentBits - 1);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = ExponentBits == 5 ? 4 : 38;
  static constexpr int min_exponent10 = ExponentBits == 5 ? -4 : -37;

  static constexpr T min() noexcept { return T::from_bits(unit); }
  static constexpr T max() noexcept { return T::from_bits(0x7fff - unit); }
  static constexpr T lowest() noexcept { return T::from_bits(0xffff - unit); }
  static constexpr T epsilon() noexcept { return 1.0F / unit; }
  static constexpr T round_error() noexcept { return 0.5F; }
  static constexpr T infinity() noexcept { return T::from_bits(0x8000 - unit); }
  static constexpr T quiet_NaN() noexcept { return T::from_bits(0x8000 - unit / 2); }
  static constexpr T signaling_NaN() noexcept { return T::from_bits(0x8001 - unit); }
  static constexpr T denorm_min() noexcept { return T::from_bits(1); }
};
#endif
