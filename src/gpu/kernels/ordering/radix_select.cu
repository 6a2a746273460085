#include "gpu/kernels/ordering/arguments.hpp"
#include "gpu/kernels/ordering/block_scan.cuh"

// Radix selection (Alabi and others, 2012) from lines of T. A block holds a part of a line in registers, `items` in
// each thread, and finds the last key that is kept digit by digit, from a histogram of the keys that match so far. It
// writes what it keeps in the order of their positions. The lines are read once.
//
// Further parameter: `descending`.
namespace gable::detail::gpu {

using Key = OrderKey<T>;
constexpr int digit_bits = 11, own_bins = (1 << digit_bits) / radix_select_threads;

/// The keys below `low` are kept, and the first `ties` of those from there to `high`.
struct Cut {
  Key low, high;
  int ties;
};

__device__ __forceinline__ Cut find_cut(const Key (&keys)[items], int existing, int keep) {
  __shared__ int bins[1 << digit_bits], chosen, before_chosen, in_chosen;
  Cut cut{0, ~Key{0}, keep};
#pragma unroll 1
  for (int top = 8 * sizeof(Key); top > 0; top -= digit_bits) {
    const int shift = larger(top - digit_bits, 0);
    int* const own = bins + threadIdx.x * own_bins;
    for (int b = 0; b < own_bins; ++b) own[b] = 0;
    __syncthreads();
#pragma unroll
    for (int e = 0; e < items; ++e) {
      if (e < existing && keys[e] - cut.low <= cut.high - cut.low) atomicAdd(bins + ((keys[e] - cut.low) >> shift), 1);
    }
    __syncthreads();
    int sum = 0;
    for (int b = 0; b < own_bins; ++b) sum += own[b];
    int before = sum_before_thread<radix_select_threads>(sum);
    for (int b = 0; b < own_bins; before += own[b++]) {
      if (before < cut.ties && cut.ties <= before + own[b])
        chosen = threadIdx.x * own_bins + b, before_chosen = before, in_chosen = own[b];
    }
    __syncthreads();
    cut.low += static_cast<Key>(chosen) << shift;
    cut.high = cut.low + ((Key{1} << shift) - 1);
    cut.ties -= before_chosen;
    if (in_chosen == cut.ties) break;
  }
  return cut;
}

GABLE_KERNEL(select_by_digits, SelectArguments, radix_select_threads, 2) {
  __shared__ int kept[most_radix_kept];
  const LineOrder& job = args.job;
  const unsigned line = blockIdx.x / static_cast<unsigned>(args.parts), part = blockIdx.x - line * args.parts;
  const int64_t spare = job.length - args.parts * args.part_length;
  const int64_t start = int64_t{part} * args.part_length + part * spare / args.parts;
  const int length = (part + int64_t{1}) * args.part_length + (part + 1) * spare / args.parts - start, keep = job.keep;
  // Each warp has a stretch of the part.
  const int rounds = ceil_div(length, radix_select_threads), first = warp_id() * rounds * warp_size + lane_id();
  const int existing = smaller(ceil_div(larger(length - first, 0), warp_size), rounds);
  const T* const numbers = static_cast<const T*>(job.given.data) + line * job.given.line_stride + start + first;
  Key keys[items];
#pragma unroll
  for (int e = 0; e < items; ++e) keys[e] = bits_of(e < existing ? numbers[e * warp_size] : T{});
#pragma unroll
  for (Key& key : keys) key = order_key(__builtin_bit_cast(T, key), descending);
  const Cut cut = find_cut(keys, existing, keep);

  unsigned below = 0, tied = 0;
#pragma unroll
  for (int e = 0; e < items; ++e) {
    below |= (e < existing && keys[e] < cut.low ? 1U : 0U) << e;
    tied |= (e < existing && keys[e] - cut.low <= cut.high - cut.low ? 1U : 0U) << e;
  }
  // One word counts both kinds.
  int before = shuffle(sum_before_thread<radix_select_threads>(__popc(below) + (__popc(tied) << 16)), 0);
  const uint64_t earlier_lanes = (uint64_t{1} << lane_id()) - 1;
#pragma unroll 1
  for (unsigned left = reduce_lanes(below | tied, [](unsigned a, unsigned b) { return a | b; }); left != 0;
       left &= left - 1) {
    const int e = __ffs(left) - 1;
    const bool is_below = (below >> e & 1) != 0, is_tied = (tied >> e & 1) != 0;
    const uint64_t belows = ballot(is_below), ties = ballot(is_tied);
    const int own = before + __popcll(belows & earlier_lanes) + (__popcll(ties & earlier_lanes) << 16);
    if (is_below || (is_tied && own >> 16 < cut.ties))
      kept[(own & 0xffff) + smaller(own >> 16, cut.ties)] = first + e * warp_size;
    before += __popcll(belows) + (__popcll(ties) << 16);
  }
  __syncthreads();
  for (int place = threadIdx.x; place < keep; place += radix_select_threads)
    job.write<T>(line, int64_t{part} * keep + place, start + kept[place]);
}

}  // namespace gable::detail::gpu
