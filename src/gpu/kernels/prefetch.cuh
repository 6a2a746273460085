#pragma once

namespace gable::detail::gpu {

/// Has L2 fetch the elements [`first`, `first + count`) of an array of `size`, as far as it has them. One thread's call
/// is one request. Cards before Hopper have no such request, and do nothing.
template <class T>
__device__ inline void prefetch(const T* array, int64_t size, int64_t first, int64_t count) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const uint64_t start = reinterpret_cast<uint64_t>(array + first) / 16 * 16;
  const uint64_t end = reinterpret_cast<uint64_t>(array + smaller(first + count, size)) / 16 * 16;
  if (end > start)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start), "r"(static_cast<unsigned>(end - start)));
#endif
}

}  // namespace gable::detail::gpu
