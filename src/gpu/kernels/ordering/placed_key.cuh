#pragma once

#include "gpu/kernels/ordering/arguments.hpp"

namespace gable::detail::gpu {

/// A key and its position, which breaks ties.
template <class Key>
struct PlacedKey {
  uint64_t bits;

  __device__ static PlacedKey of(Key key, unsigned position) { return {uint64_t{key} << 32 | position}; }
  __device__ Key key() const { return bits >> 32; }
  __device__ unsigned position() const { return bits; }
  __device__ bool operator<(PlacedKey other) const { return bits < other.bits; }
};

template <>
struct PlacedKey<uint64_t> {
  uint64_t bits;
  unsigned place;

  __device__ static PlacedKey of(uint64_t key, unsigned position) { return {key, position}; }
  __device__ uint64_t key() const { return bits; }
  __device__ unsigned position() const { return place; }
  __device__ bool operator<(const PlacedKey& other) const {
    return (bits < other.bits) | ((bits == other.bits) & (place < other.place));
  }
};

template <class Key>
__device__ inline PlacedKey<Key> shuffled(PlacedKey<Key> x, int mask) {
  x.bits = shuffle_xor(x.bits, mask);
  if constexpr (sizeof(Key) == 8) x.place = shuffle_xor(x.place, mask);
  return x;
}
template <class Key>
__device__ inline Key shuffled(Key x, int mask) {
  return shuffle_xor(x, mask);
}

/// The smaller of the two if `wants_smaller`, and else the larger.
template <class Item>
__device__ inline Item one_of(Item a, Item b, bool wants_smaller) {
  if constexpr (sizeof(Item) == 4) {
    return wants_smaller ? min(a, b) : max(a, b);
  } else {
    return (b < a) == wants_smaller ? b : a;
  }
}

}  // namespace gable::detail::gpu
