#pragma once

#include "gpu/kernels/ordering/placed_key.cuh"

// Batcher's sorting networks, on consecutive elements in each thread's registers: odd-even within a thread, and bitonic
// between threads.
namespace gable::detail::gpu {

template <class Item>
__device__ __forceinline__ void put_in_order(Item& low, Item& high) {
  const Item first = low, second = high;
  if constexpr (sizeof(Item) == 4) {
    low = one_of(first, second, true), high = one_of(first, second, false);
  } else {
    const bool swaps = second < first;
    low = swaps ? second : first, high = swaps ? first : second;
  }
}

/// Sorts each bitonic run of twice `Distance`.
template <int Distance, class Item, int Items>
__device__ __forceinline__ void merge_within(Item (&own)[Items]) {
#pragma unroll
  for (int e = 0; e < Items; ++e) {
    if ((e & Distance) == 0) put_in_order(own[e], own[e ^ Distance]);
  }
  if constexpr (Distance > 1) merge_within<Distance / 2>(own);
}

/// Sorts the halves of each run of `Size`, and merges them as far as the step of this `Distance`.
template <int Size, int Distance = 1, class Item, int Items>
__device__ __forceinline__ void sort_within(Item (&own)[Items]) {
  if constexpr (Size > 1) {
    constexpr bool is_first = 2 * Distance == Size;
    if constexpr (is_first) {
      sort_within<Size / 2>(own);
    } else {
      sort_within<Size, 2 * Distance>(own);
    }
#pragma unroll
    for (int e = 0; e + Distance < Items; ++e) {
      if (((e & Distance) == 0) == is_first && e % Size + Distance < Size) put_in_order(own[e], own[e + Distance]);
    }
  }
}

/// With the lane at this one's index xor `mask`; if `Mirrored`, with its elements from the last.
template <bool Mirrored, class Item, int Items>
__device__ __forceinline__ void compare_lanes(Item (&own)[Items], int mask, bool is_first) {
  if constexpr (Items == 1) own[0] = one_of(own[0], shuffled(own[0], mask), is_first);
#pragma unroll
  for (int e = 0; e < Items / 2; ++e) {
    Item &near = own[e], &far = own[Items - 1 - e];
    const Item for_near = shuffled(Mirrored ? far : near, mask), for_far = shuffled(Mirrored ? near : far, mask);
    near = one_of(near, for_near, is_first), far = one_of(far, for_far, is_first);
  }
}

/// Sorts the elements of each group of `Lanes` neighbours.
template <int Lanes, class Item, int Items>
__device__ __forceinline__ void sort_in_lanes(Item (&own)[Items]) {
  sort_within<Items>(own);
#pragma unroll(Items* Lanes <= 64 ? 6 : 1)
  for (int half = 1; half < Lanes; half *= 2) {
    compare_lanes<true>(own, 2 * half - 1, (lane_id() & half) == 0);
#pragma unroll(Items* Lanes <= 64 ? 6 : 1)
    for (int distance = half / 2; distance > 0; distance /= 2)
      compare_lanes<false>(own, distance, (lane_id() & distance) == 0);
    if constexpr (Items > 1) merge_within<Items / 2>(own);
  }
}

}  // namespace gable::detail::gpu
