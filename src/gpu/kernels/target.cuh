#pragma once

// What kernels use beyond C++ and the names that CUDA and HIP share (threadIdx, __syncthreads, atomicAdd and so on).
// Every kernel's source starts with this file, after GABLE_WARP_SIZE and GABLE_COMPUTE_CAPABILITY. The tests' emulator
// compiles it with g++, so assembly needs a portable twin for when __CUDA_ARCH__ is not defined.

#include "portable/base.hpp"

/// GABLE_KERNEL(name, Arguments, most threads[, fewest blocks on a multiprocessor]) { ... uses `args` ... }
#ifndef GABLE_KERNEL
#define GABLE_KERNEL(name, Arguments, ...) \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__) name(const __grid_constant__ Arguments args)
#endif

namespace gable::detail {

namespace op::math {
using ::ceil, ::cos, ::erf, ::exp, ::expm1, ::fabs, ::floor, ::fmod, ::log, ::log1p, ::pow, ::rint, ::sin, ::sqrt,
    ::tanh;
}

namespace gpu {

constexpr int warp_size = GABLE_WARP_SIZE;

__device__ inline int lane_id() { return threadIdx.x % warp_size; }
__device__ inline int warp_id() { return threadIdx.x / warp_size; }

/// The block's `Grid::shared_bytes`, aligned to 128.
template <class T>
__device__ inline T* dynamic_shared() {
#ifdef __CUDA_ARCH__
  extern __shared__ __align__(128) char dynamic_bytes[];
#endif
  return reinterpret_cast<T*>(dynamic_bytes);
}

// Every lane of the warp must reach these together. Shuffles take any type made of 4-byte words, and work within
// groups of `width` lanes.

__device__ inline void sync_warp() { __syncwarp(); }
__device__ inline uint64_t ballot(bool vote) { return __ballot_sync(~0U, vote); }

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
  return move_words(value, [=](int word) { return __shfl_sync(~0U, word, lane, width); });
}
template <class T>
__device__ inline T shuffle_xor(T value, int mask, int width = warp_size) {
  return move_words(value, [=](int word) { return __shfl_xor_sync(~0U, word, mask, width); });
}
template <class T>
__device__ inline T shuffle_up(T value, int distance, int width = warp_size) {
  return move_words(value, [=](int word) { return __shfl_up_sync(~0U, word, distance, width); });
}
template <class T>
__device__ inline T shuffle_down(T value, int distance, int width = warp_size) {
  return move_words(value, [=](int word) { return __shfl_down_sync(~0U, word, distance, width); });
}

}  // namespace gpu
}  // namespace gable::detail
