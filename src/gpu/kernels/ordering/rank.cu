#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/ordering/arguments.hpp"

// A stable sort of a few integers of type Key, none below 0, in one launch. A warp takes each key, and counts those
// that come before it.
namespace gable::detail::gpu {

template <class Word>
__device__ inline void move_element(const RadixPass::Array& array, int from, int to) {
  static_cast<Word*>(array.to)[to] = array.from == nullptr ? from : static_cast<const Word*>(array.from)[from];
}

GABLE_KERNEL(rank_keys, RadixPass, ranking_threads) {
  const int count = static_cast<int>(args.length), own = blockIdx.x * (ranking_threads / warp_size) + warp_id();
  if (own >= count) return;
  const Key* const keys = static_cast<const Key*>(args.arrays[0].from);
  const Key key = keys[own];
  int rank = 0;
#pragma unroll 16
  for (int other = lane_id(); other < count; other += warp_size) rank += keys[other] - (other < own) < key;
  rank = reduce_lanes(rank);
  if (lane_id() >= 3) return;
  const RadixPass::Array& array = args.arrays[lane_id()];
  if (array.element_size == 4) move_element<int32_t>(array, own, rank);
  if (array.element_size == 8) move_element<int64_t>(array, own, rank);
}

}  // namespace gable::detail::gpu
