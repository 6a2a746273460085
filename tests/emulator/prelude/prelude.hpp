#pragma once

// What CUDA and HIP give a kernel, for g++. It comes before each kernel's source.
#include "intrinsics.hpp"
#include "machine.hpp"

#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define alignas(bytes) __align__(bytes)  // g++ takes this form after `static` too

// Shared variables are all that a module has in .bss, so the emulator can poison, save and restore them for each block.
#define __shared__ static
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

namespace gable::emulator {

__attribute__((section(".data"))) static const Machine* machine;

constexpr int first_of(int first, int /*second*/ = 0) { return first; }

inline int lane() { return machine->thread_index.x % machine->warp_size; }

/// The value of lane `source` of the caller's group of `width`; the caller's own if there is no such lane.
template <class T>
T shuffle(unsigned mask, T value, int source, int width) {
  static_assert(sizeof(T) <= sizeof(Word));
  Word word = 0;
  memcpy(&word, &value, sizeof(T));
  const int from = source < 0 || source >= width ? lane() : (lane() & -width) + source;
  word = machine->meet(WarpOperation::shuffle, mask, word, from).value;
  memcpy(&value, &word, sizeof(T));
  return value;
}

/// Stores `value` and returns what was there. One thread runs at a time, so that is atomic.
template <class T, class Update>
T update(T* address, Update value) {
  machine->poll(false);
  const T old = *address;
  *address = value(old);
  return old;
}

template <class T>
struct Same {
  using type = T;
};

}  // namespace gable::emulator

#define GABLE_KERNEL(name, Arguments, ...)                                                                       \
  static void gable_body_##name(const Arguments& args);                                                          \
  extern "C" __attribute__((visibility("default"))) const ::gable::emulator::KernelEntry gable_kernel_##name = { \
      #name,                                                                                                     \
      [](const void* bytes) { gable_body_##name(*static_cast<const Arguments*>(bytes)); },                       \
      sizeof(Arguments),                                                                                         \
      ::gable::emulator::first_of(__VA_ARGS__),                                                                  \
      &::gable::emulator::machine,                                                                               \
      __bss_start,                                                                                               \
      _end};                                                                                                     \
  static void gable_body_##name(const Arguments& args)

#define GABLE_MACHINE (*::gable::emulator::machine)
#define threadIdx GABLE_MACHINE.thread_index
#define blockIdx GABLE_MACHINE.block_index
#define blockDim GABLE_MACHINE.block_size
#define gridDim GABLE_MACHINE.grid_size
#define warpSize GABLE_MACHINE.warp_size
#define dynamic_bytes GABLE_MACHINE.dynamic_shared

// clang-format off
inline void __syncthreads(int line = __builtin_LINE()) { GABLE_MACHINE.barrier(line, false); }
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) { return GABLE_MACHINE.barrier(line, vote); }
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) { return GABLE_MACHINE.barrier(line, vote) != 0; }
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) { return GABLE_MACHINE.barrier(line, !vote) == 0; }

inline void __threadfence() { GABLE_MACHINE.poll(false); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned /*nanoseconds*/) { GABLE_MACHINE.poll(true); }
inline void __trap() { __builtin_trap(); }

inline void __syncwarp(unsigned mask = ~0U) { GABLE_MACHINE.meet(gable::emulator::WarpOperation::sync, mask, 0, 0); }
inline auto __ballot_sync(unsigned mask, int vote) {
  return GABLE_MACHINE.meet(gable::emulator::WarpOperation::vote, mask, vote != 0, 0).nonzero;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

#define GABLE_SHUFFLE(name, source)                                          \
  template <class T>                                                         \
  T name(unsigned mask, T value, int operand, int width = warpSize) {        \
    [[maybe_unused]] const int own = gable::emulator::lane() & (width - 1);  \
    return gable::emulator::shuffle(mask, value, source, width);             \
  }
GABLE_SHUFFLE(__shfl_sync, operand & (width - 1))
GABLE_SHUFFLE(__shfl_xor_sync, own ^ operand)
GABLE_SHUFFLE(__shfl_up_sync, own - operand)
GABLE_SHUFFLE(__shfl_down_sync, own + operand)

#define GABLE_ATOMIC(name, result)                                             \
  template <class T>                                                           \
  T name(T* address, typename gable::emulator::Same<T>::type value) {          \
    return gable::emulator::update(address, [=](T old) { return result; });    \
  }
GABLE_ATOMIC(atomicAdd, old + value)
GABLE_ATOMIC(atomicSub, old - value)
GABLE_ATOMIC(atomicExch, value)
GABLE_ATOMIC(atomicMin, min(old, value))
GABLE_ATOMIC(atomicMax, max(old, value))
GABLE_ATOMIC(atomicAnd, old & value)
GABLE_ATOMIC(atomicOr, old | value)
GABLE_ATOMIC(atomicXor, old ^ value)
GABLE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
GABLE_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
// clang-format on

template <class T>
T atomicCAS(T* address, typename gable::emulator::Same<T>::type expected,
            typename gable::emulator::Same<T>::type value) {
  return gable::emulator::update(address, [=](T old) { return old == expected ? value : old; });
}
