#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// An alpha or a beta as back ends take it: `value`, or else one element of the output's type in device memory. On
/// the CPU it is always `value`.
struct Coefficient {
  double value = 0;
  const void* pointer = nullptr;

  template <class T>
  GABLE_PORTABLE T as() const {
    return pointer != nullptr ? *static_cast<const T*>(pointer) : static_cast<T>(value);
  }
  /// Whether the host knows it to be `number`.
  GABLE_PORTABLE bool is(double number) const { return pointer == nullptr && value == number; }
};

}  // namespace gable::detail
