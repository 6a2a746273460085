#pragma once

#include "portable/base.hpp"

// Numbers as unsigned keys that are in their order. Both zeros have one key, and every NaN has the last.
namespace gable::detail {

template <int Bytes>
struct UnsignedOf {
  using Type = uint64_t;
};
template <>
struct UnsignedOf<4> {
  using Type = uint32_t;
};
template <class T>
using OrderKey = typename UnsignedOf<sizeof(T)>::Type;

template <class T>
constexpr OrderKey<T> sign_bit = OrderKey<T>{1} << (8 * sizeof(T) - 1);

template <class T>
GABLE_PORTABLE OrderKey<T> bits_of(T x) {
  return __builtin_bit_cast(OrderKey<T>, x);
}

/// Those of the one number that stands for all which compare as x does.
template <class T>
GABLE_PORTABLE OrderKey<T> canonical_bits(T x) {
  if constexpr (!is_floating<T>) return bits_of(x);
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, float>) return bits_of(__fadd_rn(x, 0));  // which gives no other NaN than that below
#endif
  return x != x ? ~sign_bit<T> : bits_of<T>(x + 0);  // NOLINT(misc-redundant-expression)
}

/// All ones if the first bit is set.
template <class Key>
GABLE_PORTABLE Key spread_first_bit(Key bits) {
  return Key{0} - (bits >> (8 * sizeof(Key) - 1));
}

template <class T>
GABLE_PORTABLE OrderKey<T> order_key(T x, bool descending) {
  const OrderKey<T> bits = canonical_bits(x);
  return bits ^ ((is_floating<T> ? spread_first_bit(bits) : 0) | sign_bit<T>)^(OrderKey<T>{0} - descending);
}

template <class T>
GABLE_PORTABLE T number_of_key(OrderKey<T> key, bool descending) {
  key ^= OrderKey<T>{0} - descending;
  return __builtin_bit_cast(
      T, static_cast<OrderKey<T>>(key ^ ((is_floating<T> ? spread_first_bit(~key) : 0) | sign_bit<T>)));
}

/// A matrix of any strides.
struct LineArray {
  void* data;
  int64_t line_stride, stride;

  template <class T>
  GABLE_PORTABLE T& at(int64_t line, int64_t i) const {
    return static_cast<T*>(data)[line * line_stride + i * stride];
  }
};

/// Gives the first `keep` elements of each line in a stable order. An array with no data is left out.
struct LineOrder {
  LineArray given;
  LineArray sources;  ///< the int64 that an element has for its index, if not its position
  LineArray values, indices;
  int64_t lines, length, keep;
  bool descending;

  template <class T>
  GABLE_PORTABLE void write(int64_t line, int64_t place, int64_t position) const {
    if (values.data != nullptr) values.at<T>(line, place) = given.at<T>(line, position);
    indices.at<int64_t>(line, place) = sources.data != nullptr ? sources.at<int64_t>(line, position) : position;
  }

  /// Where a whole line was sorted by its keys alone, gives its zeros and its NaNs their own bits back.
  template <class T>
  GABLE_PORTABLE void restore_ties(int64_t line) const {
    int64_t zero = 0, nan = descending ? 0 : length;
    for (int64_t i = 0; i < length; ++i) {
      const T x = given.at<T>(line, i);
      zero += descending ? !(x <= 0) : x < 0;
      nan -= !descending && x != x;  // NOLINT(misc-redundant-expression)
    }
    for (int64_t i = 0; i < length; ++i) {
      const T x = given.at<T>(line, i);
      if (!(x < 0 || x > 0)) values.at<T>(line, x == 0 ? zero++ : nan++) = x;
    }
  }
};

}  // namespace gable::detail
