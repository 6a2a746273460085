#pragma once

#include "runtime/backend.hpp"

namespace gable::detail::gpu {

/// `GpuBackend::write_word`, as one of the driver's stream memory operations.
bool write_through_stream(void* to, const void* value, std::size_t bytes, StreamHandle stream);

}  // namespace gable::detail::gpu
