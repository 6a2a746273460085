#include "gpu/kernels/ordering/arguments.hpp"
#include "gpu/kernels/ordering/block_scan.cuh"

// An exclusive scan of numbers of type Index, a tile to a block: the tiles' sums, their scan, then each tile's own.
// It reads the numbers twice and writes them once.
namespace gable::detail::gpu {

constexpr int per_thread = scan_tile / scan_threads;

GABLE_KERNEL(sum_tiles, ScanArguments, scan_threads) {
  for (int64_t tile = blockIdx.x; tile * scan_tile < args.count; tile += gridDim.x) {
    Index sum = 0;
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      const int64_t at = tile * scan_tile + i * scan_threads + threadIdx.x;
      if (at < args.count) sum += static_cast<const Index*>(args.counts)[at];
    }
    sum = reduce_threads<scan_threads>(sum);
    if (threadIdx.x == 0) static_cast<Index*>(args.tile_sums)[tile] = sum;
  }
}

GABLE_KERNEL(scan_tiles, ScanArguments, scan_threads) {
  // A thread's numbers follow each other. One gap after each thread's keeps them in different banks.
  __shared__ Index staged[scan_tile + scan_threads];
  const auto slot = [](int i) { return i + i / per_thread; };
  for (int64_t tile = blockIdx.x; tile * scan_tile < args.count; tile += gridDim.x) {
    Index* const counts = static_cast<Index*>(args.counts) + tile * scan_tile;
    const int64_t left = args.count - tile * scan_tile;
#pragma unroll
    for (int i = threadIdx.x; i < scan_tile; i += scan_threads) staged[slot(i)] = i < left ? counts[i] : 0;
    __syncthreads();

    Index* const mine = staged + slot(threadIdx.x * per_thread);
    Index sum = 0;
    for (int i = 0; i < per_thread; ++i) sum += mine[i];
    Index before = sum_before_thread<scan_threads>(sum);
    if (args.tile_sums != nullptr) before += static_cast<const Index*>(args.tile_sums)[tile];
    for (int i = 0; i < per_thread; ++i) {
      const Index count = mine[i];
      mine[i] = before;
      before += count;
    }
    __syncthreads();

    for (int i = threadIdx.x; i < scan_tile && i < left; i += scan_threads) counts[i] = staged[slot(i)];
  }
}

}  // namespace gable::detail::gpu
