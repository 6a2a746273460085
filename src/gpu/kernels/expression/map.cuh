#pragma once

// Element-wise work: each input is read once and each output written once. Neighbouring threads take neighbouring
// packs or, where some array's alignment or stride allows no packs, neighbouring elements.
#include "gpu/kernels/expression/step.cuh"

namespace gable::detail::gpu::fused {

constexpr int map_items = pack_size * packs_at_once;

template <int Width>
__device__ inline void map_block(const Arguments& args, Index block) {
  constexpr int depth = map_items / Width;
  const Geometry& g = args.geometry;
  Accumulators none;
  step<Width, depth>(args, &none, block * (block_threads * depth) + threadIdx.x, block_threads,
                     static_cast<Index>(g.size) / Width, [&](Index item) { return position_of(g, item * Width); });
}

GABLE_KERNEL(map, Arguments, block_threads) {
  const Geometry& g = args.geometry;
  const auto size = static_cast<Index>(g.size);
  const Index last = (size - 1) / (block_threads * map_items);
  for (Index block = blockIdx.x; block <= last; block += gridDim.x) {
    if (g.packed && (block != last || size % pack_size == 0)) {
      map_block<pack_size>(args, block);
    } else {
      map_block<1>(args, block);
    }
    if constexpr (sizeof(Index) == 4) break;  // the grid covers it all
  }
}

}  // namespace gable::detail::gpu::fused
