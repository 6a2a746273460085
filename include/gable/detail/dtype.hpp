#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace gable::detail {

/// An element type at run time. `opaque` is any other trivially copyable type: it is stored and copied, no more.
enum class DType : std::uint8_t { boolean, int32, int64, float32, float64, complex64, complex128, opaque };

/// std::complex, told by its shape because its header takes half a second to compile.
template <class T>
concept Complex = std::is_floating_point_v<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type) &&
                  requires(T z) { z.real() + z.imag(); };

template <class T>
consteval DType find_dtype() {
  constexpr bool signed_integer = std::is_integral_v<T> && std::is_signed_v<T>;
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (signed_integer && sizeof(T) == 4) return DType::int32;
  if (signed_integer && sizeof(T) == 8) return DType::int64;
  if (std::is_same_v<T, float>) return DType::float32;
  if (std::is_same_v<T, double>) return DType::float64;
  if (Complex<T> && sizeof(T) == 8) return DType::complex64;
  if (Complex<T> && sizeof(T) == 16) return DType::complex128;
  return DType::opaque;
}

template <class T>
inline constexpr DType dtype_of = find_dtype<std::remove_cv_t<T>>();

constexpr bool is_real(DType type) { return type == DType::float32 || type == DType::float64; }
constexpr bool is_integer(DType type) { return type == DType::int32 || type == DType::int64; }
constexpr bool is_complex(DType type) { return type == DType::complex64 || type == DType::complex128; }
/// Whether expressions compute with the type.
constexpr bool is_computable(DType type) { return type == DType::boolean || is_integer(type) || is_real(type); }

/// Bytes in an element; 0 for `opaque`, whose size travels beside it.
constexpr std::size_t size_of(DType type) {
  constexpr std::size_t sizes[] = {1, 4, 8, 4, 8, 8, 16, 0};
  return sizes[static_cast<int>(type)];
}

/// NumPy's name for the type.
constexpr const char* name_of(DType type) {
  constexpr const char* names[] = {"bool", "int32", "int64", "float32", "float64", "complex64", "complex128", "opaque"};
  return names[static_cast<int>(type)];
}

}  // namespace gable::detail
