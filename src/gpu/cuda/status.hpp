#pragma once

#include "gpu/vendor/status.hpp"

namespace gable::detail::gpu {

inline cudaStream_t cuda_stream(StreamHandle stream) { return native_stream(stream); }

}  // namespace gable::detail::gpu
