#pragma once

#include <gable/half.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace gable::detail {

/// An element type at run time. `opaque` is any other trivially copyable type: it is stored and copied, no more.
enum class DType : std::uint8_t {
  boolean,
  int32,
  int64,
  float32,
  float64,
  complex64,
  complex128,
  float16,
  bfloat16,
  opaque
};

/// std::complex of float or double, told by its shape because its header takes half a second to compile.
template <class T>
concept Complex = std::is_floating_point_v<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type) &&
                  sizeof(T) <= 16 && requires(T z) { z.real() + z.imag(); };

/// Either of the types of 16 bits.
template <class T>
concept Half = std::is_same_v<const T, const half> || std::is_same_v<const T, const bfloat16>;

template <class T>
consteval DType find_dtype() {
  constexpr bool signed_integer = std::is_integral_v<T> && std::is_signed_v<T>;
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (signed_integer && sizeof(T) == 4) return DType::int32;
  if (signed_integer && sizeof(T) == 8) return DType::int64;
  if (std::is_same_v<T, float>) return DType::float32;
  if (std::is_same_v<T, double>) return DType::float64;
  if (Complex<T>) return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  if (Half<T>) return std::is_same_v<T, half> ? DType::float16 : DType::bfloat16;
  return DType::opaque;
}

template <class T>
inline constexpr DType dtype_of = find_dtype<std::remove_cv_t<T>>();

/// float32 or float64.
constexpr bool is_real(DType type) { return type == DType::float32 || type == DType::float64; }
constexpr bool is_integer(DType type) { return type == DType::int32 || type == DType::int64; }
constexpr bool is_complex(DType type) { return type == DType::complex64 || type == DType::complex128; }
constexpr bool is_half(DType type) { return type == DType::float16 || type == DType::bfloat16; }
/// Any type that rounds.
constexpr bool is_inexact(DType type) { return is_real(type) || is_complex(type) || is_half(type); }
/// Whether expressions take the type.
constexpr bool is_computable(DType type) { return type != DType::opaque; }

/// What arithmetic on the type is done in, and gives: float32 for the types of 16 bits, and otherwise itself.
constexpr DType computing_type(DType type) { return is_half(type) ? DType::float32 : type; }
/// The type of a complex number's parts, and for other numbers `computing_type`.
constexpr DType real_type(DType type) {
  return type == DType::complex64 ? DType::float32 : type == DType::complex128 ? DType::float64 : computing_type(type);
}
/// The complex type of the same precision; complex128 for integers.
constexpr DType complex_type(DType type) {
  return real_type(type) == DType::float32 ? DType::complex64 : DType::complex128;
}
/// Whether values of `from` stand for values of `to` with no cast: real numbers for complex ones of their precision,
/// and float32 and the types of 16 bits for each other.
constexpr bool stands_for(DType from, DType to) {
  return computing_type(from) == computing_type(to) || computing_type(from) == real_type(to);
}

/// `computing_type` and `real_type` for C++ types.
template <class T>
using Computing = std::conditional_t<Half<T>, float, T>;
template <class T>
using RealOf = std::conditional_t<Complex<T>, std::conditional_t<sizeof(T) == 8, float, double>, Computing<T>>;

/// Bytes in an element; 0 for `opaque`, whose size travels beside it.
constexpr std::size_t size_of(DType type) {
  constexpr std::size_t sizes[] = {1, 4, 8, 4, 8, 8, 16, 2, 2, 0};
  return sizes[static_cast<int>(type)];
}

/// NumPy's name for the type.
constexpr const char* name_of(DType type) {
  constexpr const char* names[] = {"bool",      "int32",      "int64",   "float32",  "float64",
                                   "complex64", "complex128", "float16", "bfloat16", "opaque"};
  return names[static_cast<int>(type)];
}

}  // namespace gable::detail
