#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/ordering/arguments.hpp"
#include "gpu/kernels/ordering/block_scan.cuh"

// One pass of a stable radix sort. A block has a tile of `threads` × `items` keys of type Key. It counts their digits;
// once all counts are scanned, it sorts the tile in shared memory, so that each digit's keys go out side by side. The
// keys are read twice, the other arrays once, and all are written once. Place is the type of a position; First and
// Second are integers as large as the other arrays' elements. With `few_tiles`, each block scans the counts itself.
namespace gable::detail::gpu {

constexpr int tile_size = threads * items;
constexpr int most_digits = 1 << most_radix_bits;
constexpr int warps = threads / warp_size;
static_assert(threads >= most_digits && tile_size <= 1 << 16);

GABLE_KERNEL(count_digits, SortArguments, threads) {
  __shared__ int counts[most_digits];
  if (threadIdx.x < most_digits) counts[threadIdx.x] = 0;
  __syncthreads();
  const int64_t start = int64_t{blockIdx.x} * tile_size;
  const Key* const keys = static_cast<const Key*>(args.pass.arrays[0].from) + start;
  const int size = smaller<int64_t>(tile_size, args.pass.count - start);
  Key mine[items];
#pragma unroll
  for (int i = 0; i < items; ++i) mine[i] = i * threads + threadIdx.x < size ? keys[i * threads + threadIdx.x] : -1;
#pragma unroll
  for (int i = 0; i < items; ++i) {
    if (mine[i] >= 0) atomicAdd(&counts[args.pass.digit(mine[i])], 1);
  }
  __syncthreads();
  if (threadIdx.x < 1 << args.pass.bits) {
    const int64_t at = few_tiles ? (blockIdx.x << args.pass.bits) + threadIdx.x : threadIdx.x * args.tiles + blockIdx.x;
    static_cast<Place*>(args.places)[at] = counts[threadIdx.x];
  }
}

/// The lanes that have the same digit as this one.
__device__ inline uint64_t lanes_alike(int digit) {
  uint64_t alike = ~uint64_t{0} >> (64 - warp_size);
#pragma unroll
  for (int bit = 0; bit < most_radix_bits; ++bit) {
    const bool set = (digit >> bit & 1) != 0;
    const uint64_t those_set = ballot(set);
    alike &= set ? those_set : ~those_set;
  }
  return alike;
}

/// A tile as one thread sees it. A warp's elements follow each other, and the thread has every `warp_size`-th.
struct Tile {
  int64_t start;
  int size;
  /// The rank in the sorted tile of each element that this thread reads and, above that, the digit of each that it
  /// writes. With one register for both, a block can have 1024 threads.
  unsigned routes[items];

  __device__ static int position(int item) { return (warp_id() * items + item) * warp_size + lane_id(); }

  template <class T>
  __device__ void read(T (&elements)[items], const RadixPass::Array& array, T beyond) const {
    const T* const from = static_cast<const T*>(array.from) + start;
#pragma unroll
    for (int i = 0; i < items; ++i)
      elements[i] = position(i) >= size     ? beyond
                    : array.from == nullptr ? T(start + position(i))
                                            : load<Cache::streaming>(from + position(i));
  }

  /// Puts the elements into shared memory in their sorted order.
  template <class T>
  __device__ void stage(const T (&elements)[items]) const {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i) dynamic_shared<T>()[routes[i] & 0xffff] = elements[i];
  }

  /// `shifts` leads, for each digit, from a rank in the tile to a place in the result.
  template <class T, bool AreKeys = false>
  __device__ void write_staged(const RadixPass& pass, int array, const Place* shifts) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i) {
      const int rank = i * threads + threadIdx.x;
      const T element = dynamic_shared<T>()[rank];
      if constexpr (AreKeys) routes[i] |= pass.digit(element) << 16;
      if (rank < size) static_cast<T*>(pass.arrays[array].to)[shifts[routes[i] >> 16] + rank] = element;
    }
  }
};

GABLE_KERNEL(distribute, SortArguments, threads) {
  __shared__ int counts[warps][most_digits];
  __shared__ Place shifts[most_digits];
  const RadixPass& pass = args.pass;
  const bool has_firsts = pass.arrays[1].element_size != 0, has_seconds = pass.arrays[2].element_size != 0;
  Tile tile;
  tile.start = int64_t{blockIdx.x} * tile_size;
  tile.size = smaller<int64_t>(tile_size, pass.count - tile.start);

  // Past the end, keys have the last digit, and so come last.
  Key keys[items];
  tile.read(keys, pass.arrays[0], Key{-1});
  const bool has_digit = threadIdx.x < 1 << pass.bits;
  const Place* const places = static_cast<const Place*>(args.places);
  Place place = has_digit && !few_tiles ? places[threadIdx.x * args.tiles + blockIdx.x] : 0, in_other_tiles = 0;
  if (has_digit && few_tiles) {
#pragma unroll 16
    for (int other = 0; other < args.tiles; ++other) {
      const Place count = other == blockIdx.x ? 0 : places[(other << pass.bits) + threadIdx.x];
      in_other_tiles += count;
      place += other < blockIdx.x ? count : 0;
    }
  }

  int* const of_warp = counts[warp_id()];
  for (int digit = lane_id(); digit < most_digits; digit += warp_size) of_warp[digit] = 0;
  sync_warp();
#pragma unroll
  for (int i = 0; i < items; ++i) {
    const int digit = pass.digit(keys[i]);
    const uint64_t alike = lanes_alike(digit);
    const int earlier = __popcll(alike & ((uint64_t{1} << lane_id()) - 1));
    tile.routes[i] = of_warp[digit] + earlier;
    sync_warp();
    if (alike >> lane_id() == 1) of_warp[digit] = tile.routes[i] + 1;
    sync_warp();
  }
  __syncthreads();

  int total = 0;
  for (int warp = 0; has_digit && warp < warps; ++warp) total += counts[warp][threadIdx.x];
  int before = sum_before_thread<threads>(total);
  if constexpr (few_tiles) place += before + sum_before_thread<threads>(in_other_tiles);
  if (has_digit) {
    shifts[threadIdx.x] = place - before;
    for (int warp = 0; warp < warps; ++warp) {
      const int count = counts[warp][threadIdx.x];
      counts[warp][threadIdx.x] = before;
      before += count;
    }
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < items; ++i) tile.routes[i] += of_warp[pass.digit(keys[i])];

  // Each array is on its way in while the one before goes out.
  First firsts[items];
  Second seconds[items];
  tile.stage(keys);
  if (has_firsts) tile.read(firsts, pass.arrays[1], First{});
  tile.write_staged<Key, true>(pass, 0, shifts);
  if (has_firsts) tile.stage(firsts);
  if (has_seconds) tile.read(seconds, pass.arrays[2], Second{});
  if (has_firsts) tile.write_staged<First>(pass, 1, shifts);
  if (has_seconds) tile.stage(seconds), tile.write_staged<Second>(pass, 2, shifts);
}

}  // namespace gable::detail::gpu
