#pragma once

// Results that other blocks of the same launch wait for. Each is its own flag: its slot starts with all bits set, which
// no result has.
namespace gable::detail::gpu {

template <class Word>
__device__ inline bool is_pending(Word value) {
  int64_t bits = -1;
  memcpy(&bits, &value, sizeof value);
  return bits == -1;
}

template <class Word>
__device__ inline void publish(volatile Word& slot, Word value) {
  const int64_t another_nan = -2;
  if (is_pending(value)) memcpy(&value, &another_nan, sizeof value);
  slot = value;
}

/// For a loop that waits. Only NVIDIA's cards are known to need nothing.
__device__ inline void let_others_run() {
#ifndef __CUDA_ARCH__
  __threadfence();
#endif
}

}  // namespace gable::detail::gpu
