#pragma once

#include "gpu/kernels/memory.cuh"

// The compiler may move these loads anywhere, even before `await_earlier_kernels`. So the kernels of a source that
// includes this file never start early.
namespace gable::detail::gpu {

/// For memory that the kernel does not write.
template <class T>
__device__ inline T load_read_only(const T* from) {
#ifdef __CUDA_ARCH__
  return load_in_words(from, [](const typename WordOf<alignof(T)>::type* word) { return __ldg(word); });
#else
  return *from;
#endif
}

template <int N, class T>
__device__ inline Pack<T, N> load_pack_read_only(const T* from) {
  return load_read_only(reinterpret_cast<const Pack<T, N>*>(from));
}

}  // namespace gable::detail::gpu
