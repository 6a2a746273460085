#pragma once

#include "portable/numbers.hpp"

namespace gable::detail {

/// An alpha or a beta as back ends take it: `value` + i `imag`, or else one element in device memory, of the type
/// that the output computes in. On the CPU it is never in memory.
struct Coefficient {
  double value = 0;
  const void* pointer = nullptr;
  double imag = 0;

  template <class T>
  GABLE_PORTABLE T as() const {
    if constexpr (is_complex_number<T>) {
      return pointer != nullptr ? *static_cast<const T*>(pointer) : T(complex128(value, imag));
    } else {
      return pointer != nullptr ? *static_cast<const T*>(pointer) : static_cast<T>(value);
    }
  }
  /// Whether the host knows it to be `number`.
  GABLE_PORTABLE bool is(double number) const { return pointer == nullptr && value == number && imag == 0; }
};

}  // namespace gable::detail
