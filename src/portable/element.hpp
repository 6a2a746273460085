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

template <class Stored, class T>
GABLE_PORTABLE T read_as(const void* from) {
  Stored x;
  memcpy(&x, __builtin_assume_aligned(from, sizeof x), sizeof x);
  return static_cast<T>(x);  // NOLINT(bugprone-signed-char-misuse): it is a number
}

template <class T>
GABLE_PORTABLE T read(const void* from, NumberType type) {
  const bool is_signed = type.sort == 'i';
  if (type.sort == 'f') return type.size == 4 ? read_as<float, T>(from) : read_as<double, T>(from);
  if (type.size == 1) return is_signed ? read_as<signed char, T>(from) : read_as<unsigned char, T>(from);
  if (type.size == 2) return is_signed ? read_as<short, T>(from) : read_as<unsigned short, T>(from);
  if (type.size == 4) return is_signed ? read_as<int32_t, T>(from) : read_as<uint32_t, T>(from);
  return is_signed ? read_as<int64_t, T>(from) : read_as<uint64_t, T>(from);
}

template <class Stored, class T>
GABLE_PORTABLE void write_as(void* to, T value) {
  const auto x = static_cast<Stored>(value);
  memcpy(__builtin_assume_aligned(to, sizeof x), &x, sizeof x);
}

template <class T>
GABLE_PORTABLE void write(void* to, NumberType type, T value) {
  if (type.sort == 'f') return type.size == 4 ? write_as<float>(to, value) : write_as<double>(to, value);
  if (type.sort == 'b') return write_as<bool>(to, value);
  auto bits = static_cast<uint64_t>(op::cast<int64_t>(value));
  if constexpr (is_floating<T>) {
    if (value >= T(0x1p63) && value < T(0x1p64)) bits = static_cast<uint64_t>(value);
  }
  if (type.size == 1) return write_as<unsigned char>(to, bits);
  if (type.size == 2) return write_as<unsigned short>(to, bits);
  return type.size == 4 ? write_as<uint32_t>(to, bits) : write_as<uint64_t>(to, bits);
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

template <class T>
GABLE_PORTABLE void perform_in(const ElementUpdate& update) {
  const T value = read<T>(update.value != nullptr ? update.value : update.bytes, update.value_type);
  const T old = update.op == '=' ? T() : read<T>(update.target, update.target_type);
  write(update.target, update.target_type, combine(update.op, old, value));
}

}  // namespace element

GABLE_PORTABLE void perform(const ElementUpdate& update) {
  using element::perform_in;
  const NumberType type = element::common_type(update.op, update.target_type, update.value_type);
  if (type.sort == 'f') return type.size == 4 ? perform_in<float>(update) : perform_in<double>(update);
  if (type.sort == 'i') return type.size == 4 ? perform_in<int32_t>(update) : perform_in<int64_t>(update);
  return type.size == 4 ? perform_in<uint32_t>(update) : perform_in<uint64_t>(update);
}

}  // namespace gable::detail
