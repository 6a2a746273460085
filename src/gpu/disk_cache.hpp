#pragma once

#include "gpu/backend.hpp"

namespace gable::detail::gpu {

/// The source compiled for the back end's card: from the user's cache if that holds it, and else into it. A cache
/// that is damaged or cannot be written costs only the compilation.
std::string binary_of(const GpuBackend& backend, const Source& source);

}  // namespace gable::detail::gpu
