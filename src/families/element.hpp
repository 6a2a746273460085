#pragma once

#include "portable/element.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// For GPUs. On the CPU the front does it, which is quicker than making a Call.
struct ElementRoutines : Routines {
  static constexpr const char* name = "element";
  virtual void update(const Call& call, const ElementUpdate& update) const = 0;
  /// Makes the stream's next wait throw, for a Scalar that does not fit `type`, if `*lost` is true.
  virtual void report_overflow(const Call& call, const bool* lost, const char* type) const = 0;
};

}  // namespace gable::detail
