#pragma once

#include "gpu/kernels/memory.cuh"

// Copies from global to shared memory that take no register while they are under way, on cards that have them.
namespace gable::detail::gpu {

/// Starts a copy of N elements, which make 2, 4, 8 or 16 bytes. 2 bytes are copied at once.
template <int N, class T>
__device__ inline void start_copy(T* to, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (N * sizeof(T) == 2) {
    *to = *from;
  } else if constexpr (N * sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(N * sizeof(T)));
  }
#else
  store_pack(to, load_pack<N>(from));
#endif
}

/// Makes a group of the copies that this thread has started since the last group.
__device__ inline void close_copy_group() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but this thread's last `Pending` groups. Other threads see the data after a barrier.
template <int Pending = 0>
__device__ inline void await_own_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace gable::detail::gpu
