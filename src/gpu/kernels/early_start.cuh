#pragma once

namespace gable::detail::gpu {

/// Comes before any access to global memory in a kernel whose Grid `starts_early`.
__device__ inline void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace gable::detail::gpu
