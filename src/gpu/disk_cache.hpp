#pragma once

#include <optional>

#include "gpu/backend.hpp"

namespace gable::detail::gpu {

// The user's cache of sources compiled for a back end's card. One that is damaged or cannot be written costs only the
// compilation.
std::optional<std::string> cached_binary(const GpuBackend& backend, const Source& source);
std::string compile_and_cache(const GpuBackend& backend, const Source& source);

}  // namespace gable::detail::gpu
