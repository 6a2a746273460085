#pragma once

// How a span reaches an element: by reference, or by value through the GPU's read-only cache.

#include <gable/span/space.hpp>

#include <cstddef>
#include <type_traits>

namespace gable {

/// The element type of `read_only()` spans, as in `MatrixSpan<ReadOnly<float>, Gpu>`.
/// Elements are loaded by value, and nothing may write them while a kernel that reads them runs.
template <class T>
struct ReadOnly;

namespace detail::spans {

#ifdef __CUDA_ARCH__
/// The widest type that `__ldg` loads from an address with this alignment.
template <std::size_t alignment>
using Word = std::conditional_t<
    alignment == 1, unsigned char,
    std::conditional_t<alignment == 2, unsigned short,
                       std::conditional_t<alignment == 4, unsigned, std::conditional_t<alignment == 8, uint2, uint4>>>>;

template <class T>
__device__ T load_read_only(const T* address) {
  using Piece = Word<alignof(T)>;
  struct {
    Piece pieces[sizeof(T) / sizeof(Piece)];
  } copy;
#pragma unroll
  for (std::size_t k = 0; k < sizeof(T) / sizeof(Piece); ++k) {
    copy.pieces[k] = __ldg(reinterpret_cast<const Piece*>(address) + k);
  }
  return __builtin_bit_cast(T, copy);
}
#endif

template <class T>
struct Element {
  using Value = std::remove_cv_t<T>;
  using Pointer = T*;
  using Reference = T&;
  using Const = const T;

  GABLE_HOST_DEVICE static Reference get(Pointer address) { return *address; }
};

template <class T>
struct Element<ReadOnly<T>> {
  static_assert(std::is_trivially_copyable_v<T>, "a read-only span needs a trivially copyable element type");

  using Value = std::remove_cv_t<T>;
  using Pointer = const T*;
  // Assigning to a struct that was returned by value would compile, and do nothing, unless it is const.
  using Reference = std::conditional_t<std::is_scalar_v<T>, Value, const Value>;
  using Const = ReadOnly<T>;

  GABLE_HOST_DEVICE static Reference get(Pointer address) {
#ifdef __CUDA_ARCH__
    return load_read_only(address);
#else
    return *address;
#endif
  }
};

/// Spans and iterators over `From` convert to those over `To`.
template <class From, class To>
concept AddsConst = !std::is_same_v<From, To> && std::is_same_v<To, const typename Element<From>::Value>;

}  // namespace detail::spans
}  // namespace gable
