#pragma once

namespace gable::detail::gpu {

/// For a pointer that was itself read from memory. Unless told, the compiler allows for its being to shared memory.
template <class T>
__device__ inline T* in_global(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

}  // namespace gable::detail::gpu
