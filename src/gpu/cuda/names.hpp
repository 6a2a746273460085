#pragma once

#include <cuda_runtime_api.h>
#include <nvrtc.h>

// CUDA's names for what gpu/vendor uses.
#define GABLE_RUNTIME(name) cuda##name
#define GABLE_COMPILER(name) nvrtc##name

namespace gable::detail::gpu {

inline constexpr cudaError_t out_of_memory = cudaErrorMemoryAllocation;
inline constexpr cudaDeviceAttr concurrent_managed_access = cudaDevAttrConcurrentManagedAccess;
/// CUDA says that the host must not touch any managed memory while a kernel runs on a card without that.
inline constexpr bool managed_needs_concurrent_access = true;
inline cudaError_t allocate_pinned(void** data, size_t bytes) {
  return cudaHostAlloc(data, bytes, cudaHostAllocPortable);
}
inline cudaError_t free_pinned(void* data) { return cudaFreeHost(data); }

inline constexpr const char* compiler_name = "NVRTC";
inline constexpr bool compiles_in_parallel = true;

// For a virtual architecture there is no machine code, but only PTX.
inline bool has_machine_code(nvrtcProgram program) {
  size_t bytes = 0;
  return nvrtcGetCUBINSize(program, &bytes) == NVRTC_SUCCESS && bytes != 0;
}
inline nvrtcResult binary_size(nvrtcProgram program, size_t* bytes) {
  return has_machine_code(program) ? nvrtcGetCUBINSize(program, bytes) : nvrtcGetPTXSize(program, bytes);
}
inline nvrtcResult copy_binary(nvrtcProgram program, char* to) {
  return has_machine_code(program) ? nvrtcGetCUBIN(program, to) : nvrtcGetPTX(program, to);
}

}  // namespace gable::detail::gpu
