#pragma once

#ifdef __HIP_PLATFORM_NVIDIA__
#include "gpu/hip/nvidia_platform.hpp"
#else
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#endif

// HIP's names for what gpu/vendor uses.
#define GABLE_RUNTIME(name) hip##name
#define GABLE_COMPILER(name) hiprtc##name

namespace gable::detail::gpu {

inline constexpr hipError_t out_of_memory = hipErrorOutOfMemory;
inline constexpr hipDeviceAttribute_t concurrent_managed_access = hipDeviceAttributeConcurrentManagedAccess;
/// Without that, HIP's managed memory is pinned memory, which the host may use at any time.
inline constexpr bool managed_needs_concurrent_access = false;
/// The host watches pinned memory for what a kernel writes, so it must be coherent.
inline hipError_t allocate_pinned(void** data, size_t bytes) {
  return hipHostMalloc(data, bytes, hipHostMallocPortable | hipHostMallocCoherent);
}
inline hipError_t free_pinned(void* data) { return hipHostFree(data); }

inline constexpr const char* compiler_name = "hipRTC";
inline constexpr bool compiles_in_parallel = false;  // release 5.2 crashes if two threads use it
inline hiprtcResult binary_size(hiprtcProgram program, size_t* bytes) { return hiprtcGetCodeSize(program, bytes); }
inline hiprtcResult copy_binary(hiprtcProgram program, char* to) { return hiprtcGetCode(program, to); }

}  // namespace gable::detail::gpu
