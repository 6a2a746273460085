#pragma once

#include "portable/arithmetic.hpp"

#ifndef GABLE_KERNEL_SOURCE
#include <cstring>
#endif

// `target op= value` on one number of any built-in type, under C++'s conversions.
namespace gable::detail {

struct NumberType {
  char sort;  ///< 'b', 'i', 'u' or 'f'
  unsigned char size;
};

struct ElementUpdate {
  void* target;
  const void* value;  ///< null if the value is in `bytes`
  alignas(8) unsigned char bytes[8];
  NumberType target_type;
  NumberType value_type;
  char op;  ///< the operator's first character
};

namespace element {

/// Calls `visit` with a zero of the type.
template <class Visitor>
GABLE_PORTABLE void with_type(NumberType type, Visitor visit) {
  const auto either_sign = [&](auto with, auto without) { type.sort == 'i' ? visit(with) : visit(without); };
  if (type.sort == 'f') return type.size == 4 ? visit(0.0F) : visit(0.0);
  if (type.sort == 'b') return visit(false);
  if (type.size == 1) return either_sign(static_cast<signed char>(0), static_cast<unsigned char>(0));
  if (type.size == 2) return either_sign(static_cast<short>(0), static_cast<unsigned short>(0));
  return type.size == 4 ? either_sign(0, 0U) : either_sign(0L, 0UL);
}

template <class T>
GABLE_PORTABLE T read(const void* from, NumberType type) {
  T result = 0;
  with_type(type, [&](auto x) {
    memcpy(&x, from, sizeof x);
    result = static_cast<T>(x);  // NOLINT(bugprone-signed-char-misuse): it is a number
  });
  return result;
}

template <class T>
GABLE_PORTABLE void write(void* to, NumberType type, T value) {
  with_type(type, [&](auto x) {
    using To = decltype(x);
    if constexpr (is_same<To, int32_t> || is_same<To, int64_t> || is_same<To, bool> || is_floating<To>) {
      x = op::cast<To>(value);
    } else {
      x = is_floating<T> && value >= T(1L << 62) ? static_cast<To>(value) : static_cast<To>(op::cast<int64_t>(value));
    }
    memcpy(to, &x, sizeof x);
  });
}

template <class T>
GABLE_PORTABLE T combine(char op, T a, T b) {
  if (op == '+') return op::add(a, b);
  if (op == '-') return op::subtract(a, b);
  if (op == '*') return op::multiply(a, b);
  if constexpr (is_same<T, uint32_t> || is_same<T, uint64_t>) {
    if (op == '/' || op == '%') return b == 0 ? 0 : op == '/' ? a / b : a % b;
  } else {
    if (op == '/') return op::divide(a, b);
    if constexpr (!is_floating<T>) {
      if (op == '%') return op::modulo(a, b);
    }
  }
  if constexpr (!is_floating<T>) {
    if (op == '&') return a & b;
    if (op == '|') return a | b;
    if (op == '^') return a ^ b;
    if (op == '<') return op::shift_left(a, b);
    if (op == '>') return op::shift_right(a, b);
  }
  return b;
}

GABLE_PORTABLE NumberType promoted(NumberType type) { return type.size < 4 ? NumberType{'i', 4} : type; }

/// The type that C++ computes in.
GABLE_PORTABLE NumberType common_type(char op, NumberType target, NumberType value) {
  const NumberType a = promoted(target), b = promoted(value);
  if (op == '=') return b;
  if (op == '<' || op == '>') return a;
  if ((a.sort == 'f') != (b.sort == 'f')) return a.sort == 'f' ? a : b;
  if (a.size != b.size) return a.size > b.size ? a : b;
  return a.sort == 'u' ? a : b;
}

}  // namespace element

GABLE_PORTABLE void perform(const ElementUpdate& update) {
  element::with_type(element::common_type(update.op, update.target_type, update.value_type), [&](auto zero) {
    using T = decltype(zero);
    if constexpr (sizeof(T) >= 4) {
      const T value = element::read<T>(update.value != nullptr ? update.value : update.bytes, update.value_type);
      const T old = update.op == '=' ? zero : element::read<T>(update.target, update.target_type);
      element::write(update.target, update.target_type, element::combine(update.op, old, value));
    }
  });
}

}  // namespace gable::detail
