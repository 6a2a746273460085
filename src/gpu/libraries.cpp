#include "gpu/libraries.hpp"

#include <cstdlib>

#include "gpu/lapack/factorizations.hpp"
#include "runtime/devices/vendor_libraries.hpp"
#include "runtime/environment.hpp"

namespace gable::detail::gpu {
namespace {

RoutineTable vendor_routines{};
bool vendor_allowed = true;

template <class Family>
void choose_between(const Family& portable) {
  const std::size_t slot = routine_slot<Family>();
  provided_routines[slot] = vendor_allowed && vendor_routines[slot] != nullptr ? vendor_routines[slot] : &portable;
}

bool allow_vendor(bool allowed) {
  const bool before = std::exchange(vendor_allowed, allowed);
  choose_between(blas::portable_blas());
  choose_between(lapack::portable_lapack());
  return before;
}

struct GpuVendorSwitch final : VendorSwitch {
  bool set(bool allowed) const override { return allow_vendor(allowed); }
};

const Provide<VendorSwitch, GpuVendorSwitch> provide_vendor_switch;

}  // namespace

void choose_libraries() {
  vendor_routines = provided_routines;
  allow_vendor(environment_flag("GABLE_VENDOR_LIBRARIES", true));
  leave_vendor_libraries_at_exit();
}

void leave_vendor_libraries_at_exit() {
  std::atexit([] { allow_vendor(false); });
}

bool vendor_libraries_allowed() { return vendor_allowed; }

}  // namespace gable::detail::gpu
