#pragma once

#include <cublas_v2.h>

#include "gpu/cuda/handle.hpp"
#include "gpu/cuda/status.hpp"

namespace gable::detail::gpu {

/// Throws MemoryError or DeviceError unless cuBLAS succeeded in `operation`.
inline void check(cublasStatus_t status, const char* operation) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<MemoryError>("{}: cuBLAS is out of device memory", operation);
  fail<DeviceError>("{}: cuBLAS: {} ({})", operation, cublasGetStatusString(status), cublasGetStatusName(status));
}

/// The thread's handle, on the call's stream. It keeps the defaults: factors on the host, no TF32 and no atomics.
inline cublasHandle_t cublas(const Call& call) {
  cublasHandle_t handle = ThreadHandles<cublasHandle_t>::get(call, [&] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), call.operation());
    return made;
  });
  cudaStream_t current = nullptr;
  check(cublasGetStream(handle, &current), call.operation());
  if (current != call.stream()) check(cublasSetStream(handle, cuda_stream(call.stream())), call.operation());
  return handle;
}

}  // namespace gable::detail::gpu
