#pragma once

// Hopper's bulk copies, and the barriers in shared memory that count them, for a cluster of `cluster` blocks. The twins
// for other targets need a cluster of 1.
namespace gable::detail::gpu::split_precision {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// Passes from phase to phase, each time that it has had its arrivals and the bytes that it was told to expect.
class Barrier {
 public:
  __device__ void start(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
  }

  /// For the end of the phase of this parity. At the start, parity 1 has just ended.
  __device__ void wait(uint32_t parity) {
    for (uint32_t ended = 0; ended == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(ended)
                   : "r"(shared_address(this)), "r"(parity)
                   : "memory");
    }
  }

  /// At this barrier's like in that block of the cluster.
  __device__ void arrive(int block) {
    asm volatile(
        "{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [a]; }" ::"r"(
            shared_address(this)),
        "r"(block)
        : "memory");
  }

  /// Arrives, and keeps the phase open until `bytes` have been copied.
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  /// Starts a copy that this barrier counts. With `ToAll`, each block of the cluster gets it, and counts it.
  template <bool ToAll>
  __device__ void copy(char* to, const char* from, int bytes) {
    if constexpr (ToAll && cluster > 1) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(to)),
          "l"(from), "r"(bytes), "r"(shared_address(this)), "h"(static_cast<short>((1 << cluster) - 1))
          : "memory");
    } else {
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                       shared_address(to)),
                   "l"(from), "r"(bytes), "r"(shared_address(this))
                   : "memory");
    }
  }

 private:
  uint64_t state_;
};

/// Also makes barriers that were just started visible to the other blocks, and to copies.
__device__ inline void sync_cluster() {
  asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// Registers pass between the warpgroups of a block.
template <int Registers>
__device__ inline void keep_only_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ inline void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

#define GABLE_CLUSTER_KERNEL(...) GABLE_KERNEL_WITH(__cluster_dims__(cluster, 1, 1), __VA_ARGS__)

#else

class Barrier {
 public:
  __device__ void start(int arrivals) { arrivals_ = arrivals, arrived_ = 0; }
  __device__ void wait(uint32_t parity) {
    while (atomicAdd(&arrived_, 0U) / arrivals_ % 2 == parity) __threadfence_block();
  }
  __device__ void arrive(int /*block*/) {
    __threadfence_block();
    atomicAdd(&arrived_, 1U);
  }
  __device__ void arrive_expecting(int /*bytes*/) { arrive(0); }
  template <bool ToAll>
  __device__ void copy(char* to, const char* from, int bytes) {
    memcpy(to, from, bytes);
  }

 private:
  uint32_t arrivals_, arrived_;
};

__device__ inline void sync_cluster() { __syncthreads(); }
template <int Registers>
__device__ inline void keep_only_registers() {}
template <int Registers>
__device__ inline void claim_registers() {}

#define GABLE_CLUSTER_KERNEL GABLE_KERNEL

#endif

}  // namespace gable::detail::gpu::split_precision
