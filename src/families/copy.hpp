#pragma once

#include "runtime/call.hpp"

namespace gable::detail {

/// Moves elements that expressions do not compute with, knowing only their size.
struct CopyRoutines : Routines {
  static constexpr const char* name = "copy";

  /// The two have one shape, which is not empty, and do not overlap.
  virtual void copy(const Call& call, const Operand& to, const Operand& from) const = 0;
  /// `element` is on the host.
  virtual void fill(const Call& call, const Operand& to, const void* element) const = 0;
};

}  // namespace gable::detail
