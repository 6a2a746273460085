#include "runtime/devices/vendor_libraries.hpp"

#include <gable/detail/vendor_libraries.hpp>

#include "runtime/devices/backend.hpp"

namespace gable::detail {

WithoutVendorLibraries::WithoutVendorLibraries(Device device)
    : switch_(static_cast<const VendorSwitch*>(backend_of(device).routines()[routine_slot<VendorSwitch>()])),
      before_(switch_ != nullptr && switch_->set(false)) {}

WithoutVendorLibraries::~WithoutVendorLibraries() {
  if (switch_ != nullptr) switch_->set(before_);
}

}  // namespace gable::detail
