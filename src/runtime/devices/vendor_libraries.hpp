#pragma once

#include "runtime/devices/routines.hpp"

namespace gable::detail {

/// Of a back end that has its own routines beside the vendor's.
struct VendorSwitch : Routines {
  static constexpr const char* name = "vendor switch";

  /// Whether the vendor's libraries may be used. Gives the setting before.
  virtual bool set(bool allowed) const = 0;
};

}  // namespace gable::detail
