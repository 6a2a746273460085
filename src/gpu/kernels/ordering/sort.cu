#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/ordering/arguments.hpp"
#include "gpu/kernels/ordering/block_scan.cuh"

// One pass of a stable radix sort. A block has a tile of `threads` × `items` numbers of type Key, in one line. It
// counts their digits; once all counts are scanned, it sorts the tile in shared memory, so that each digit's keys go
// out side by side. The keys are read twice, the other arrays once, and all are written once. Place is the type of a
// position; First and Second are integers as large as the other arrays' elements. With `few_tiles`, each block scans
// the counts itself. The order may be `descending`.
namespace gable::detail::gpu {

constexpr int tile_size = threads * items;
constexpr int most_digits = 1 << most_radix_bits;
constexpr bool has_firsts = arrays > 1, has_seconds = arrays > 2;
constexpr int warps = threads / warp_size;
static_assert(threads >= most_digits && tile_size <= 1 << 16);

__device__ inline int digit_of(RadixPass pass, Key key) {
  pass.descending = descending;
  return pass.digit(key);
}

/// Where a block's tile lies.
struct TileSpan {
  __device__ explicit TileSpan(const SortArguments& args)
      : line(blockIdx.x / args.tiles),
        index(blockIdx.x - line * args.tiles),
        first(int64_t{index} * tile_size),
        start(line * args.pass.length + first),
        size(smaller<int64_t>(tile_size, args.pass.length - first)) {}

  /// Where a tile of the same line has its count of this thread's digit.
  __device__ Place& place(const SortArguments& args, int tile) const {
    const int64_t within =
        few_tiles ? (tile << args.pass.bits) + threadIdx.x : int64_t{threadIdx.x} * args.tiles + tile;
    return static_cast<Place*>(args.places)[(int64_t{line} * args.tiles << args.pass.bits) + within];
  }

  int line, index;
  int64_t first, start;  ///< in its line, and in the array
  int size;
};

GABLE_KERNEL(count_digits, SortArguments, threads) {
  __shared__ int counts[most_digits];
  if (threadIdx.x < most_digits) counts[threadIdx.x] = 0;
  const TileSpan tile(args);
  const Key* const keys = static_cast<const Key*>(args.pass.arrays[0].from) + tile.start + threadIdx.x;
  const int left = tile.size - threadIdx.x;
  Key mine[items];
#pragma unroll
  for (int i = 0; i < items; ++i) mine[i] = i * threads < left ? keys[i * threads] : 0;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < items; ++i) {
    if (i * threads < left) atomicAdd(&counts[digit_of(args.pass, mine[i])], 1);
  }
  __syncthreads();
  if (threadIdx.x < 1 << args.pass.bits) tile.place(args, tile.index) = counts[threadIdx.x];
}

using LaneMask = typename UnsignedOf<warp_size / 8>::Type;

/// The lanes that have the same digit as this one.
__device__ inline LaneMask lanes_alike(int digit) {
  LaneMask alike = ~LaneMask{0};
  [[maybe_unused]] unsigned even = 0;
#pragma unroll
  for (int bit = 0; bit < most_radix_bits; ++bit) {
#ifdef __CUDA_ARCH__
    // The compiler would take three instructions for each bit beside its vote, where this takes one and a half.
    unsigned same;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0; vote.sync.ballot.b32 %0, set, 0xffffffff;"
        " @!set not.b32 %0, %0; }"
        : "=r"(same)
        : "r"(digit), "r"(1 << bit));
    if (bit % 2 == 0) even = same;
    if (bit % 2 == 1) asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(alike) : "r"(even), "r"(same));
#else
    const bool set = (digit >> bit & 1) != 0;
    const LaneMask those_set = ballot(set);
    alike &= set ? those_set : ~those_set;
#endif
  }
  return alike;
}

/// A tile as one thread sees it. Only the last of a line may not be `Whole`. A warp's elements follow each other, and
/// the thread has every `warp_size`-th.
template <bool Whole>
struct Tile : TileSpan {
  __device__ explicit Tile(const TileSpan& span) : TileSpan(span) {}

  __device__ bool has(int position) const { return Whole || position < size; }

  /// The rank in the sorted tile of each element that this thread reads and, above that, the digit of each that it
  /// writes. With one register for both, a block can have 1024 threads.
  unsigned routes[items];

