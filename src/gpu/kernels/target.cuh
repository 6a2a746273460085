#pragma once

// What kernels use beyond C++ and the names that CUDA and HIP share (threadIdx, __syncthreads, atomicAdd and so on).
// Every kernel's source starts with this file, after GABLE_WARP_SIZE and GABLE_COMPUTE_CAPABILITY. The tests' emulator
// compiles it with g++, so assembly needs a portable twin for when __CUDA_ARCH__ is not defined.

// HIP on an NVIDIA card takes the twins too, which tests them on a real device.
#if GABLE_COMPUTE_CAPABILITY == 0
#undef __CUDA_ARCH__
#endif

#include "portable/base.hpp"

/// GABLE_KERNEL(name, Arguments, most threads[, fewest blocks on a multiprocessor]) { ... uses `args` ... }
#if defined(__HIP__)
// AMD's second bound counts warps, and its compiler reads arguments in place unasked.
#define GABLE_MOST_THREADS(threads, ...) threads
#define GABLE_KERNEL(name, Arguments, ...) \
  extern "C" __global__ void __launch_bounds__((GABLE_MOST_THREADS(__VA_ARGS__, 0))) name(const Arguments args)
#elif !defined(GABLE_KERNEL)
/// Hopper and later cards may start a kernel while the ones before it end: see `Grid::starts_early`.
__device__ inline void await_earlier_kernels() {
#if GABLE_COMPUTE_CAPABILITY >= 90
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
#define GABLE_KERNEL(...) GABLE_KERNEL_WITH(, __VA_ARGS__)
#define GABLE_KERNEL_WITH(attributes, name, Arguments, ...)                                                           \
  __device__ __forceinline__ void name##_body(const Arguments& args);                                                 \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) attributes name(const __grid_constant__ Arguments args) { \
    await_earlier_kernels();                                                                                          \
    name##_body(args);                                                                                                \
  }                                                                                                                   \
  __device__ __forceinline__ void name##_body(const Arguments& args)
#endif

namespace gable::detail {

namespace op::math {
using ::atan2, ::ceil, ::copysign, ::cos, ::erf, ::exp, ::expm1, ::fabs, ::floor, ::fmod, ::log, ::log1p, ::pow, ::rint,
    ::sin, ::sqrt, ::tanh;
}

namespace gpu {

constexpr int warp_size = GABLE_WARP_SIZE;
#ifdef __AMDGCN_WAVEFRONT_SIZE
static_assert(warp_size == __AMDGCN_WAVEFRONT_SIZE);
#endif

__device__ inline int lane_id() { return threadIdx.x % warp_size; }
__device__ inline int warp_id() { return threadIdx.x / warp_size; }

/// The block's `Grid::shared_bytes`, aligned to 128.
template <class T>
__device__ inline T* dynamic_shared() {
#ifndef dynamic_bytes
  extern __shared__ __align__(128) char dynamic_bytes[];
#endif
  return reinterpret_cast<T*>(dynamic_bytes);
}

// Every lane of the warp must reach these together. Shuffles take any type made of 4-byte words, and work within
// groups of `width` lanes.

#ifdef __HIP__
// The lanes of AMD's warps run in step, so its operations take no mask.
#define GABLE_ALL_LANES(operation, ...) operation(__VA_ARGS__)
__device__ inline void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#else
#define GABLE_ALL_LANES(operation, ...) operation##_sync(~0U, __VA_ARGS__)
__device__ inline void sync_warp() { __syncwarp(); }
#endif

__device__ inline uint64_t ballot(bool vote) { return GABLE_ALL_LANES(__ballot, vote); }

template <class T, class Move>
__device__ inline T move_words(T value, Move move) {
  int words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int& word : words) word = move(word);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__device__ inline T shuffle(T value, int lane, int width = warp_size) {
#ifdef __HIP__
  lane &= width - 1;  // as CUDA does by itself
#endif
  return move_words(value, [=](int word) { return GABLE_ALL_LANES(__shfl, word, lane, width); });
}
template <class T>
__device__ inline T shuffle_xor(T value, int mask, int width = warp_size) {
  return move_words(value, [=](int word) { return GABLE_ALL_LANES(__shfl_xor, word, mask, width); });
}
template <class T>
__device__ inline T shuffle_up(T value, int distance, int width = warp_size) {
  return move_words(value, [=](int word) { return GABLE_ALL_LANES(__shfl_up, word, distance, width); });
}

}  // namespace gpu
}  // namespace gable::detail
