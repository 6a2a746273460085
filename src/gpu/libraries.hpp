#pragma once

namespace gable::detail::gpu {

/// Completes a plug-in's routines when it is opened. Gable's own BLAS and LAPACK stand in where it provides none of a
/// vendor's, and everywhere with GABLE_VENDOR_LIBRARIES=0.
void choose_libraries();

/// False once the vendor's libraries are switched off.
bool vendor_libraries_allowed();

}  // namespace gable::detail::gpu
