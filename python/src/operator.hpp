#pragma once

#include <gable/detail/operator.hpp>

#include "arguments.hpp"

namespace gable::python {

/// What a `gable.LinearOperator` holds.
struct HeldOperator {
  SharedOperator shared;
  int readers = 0;  ///< or -1 while it is changed

  const Operand& shape() const { return shape_of(*shared); }
};

/// Keeps other threads from changing an operator while the GIL is released, or with `changes` from using it at all.
class OperatorUse {
 public:
  OperatorUse(const char* operation, HeldOperator& held, bool changes = false) : held_(held) {
    if (changes ? held.readers != 0 : held.readers < 0)
      throw ArgumentError(std::string(operation) + ": an operator cannot take new values while another call uses it");
    held.readers = changes ? -1 : held.readers + 1;
  }
  OperatorUse(const OperatorUse&) = delete;
  ~OperatorUse() { held_.readers = std::max(held_.readers - 1, 0); }

 private:
  HeldOperator& held_;
};

/// y = function(x), for vectors. The function gets a copy, which it may keep or change.
void call_map(const char* operation, nb::handle function, const Operand& x, const Operand& y);

}  // namespace gable::python
