#include "gpu/kernels/ordering/network.cuh"

// Sorts short lines of T by a network. A block takes a tile of whole lines, each padded to `span`, a power of two. A
// thread meets those of its warp by shuffles, and others in shared memory. The lines are read once and written once.
//
// Further parameters: `has_indices`, `descending`, whether neighbouring lines lie `across` each other in memory, and
// whether they are `dense`: of `span` elements each, end to end.
namespace gable::detail::gpu {

using Key = OrderKey<T>;
template <bool HasIndices>
struct ItemFor {
  using Type = Key;
  __device__ static Type make(Key key, int /*position*/) { return key; }
  __device__ static void write(const LineOrder& job, int64_t line, int place, Type key) {
    job.values.at<T>(line, place) = number_of_key<T>(key, descending);
  }
};
template <>
struct ItemFor<true> {
  using Type = PlacedKey<Key>;
  __device__ static Type make(Key key, int position) { return Type::of(key, position); }
  __device__ static void write(const LineOrder& job, int64_t line, int place, Type item) {
    job.write<T>(line, place, item.position());
  }
};
using Item = ItemFor<has_indices != 0>::Type;

constexpr int items = network_bytes / sizeof(Item), tile_lines = network_threads * items / span;

/// One gap after each thread's elements keeps them in different banks.
__device__ inline Item& slot(unsigned index) { return dynamic_shared<Item>()[index + index / items]; }

/// Calls `visit(e, line, position)` for the thread's share of the tile, so that a warp's accesses lie side by side.
template <class Visit>
__device__ __forceinline__ void for_each_slot(const Visit& visit) {
  constexpr unsigned fast = across ? tile_lines : span;
  const unsigned own_inner = threadIdx.x % fast, own_outer = threadIdx.x / fast;
#pragma unroll
  for (unsigned e = 0; e < items; ++e) {
    const unsigned inner = own_inner + e * network_threads % fast, outer = own_outer + e * network_threads / fast;
    visit(e, across ? inner : outer, across ? outer : inner);
  }
}

/// Does what `compare_lanes` does, with any thread of the block.
template <bool Mirrored>
__device__ __forceinline__ void compare_between(Item (&own)[items], int mask, bool is_first) {
  if (span > warp_size * items && mask >= warp_size) {
    __syncthreads();
#pragma unroll
    for (int e = 0; e < items; ++e) slot(threadIdx.x * items + e) = own[e];
    __syncthreads();
#pragma unroll
    for (int e = 0; e < items; ++e)
      own[e] = one_of(own[e], slot((threadIdx.x ^ mask) * items + (Mirrored ? items - 1 - e : e)), is_first);
    return;
  }
  compare_lanes<Mirrored>(own, mask, is_first);
}

GABLE_KERNEL(sort_lines, LineOrder, network_threads, 3) {
  __shared__ bool has_ties;
  LineOrder job = args;
  // The compiler is told what the kernel was specialised for.
  job.descending = descending;
  (across ? job.given.line_stride : job.given.stride) = 1;
  (across ? job.values.line_stride : job.values.stride) = 1;
  if (dense) job.length = job.keep = job.given.line_stride = job.values.line_stride = span;
  const int64_t top = int64_t{blockIdx.x} * tile_lines;
  const unsigned lines = smaller<int64_t>(job.lines - top, tile_lines), length = job.length, keep = job.keep;
  if (threadIdx.x == 0) has_ties = false;

  T numbers[items];
  for_each_slot([&](int e, unsigned line, unsigned i) {
    numbers[e] = line < lines && i < length ? job.given.at<T>(top + line, i) : 0;
  });
  Key changed = 0;
  for_each_slot([&](int e, unsigned line, unsigned i) {
    changed |= canonical_bits(numbers[e]) ^ bits_of(numbers[e]);
    slot(line * span + i) =
        ItemFor < has_indices != 0 > ::make(i < length ? order_key(numbers[e], descending) : ~Key{0}, i);
  });
  __syncthreads();
  if (changed != 0) has_ties = true;
  Item own[items];
#pragma unroll
  for (int e = 0; e < items; ++e) own[e] = slot(threadIdx.x * items + e);

  sort_within<smaller<int>(span, items)>(own);
#pragma unroll 1
  for (int half = 1; half < span / items; half *= 2) {
    compare_between<true>(own, 2 * half - 1, (threadIdx.x & half) == 0);
#pragma unroll 1
    for (int distance = half / 2; distance > 0; distance /= 2)
      compare_between<false>(own, distance, (threadIdx.x & distance) == 0);
    merge_within<items / 2>(own);
  }

  if (span > warp_size * items) __syncthreads();
#pragma unroll
  for (int e = 0; e < items; ++e) slot(threadIdx.x * items + e) = own[e];
  __syncthreads();
  if (has_indices && !dense && 2 * keep <= span) {
#pragma unroll 4
    for (unsigned kept = threadIdx.x; kept < lines * keep; kept += network_threads) {
      const unsigned line = across ? kept % lines : kept / keep, i = across ? kept / lines : kept % keep;
      ItemFor<has_indices != 0>::write(job, top + line, i, slot(line * span + i));
    }
    return;
  }
  for_each_slot([&](int /*e*/, unsigned line, unsigned i) {
    if (line < lines && i < keep) ItemFor<has_indices != 0>::write(job, top + line, i, slot(line * span + i));
  });
  if (has_indices || !is_floating<T> || !has_ties) return;
  __syncthreads();
  for (unsigned line = threadIdx.x; line < lines; line += network_threads) job.restore_ties<T>(top + line);
}

}  // namespace gable::detail::gpu
