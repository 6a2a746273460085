#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "gpu/vendor/status.hpp"

// What differs between HIP's two platforms. On NVIDIA's, the plug-in is there to be tested, so it makes the card as
// much like one of AMD's as it can: kernels take their portable paths, and get 64 KiB of shared memory.
namespace gable::detail::gpu::platform {

#ifdef __HIP_PLATFORM_NVIDIA__

inline void require_driver() {}  // without one, the plug-in does not load

inline std::string architecture(const hipDeviceProp_t& card) { return fmt::format("sm_{}{}", card.major, card.minor); }

inline std::size_t shared_bytes(const hipDeviceProp_t& /*card*/) { return 64 << 10; }

inline void allow_shared_bytes(hipFunction_t kernel, std::size_t bytes) {
  int fixed = 0;
  check(hipFuncGetAttribute(&fixed, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel), "load a kernel");
  const CUresult status =
      cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes) - fixed);
  check(hipCUResultTohipError(status), "load a kernel");
}

/// Modules go through CUDA's driver, which needs the thread to have a context.
inline void prepare_thread(int device) { check(hipSetDevice(device), "choose a device"); }

#else

inline void require_driver() {
  if (access("/dev/kfd", R_OK | W_OK) == 0) return;
  if (errno == ENOENT) fail<DeviceError>("no AMD driver is loaded: there is no /dev/kfd");
  fail<DeviceError>("cannot use /dev/kfd, which is usually for the group render: {}",
                    std::generic_category().message(errno));
}

/// With its features, as in "gfx90a:sramecc+:xnack-".
inline std::string architecture(const hipDeviceProp_t& card) { return card.gcnArchName; }

inline std::size_t shared_bytes(const hipDeviceProp_t& card) { return card.sharedMemPerBlock; }

inline void allow_shared_bytes(hipFunction_t /*kernel*/, std::size_t /*bytes*/) {}
inline void prepare_thread(int /*device*/) {}

#endif

/// hipRTC gives the same version of itself in every release.
inline int runtime_version() {
  int version = 0;
  check(hipRuntimeGetVersion(&version), "hipRuntimeGetVersion");
  return version;
}

}  // namespace gable::detail::gpu::platform
