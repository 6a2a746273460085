#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <stdexcept>
#include <string>

// The vendor's libraries, as baselines call them. Handles are on the legacy stream, with scalars on the host.
namespace gable::bench {

/// Throws unless a call of the runtime, cuBLAS, cuSPARSE or cuSOLVER succeeded.
template <class Status>
  requires std::is_enum_v<Status>
void check(Status status, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (status == Status{}) return;
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": the vendor's call gave status " +
                           std::to_string(static_cast<int>(status)));
}

template <class Handle, class Status>
Handle create_handle(Status (*create)(Handle*)) {
  Handle handle = nullptr;
  check(create(&handle));
  return handle;
}

inline cublasHandle_t cublas() {
  static cublasHandle_t handle = create_handle(cublasCreate);
  return handle;
}
inline cusparseHandle_t cusparse() {
  static cusparseHandle_t handle = create_handle(cusparseCreate);
  return handle;
}
inline cusolverDnHandle_t cusolver() {
  static cusolverDnHandle_t handle = create_handle(cusolverDnCreate);
  return handle;
}

template <class T>
constexpr cudaDataType cuda_type = std::is_same_v<T, float>    ? CUDA_R_32F
                                   : std::is_same_v<T, double> ? CUDA_R_64F
                                   : sizeof(T) == 8            ? CUDA_C_32F
                                                               : CUDA_C_64F;

/// Of a routine's two forms, the one for T: `for_type<T>(cublasSgemm, cublasDgemm)(...)`.
template <class T, class Single, class Double>
auto for_type(Single single, Double twice) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return twice;
  }
}

}  // namespace gable::bench
