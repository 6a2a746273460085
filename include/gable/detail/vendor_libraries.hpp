#pragma once

#include <gable/device.hpp>

namespace gable::detail {

/// While it lives, GPUs of the device's kind work as with GABLE_VENDOR_LIBRARIES=0. It is for tests and benchmarks: no
/// other thread may be computing when it starts or ends.
class GABLE_API WithoutVendorLibraries {
 public:
  explicit WithoutVendorLibraries(Device device = default_device());
  WithoutVendorLibraries(const WithoutVendorLibraries&) = delete;
  ~WithoutVendorLibraries();

 private:
  const struct VendorSwitch* switch_;
  bool before_;
};

}  // namespace gable::detail
