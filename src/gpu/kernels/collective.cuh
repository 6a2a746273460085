#pragma once

// Threads working together. Each combines in a fixed order, so results repeat to the bit.
namespace gable::detail::gpu {

struct Plus {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

/// Combines the values of each group of `Lanes` neighbours, a power of two up to the warp. With a commutative
/// `combine` all of them get the result; otherwise the first does. The whole warp must call it.
template <int Lanes = warp_size, class T, class Combine = Plus>
__device__ inline T reduce_lanes(T value, Combine combine = {}) {
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) value = combine(value, shuffle_xor(value, distance));
  return value;
}

/// The same for groups of any power of two, in a block of `Threads`. The whole block must call it.
template <int Group, int Threads = Group, class T, class Combine = Plus>
__device__ inline T reduce_threads(T value, Combine combine = {}) {
  if constexpr (Group <= warp_size) {
    return reduce_lanes<Group>(value, combine);
  } else {
    constexpr int warps = Group / warp_size;
    // Bytes, since AMD's compiler refuses a shared array of a type with initializers.
    alignas(alignof(T)) __shared__ char room[Threads / warp_size * sizeof(T)];
    T* const of_warp = reinterpret_cast<T*>(room);
    value = reduce_lanes(value, combine);
    __syncthreads();  // an earlier call may still be reading
    if (lane_id() == 0) of_warp[warp_id()] = value;
    __syncthreads();
    return reduce_lanes<warps>(of_warp[warp_id() / warps * warps + lane_id() % warps], combine);
  }
}

/// The first lane with the largest `size`, which is not NaN, and is -1 in a lane that has none.
template <class Real>
__device__ inline int lane_of_largest(Real size) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  int words[sizeof size / 4];
  memcpy(words, &size, sizeof size);
  bool largest = words[sizeof size / 4 - 1] == __reduce_max_sync(~0U, words[sizeof size / 4 - 1]);
  if constexpr (sizeof size == 8) {
    const unsigned low = largest ? words[0] : 0;
    largest &= low == __reduce_max_sync(~0U, low);
  }
#else
  const bool largest = size == reduce_lanes(size, [](Real a, Real b) { return fmax(a, b); });
#endif
  const uint64_t votes = ballot(largest);
  return (warp_size == 32 ? __ffs(static_cast<int>(votes)) : __ffsll(static_cast<long long>(votes))) - 1;
}

/// The sum of this lane's value and those before it in the warp.
template <class T>
__device__ inline T scan_lanes(T value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T before = shuffle_up(value, distance);
    if (lane_id() >= distance) value = before + value;
  }
  return value;
}

/// Counts the caller as one more arrival, and waits until there are `goal`. It may then read, with `Cache::coherent`,
/// what the others wrote before they arrived. The launch must be cooperative.
__device__ inline void arrive_and_wait(unsigned* arrivals, unsigned goal) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(arrivals) : "memory");
  unsigned seen = 0;
  do {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
  } while (static_cast<int>(seen - goal) < 0);
#else
  __threadfence();
  atomicAdd(arrivals, 1U);
  while (static_cast<int>(atomicAdd(arrivals, 0U) - goal) < 0) {
  }
  __threadfence();
#endif
}

/// Whether this block is the last of `blocks` to get here. That one may then read, with `Cache::coherent`, what the
/// others wrote before they did. `counter` is one of `zeroed_counters`. The whole block must call it.
__device__ inline bool is_last_block(unsigned* counter, unsigned blocks) {
  __shared__ bool last;
  __syncthreads();
  // The barriers extend this one thread's release and acquire to the block.
  if (threadIdx.x == 0) {
    unsigned earlier;
#ifdef __CUDA_ARCH__
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(counter), "r"(blocks - 1)
                 : "memory");
#else
    __threadfence();
    earlier = atomicInc(counter, blocks - 1);
    __threadfence();
#endif
    last = earlier == blocks - 1;
  }
  __syncthreads();
  return last;
}

}  // namespace gable::detail::gpu
