#pragma once

#include <gable/precision.hpp>

#include <cublas_v2.h>

#include "gpu/cuda/handle.hpp"
#include "gpu/cuda/status.hpp"
#include "runtime/streams/look_ahead.hpp"

namespace gable::detail::gpu {

/// Throws MemoryError or DeviceError unless cuBLAS succeeded in `operation`.
inline void check(cublasStatus_t status, const char* operation) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<MemoryError>("{}: cuBLAS is out of device memory", operation);
  fail<DeviceError>("{}: cuBLAS: {} ({})", operation, cublasGetStatusString(status), cublasGetStatusName(status));
}

/// For the floating-point types.
inline cudaDataType cuda_type(DType type) {
  if (is_half(type)) return type == DType::float16 ? CUDA_R_16F : CUDA_R_16BF;
  if (is_complex(type)) return type == DType::complex64 ? CUDA_C_32F : CUDA_C_64F;
  return type == DType::float32 ? CUDA_R_32F : CUDA_R_64F;
}

/// A handle and its settings, since even asking cuBLAS for them shows in a small call's time.
struct CublasState {
  cublasHandle_t handle;
  StreamHandle stream = nullptr;
  int mode = CUBLAS_DEFAULT_MATH;
};

/// The thread's handle, on the call's stream, for routines on `type`. Factors are on the host, and it uses no atomics,
/// nor TF32 unasked.
inline cublasHandle_t cublas(const Call& call, DType type = DType::float32) {
  const auto create = [&] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), call.operation());
    return new CublasState{made};
  };
  // A handle that two streams use at once may pick other kernels from run to run.
  CublasState& state = *(is_looking_ahead() ? ThreadHandles<CublasState*, 1>::get(call, create)
                                            : ThreadHandles<CublasState*>::get(call, create));
  if (state.stream != call.stream()) {
    check(cublasSetStream(state.handle, cuda_stream(call.stream())), call.operation());
    state.stream = call.stream();
  }
  const bool allows_tf32 = type == DType::float32 && current_precision() == Precision::tf32;
  // Partial sums of half-precision products stay in float32.
  const int mode = is_half(type) ? CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
                   : allows_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH
                                 : CUBLAS_DEFAULT_MATH;
  if (state.mode != mode) {
    check(cublasSetMathMode(state.handle, static_cast<cublasMath_t>(mode)), call.operation());
    state.mode = mode;
  }
  return state.handle;
}

}  // namespace gable::detail::gpu
