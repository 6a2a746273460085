#pragma once

// What a generated program is written in. It has declared `Index`, the narrowest type that holds its offsets.
#include "gpu/kernels/expression/geometry.hpp"
#include "gpu/kernels/memory.cuh"
#include "portable/arithmetic.hpp"
#include "portable/mirror.hpp"
#include "portable/random.hpp"

namespace gable::detail::gpu::fused {

struct Position {
  Index i, j, k;
};

/// Of the element that is `flat` in the order of the pass's axes.
__device__ inline Position position_of(const Geometry& g, Index flat) {
  const Index row = quotient<Index>(flat, g.inner);
  const Index i = quotient<Index>(row, g.middle);
  return {i, row - i * static_cast<Index>(g.middle.value), flat - row * static_cast<Index>(g.inner.value)};
}

__device__ inline Index offset_of(const ArrayArgument& a, Position p) {
  return p.i * static_cast<Index>(a.strides[0]) + p.j * static_cast<Index>(a.strides[1]) +
         p.k * static_cast<Index>(a.strides[2]);
}

template <class T, int N>
__device__ inline void read(Pack<T, N>& pack, const ArrayArgument& a, Position p) {
  pack = load_pack<N>(static_cast<const T*>(a.data) + offset_of(a, p));
}

template <class Stored, class T, int N>
__device__ inline void write(const Pack<T, N>& values, const ArrayArgument& a, Position p) {
  Pack<Stored, N> pack;
#pragma unroll
  for (int v = 0; v < N; ++v) pack[v] = values[v];
  store_pack(static_cast<Stored*>(a.data) + offset_of(a, p), pack);
}

template <class T>
__device__ inline T from_bits(uint64_t bits) {
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
__device__ inline void write_result(T value, const ArrayArgument& a, Position p, MirrorTarget mirror) {
  static_cast<T*>(a.data)[offset_of(a, p)] = value;
  if (mirror.place == nullptr) return;
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  *mirror.place = {bits, bits ^ mirror.ticket};
}

}  // namespace gable::detail::gpu::fused