  __device__ static int position(int item) { return (warp_id() * items + item) * warp_size + lane_id(); }

  template <bool AreKeys = false, class T>
  __device__ void read(T (&elements)[items], const RadixPass::Array& array) const {
    const T* const from = static_cast<const T*>(array.from) + start;
#pragma unroll
    for (int i = 0; i < items; ++i)
      elements[i] = !has(position(i))                   ? 0
                    : !AreKeys && array.from == nullptr ? T(first + position(i))
                                                        : load<Cache::streaming>(from + position(i));
  }

  /// Puts the elements into shared memory in their sorted order.
  template <bool AreKeys = false, class T>
  __device__ void stage(const T (&elements)[items]) const {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i) dynamic_shared<T>()[AreKeys ? routes[i] : routes[i] & 0xffff] = elements[i];
  }

  /// `shifts` leads, for each digit, from a rank in the tile to a place in the result.
  template <class T, bool AreKeys = false>
  __device__ void write_staged(const RadixPass& pass, int array, const Place* shifts) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i) {
      const int rank = i * threads + threadIdx.x;
      const T element = dynamic_shared<T>()[rank];
      unsigned digit = routes[i] >> 16;
      if constexpr (AreKeys) routes[i] |= (digit = digit_of(pass, element)) << 16;
      if (has(rank)) static_cast<T*>(pass.arrays[array].to)[shifts[digit] + rank] = element;
    }
  }
};

template <bool Whole>
__device__ __forceinline__ void distribute_tile(const SortArguments& args, Tile<Whole> tile,
                                                int (&counts)[warps][most_digits], Place* shifts) {
  const RadixPass& pass = args.pass;
  Key keys[items];
  tile.template read<true>(keys, pass.arrays[0]);
  const bool has_digit = threadIdx.x < 1 << pass.bits;
  Place place = few_tiles ? tile.start - tile.first : has_digit ? tile.place(args, tile.index) : 0, in_other_tiles = 0;
  if (has_digit && few_tiles) {
#pragma unroll 16
    for (int other = 0; other < args.tiles; ++other) {
      const Place count = other == tile.index ? 0 : tile.place(args, other);
      in_other_tiles += count;
      place += other < tile.index ? count : 0;
    }
  }

  int* const of_warp = counts[warp_id()];
  for (int digit = lane_id(); digit < most_digits; digit += warp_size) of_warp[digit] = 0;
  sync_warp();
#pragma unroll
  for (int i = 0; i < items; ++i) {
    // Past the end, keys have the last digit, and so come last.
    const int digit = tile.has(tile.position(i)) ? digit_of(pass, keys[i]) : (1 << pass.bits) - 1;
    const LaneMask alike = lanes_alike(digit), earlier = alike & ((LaneMask{1} << lane_id()) - 1);
    const int rank = of_warp[digit] + (warp_size == 32 ? __popc(earlier) : __popcll(earlier));
    sync_warp();
    if ((alike & ~LaneMask{1} << lane_id()) == 0) of_warp[digit] = rank + 1;
    sync_warp();
    tile.routes[i] = digit << 16 | rank;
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
  for (int i = 0; i < items; ++i) tile.routes[i] = (tile.routes[i] & 0xffff) + of_warp[tile.routes[i] >> 16];

  // Each array is on its way in while the one before goes out.
  First firsts[items];
  Second seconds[items];
  tile.template stage<true>(keys);
  if (has_firsts) tile.read(firsts, pass.arrays[1]);
  tile.template write_staged<Key, true>(pass, 0, shifts);
  if (has_firsts) tile.stage(firsts);
  if (has_seconds) tile.read(seconds, pass.arrays[2]);
  if (has_firsts) tile.template write_staged<First>(pass, 1, shifts);
  if (has_seconds) tile.stage(seconds), tile.template write_staged<Second>(pass, 2, shifts);
}

GABLE_KERNEL(distribute, SortArguments, threads, 1024 / threads) {
  __shared__ int counts[warps][most_digits];
  __shared__ Place shifts[most_digits];
  const TileSpan span(args);
  // A short sort would not repay the compilation of this, and with three arrays it spills.
  if constexpr (!few_tiles && !has_seconds) {
    if (span.size == tile_size) return distribute_tile(args, Tile<true>(span), counts, shifts);
  }
  distribute_tile(args, Tile<false>(span), counts, shifts);
}

}  // namespace gable::detail::gpu
