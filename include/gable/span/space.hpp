#pragma once

// Where a span's memory is, and which code may touch it.

#include <type_traits>

namespace gable {

/// Memory that host code may read and write.
struct Host {};
/// Memory that kernels may read and write.
struct Gpu {};

inline constexpr Host host{};
inline constexpr Gpu gpu{};

}  // namespace gable

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define GABLE_DEVICE_PASS 1
#else
#define GABLE_DEVICE_PASS 0
#endif

// GABLE_ELEMENT_ACCESS(signature, result) defines a const member that only code in `Space` can call. A GPU compiler
// needs one overload for each side, since an execution space cannot depend on a template argument.
#if defined(__CUDACC__) || defined(__HIP__)
#define GABLE_HOST_DEVICE __host__ __device__
#define GABLE_ELEMENT_ACCESS(signature, result)   \
  __host__ signature const                        \
    requires std::is_same_v<Space, ::gable::Host> \
  {                                               \
    return result;                                \
  }                                               \
  __device__ signature const                      \
    requires std::is_same_v<Space, ::gable::Gpu>  \
  {                                               \
    return result;                                \
  }
#else
#define GABLE_HOST_DEVICE
#define GABLE_ELEMENT_ACCESS(signature, result)                                                             \
  signature const {                                                                                         \
    static_assert(std::is_same_v<Space, ::gable::Host>, "host code cannot use the elements of a Gpu span"); \
    return result;                                                                                          \
  }
#endif
