#pragma once

#include <string>

#include "runtime/call.hpp"

namespace gable::detail {

/// What a back end knows of its cards' place among others. It need not have this.
struct Interconnect : Routines {
  static constexpr const char* name = "interconnect";

  /// The same in each process that uses this card, whatever its index there, and different for any other.
  virtual std::string identity(const Call& call) const = 0;
  /// Lets copies from a card of the same kind pass the host by, where the machine allows that.
  virtual void connect(const Call& call, Device other) const = 0;
};

}  // namespace gable::detail
