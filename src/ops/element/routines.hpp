#pragma once

#include "portable/element.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// For GPUs. On the CPU the front does it, which is quicker than making a Call.
struct ElementRoutines : Routines {
  static constexpr const char* name = "element";
  virtual void update(const Call& call, const ElementUpdate& update) const = 0;
};

}  // namespace gable::detail
