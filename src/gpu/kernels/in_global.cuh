#pragma once

namespace gable::detail::gpu {

/// For a pointer that was itself read from memory. Unless told, the compiler allows for its being to shared memory.
template <class T>
__device__ inline T* in_global(T* pointer) {
#ifdef __CUDA_ARCH__
  // In assembly, since the compiler would cancel the two conversions. It also loses `__builtin_assume` in a loop.
  size_t address;
  asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return static_cast<T*>(__cvta_global_to_generic(address));
#else
  return pointer;
#endif
}

}  // namespace gable::detail::gpu
