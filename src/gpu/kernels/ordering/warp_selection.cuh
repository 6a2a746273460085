#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/ordering/placed_key.cuh"

// A warp selects the first few of many keys, `items` for each lane at a time, in runs of `width`. The k-th of the
// lanes' best bounds the k-th of all, so only a few pass that bar and are ranked.
namespace gable::detail::gpu {

__device__ inline int offset_of(int e) { return (e / width * warp_size + lane_id()) * width + e % width; }

/// The key of this `rank` among the lanes'.
template <class Key>
__device__ inline Key key_of_rank(Key own, int rank) {
#pragma unroll
  for (int half = 1; half < warp_size; half *= 2) {
#pragma unroll
    for (int distance = half; distance > 0; distance /= 2)
      own = one_of(own, shuffle_xor(own, distance == half ? 2 * half - 1 : distance), (lane_id() & distance) == 0);
  }
  return shuffle(own, rank);
}

/// For when many tie: lists the first `count`, one at a time.
template <class Key, class Item>
__device__ __forceinline__ void list_one_by_one(const Key (&keys)[items], int first, int left, int count, Item* list) {
  const Item none = Item::of(~Key{0}, ~0U);
  Item last = none;
#pragma unroll 1
  for (int found = 0; found < count; ++found) {
    Item next = none;
#pragma unroll
    for (int e = 0; e < items; ++e) {
      const Item item = Item::of(keys[e], first + offset_of(e));
      if (offset_of(e) < left && (found == 0 || last < item) && item < next) next = item;
    }
    last = reduce_lanes(next, [](Item a, Item b) { return one_of(a, b, true); });
    if (lane_id() == 0) list[found] = last;
  }
}

/// The first `keep` of `length` keys, in shared memory. `fill(keys, first)` gives the keys at `first + offset_of(e)`,
/// and anything for those past the end.
template <class Key, class Fill>
__device__ __forceinline__ const PlacedKey<Key>* select_first(int length, int keep, const Fill& fill) {
  using Item = PlacedKey<Key>;
  constexpr int warps = selecting_threads / warp_size, room = most_selected + most_candidates;
  __shared__ Item lists[warps][room], ranked[warps][most_selected];
  __shared__ int counts[warps];
  Item *const list = lists[warp_id()], *const best = ranked[warp_id()];
  int& count = counts[warp_id()];

#pragma unroll 1
  for (int first = 0; first < length; first += items * warp_size) {
    const int left = length - first, known = first == 0 ? 0 : keep;
    Key keys[items], least = ~Key{0};
    fill(keys, first);
    if (left < items * warp_size) {
#pragma unroll
      for (int e = 0; e < items; ++e) keys[e] = offset_of(e) < left ? keys[e] : ~Key{0};
    }
#pragma unroll
    for (const Key key : keys) least = smaller(least, key);
    // An element that only ties with the last of the best comes after it.
    if (known > 0 && ballot(least < best[keep - 1].key()) == 0) continue;
    const Key bar = smaller(key_of_rank(least, keep - 1), known > 0 ? best[keep - 1].key() - 1 : ~Key{0});

    if (lane_id() < known) list[lane_id()] = best[lane_id()];
    if (lane_id() == 0) count = known;
    sync_warp();
#pragma unroll
    for (int e = 0; e < items; ++e) {
      if (keys[e] > bar) continue;
      const int place = offset_of(e) < left ? atomicAdd(&count, 1) : room;
      if (place < room) list[place] = Item::of(keys[e], first + offset_of(e));
    }
    sync_warp();
    int listed = count;
    if (listed > room) {
      list_one_by_one(keys, first, left, keep, list + known);
      listed = known + keep;
    }
    sync_warp();
    for (int i = lane_id(); i < listed; i += warp_size) {
      const Item own = list[i];
      int rank = 0;
#pragma unroll 4
      for (int other = 0; other < listed; ++other) rank += list[other] < own;
      if (rank < keep) best[rank] = own;
    }
    sync_warp();
  }
  return best;
}

}  // namespace gable::detail::gpu
