#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/ordering/arguments.hpp"
#include "gpu/kernels/ordering/block_scan.cuh"

// One pass of a stable radix sort. A block has a tile of `threads` × `items` keys of type Key. It counts their digits;
// once all counts are scanned, it sorts the tile in shared memory, so that each digit's keys go out side by side. The
// keys are read twice, the other arrays once, and all are written once. Place is the type of a position; First and
// Second are integers as large as the other arrays' elements.
namespace gable::detail::gpu {

constexpr int tile_size = threads * items;
constexpr int most_digits = 1 << most_radix_bits;
constexpr int warps = threads / warp_size;
static_assert(threads >= most_digits);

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
    static_cast<Place*>(args.places)[threadIdx.x * args.tiles + blockIdx.x] = counts[threadIdx.x];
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
  int rank[items];           ///< in the sorted tile, of each element that this thread reads
  Place destination[items];  ///< of each element of the sorted tile that it writes

  __device__ static int position(int item) { return (warp_id() * items + item) * warp_size + lane_id(); }

  template <class T>
  __device__ void read(T (&elements)[items], const RadixPass::Array& array, T beyond) const {
    const T* const from = static_cast<const T*>(array.from) + start;
#pragma unroll
    for (int i = 0; i < items; ++i)
      elements[i] = position(i) < size ? load<Cache::streaming>(from + position(i)) : beyond;
  }

  /// Afterwards, element i is the sorted tile's `i * threads + threadIdx.x`.
  template <class T>
  __device__ void exchange(T (&elements)[items]) const {
    T* const staged = dynamic_shared<T>();
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i) staged[rank[i]] = elements[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i) elements[i] = staged[i * threads + threadIdx.x];
  }

  template <class T>
  __device__ void write(const T (&elements)[items], const RadixPass::Array& array) const {
#pragma unroll
    for (int i = 0; i < items; ++i) {
      if (i * threads + threadIdx.x < size) static_cast<T*>(array.to)[destination[i]] = elements[i];
    }
  }
};

GABLE_KERNEL(distribute, SortArguments, threads) {
  __shared__ int counts[warps][most_digits];
  __shared__ Place shifts[most_digits];  // from a key's rank in the tile to its place in the result
  const RadixPass& pass = args.pass;
  Tile tile;
  tile.start = int64_t{blockIdx.x} * tile_size;
  tile.size = smaller<int64_t>(tile_size, pass.count - tile.start);

  // Past the end, keys have the last digit, and so come last.
  Key keys[items];
  First firsts[items];
  Second seconds[items];
  tile.read(keys, pass.arrays[0], Key{-1});
  if (pass.arrays[1].element_size != 0) tile.read(firsts, pass.arrays[1], First{});
  const bool has_digit = threadIdx.x < 1 << pass.bits;
  const Place place = has_digit ? static_cast<const Place*>(args.places)[threadIdx.x * args.tiles + blockIdx.x] : 0;

  int* const of_warp = counts[warp_id()];
  for (int digit = lane_id(); digit < most_digits; digit += warp_size) of_warp[digit] = 0;
  sync_warp();
#pragma unroll
  for (int i = 0; i < items; ++i) {
    const int digit = pass.digit(keys[i]);
    const uint64_t alike = lanes_alike(digit);
    const int earlier = __popcll(alike & ((uint64_t{1} << lane_id()) - 1));
    tile.rank[i] = of_warp[digit] + earlier;
    sync_warp();
    if (alike >> lane_id() == 1) of_warp[digit] = tile.rank[i] + 1;
    sync_warp();
  }
  __syncthreads();

  int total = 0;
  for (int warp = 0; has_digit && warp < warps; ++warp) total += counts[warp][threadIdx.x];
  int before = sum_before_thread<threads>(total);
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
  for (int i = 0; i < items; ++i) tile.rank[i] += of_warp[pass.digit(keys[i])];

  tile.exchange(keys);
#pragma unroll
  for (int i = 0; i < items; ++i) tile.destination[i] = shifts[pass.digit(keys[i])] + i * threads + threadIdx.x;
  tile.write(keys, pass.arrays[0]);
  if (pass.arrays[2].element_size != 0) tile.read(seconds, pass.arrays[2], Second{});
  if (pass.arrays[1].element_size != 0) tile.exchange(firsts), tile.write(firsts, pass.arrays[1]);
  if (pass.arrays[2].element_size != 0) tile.exchange(seconds), tile.write(seconds, pass.arrays[2]);
}

}  // namespace gable::detail::gpu
