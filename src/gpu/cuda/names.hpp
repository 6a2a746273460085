#pragma once

#include <cuda_runtime_api.h>
#include <nvrtc.h>

// CUDA's names for what gpu/vendor uses.
#define GABLE_RUNTIME(name) cuda##name
#define GABLE_COMPILER(name) nvrtc##name

namespace gable::detail::gpu {

inline constexpr cudaError_t out_of_memory = cudaErrorMemoryAllocation;
inline cudaError_t allocate_pinned(void** data, size_t bytes) {
  return cudaHostAlloc(data, bytes, cudaHostAllocPortable);
}
inline cudaError_t free_pinned(void* data) { return cudaFreeHost(data); }

inline constexpr const char* compiler_name = "NVRTC";
inline constexpr bool compiles_in_parallel = true;
inline nvrtcResult binary_size(nvrtcProgram program, size_t* bytes) { return nvrtcGetCUBINSize(program, bytes); }
inline nvrtcResult copy_binary(nvrtcProgram program, char* to) { return nvrtcGetCUBIN(program, to); }

}  // namespace gable::detail::gpu
