#pragma once

#include "gpu/kernels/split_precision/arguments.hpp"
#include "gpu/kernels/split_precision/pipeline.cuh"
#include "portable/numbers.hpp"

// Hopper's asynchronous products: 128 threads multiply 64 lines of halves by 128, over two chunks, into floats.
namespace gable::detail::gpu::split_precision {

/// A thread's part of the 64 × 128 sums.
struct Sums {
  static constexpr int count = 64;
  float values[count];

  __device__ static int row(int e) { return threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + e / 2 % 2 * 8; }
  __device__ static int col(int e) { return e / 4 * 8 + threadIdx.x % 4 * 2 + e % 2; }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// Lines in shared memory, laid out as in a packed panel: no swizzle, chunks `chunk_bytes` apart, and 8 lines in 128.
struct SharedLines {
  uint32_t low_word;

  __device__ uint64_t descriptor() const { return low_word | uint64_t{128 >> 4} << 32; }
  __device__ SharedLines operator+(int bytes) const { return {low_word + bytes / 16}; }
};

__device__ inline SharedLines shared_lines(const char* lines) {
  return {(shared_address(lines) >> 4 & 0x3fff) | chunk_bytes >> 4 << 16};
}

// clang-format off
#define GABLE_4_SUMS(e) "+f"(c.values[e]), "+f"(c.values[e + 1]), "+f"(c.values[e + 2]), "+f"(c.values[e + 3])
#define GABLE_16_SUMS(e) GABLE_4_SUMS(e), GABLE_4_SUMS(e + 4), GABLE_4_SUMS(e + 8), GABLE_4_SUMS(e + 12)
#define GABLE_SUMS GABLE_16_SUMS(0), GABLE_16_SUMS(16), GABLE_16_SUMS(32), GABLE_16_SUMS(48)
#define GABLE_WGMMA                                                                                                  \
  "{ .reg .pred keep; setp.ne.b32 keep, %64, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "                \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "  \
  "%24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, "   \
  "%46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
// clang-format on

/// Starts c = a bᵀ, or with `keep` c += a bᵀ.
__device__ inline void start_product(Sums& c, SharedLines a, SharedLines b, bool keep) {
  asm volatile(GABLE_WGMMA "%65, %66, keep, 1, 1, 0, 0; }"
               : GABLE_SUMS
               : "r"(int{keep}), "l"(a.descriptor()), "l"(b.descriptor()));
}

/// Comes between ordinary use of registers and products that use them.
__device__ inline void open_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
/// Makes a group of the products started since the last one.
__device__ inline void close_group() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
/// Waits for all but the last `Pending` groups, after which `c` may be read.
template <int Pending>
__device__ inline void await_products(Sums& c) {
  asm volatile("wgmma.wait_group.sync.aligned %64;" : GABLE_SUMS : "n"(Pending) : "memory");
}

#else

using SharedLines = const char*;
__device__ inline SharedLines shared_lines(const char* lines) { return lines; }

__device__ inline void start_product(Sums& c, SharedLines a, SharedLines b, bool keep) {
  const auto at = [](const char* lines, int line, int term) {
    return static_cast<float>(reinterpret_cast<const half*>(lines + term / 8 * chunk_bytes)[line * 8 + term % 8]);
  };
#pragma unroll 1
  for (int e = 0; e < Sums::count; ++e) {
    double sum = keep ? c.values[e] : 0;
    for (int term = 0; term < 2 * chunk_terms; ++term) sum += at(a, Sums::row(e), term) * at(b, Sums::col(e), term);
    c.values[e] = static_cast<float>(sum);
  }
}

__device__ inline void open_products() {}
__device__ inline void close_group() {}
template <int Pending>
__device__ inline void await_products(Sums& /*c*/) {
  sync_warp();
}

#endif

}  // namespace gable::detail::gpu::split_precision
