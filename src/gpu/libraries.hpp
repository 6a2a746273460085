#pragma once

namespace gable::detail::gpu {

/// Completes a plug-in's routines when it is opened. Gable's own BLAS and LAPACK stand in where it provides none of a
/// vendor's, and everywhere with GABLE_VENDOR_LIBRARIES=0.
void choose_libraries();

/// At exit a vendor's library shuts down before the static objects that are older than its own. This has Gable's
/// routines stand in for it from then on, so it comes after each step that may have made such objects.
void leave_vendor_libraries_at_exit();

/// False once the vendor's libraries are switched off.
bool vendor_libraries_allowed();

}  // namespace gable::detail::gpu
