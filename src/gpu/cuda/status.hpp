#pragma once

#include <cuda_runtime_api.h>

#include "runtime/call.hpp"
#include "runtime/fail.hpp"

namespace gable::detail::gpu {

/// Throws DeviceError unless the runtime's call `what` succeeded.
inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the user's own next check would find it
  fail<DeviceError>("{}: {} ({})", what, cudaGetErrorString(status), cudaGetErrorName(status));
}

inline cudaStream_t cuda_stream(StreamHandle stream) { return static_cast<cudaStream_t>(stream); }

}  // namespace gable::detail::gpu
