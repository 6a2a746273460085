// The product of packed operands: high·high + 2⁻¹¹ (high·low + low·high), three products of halves for one of floats.
//
// The blocks are all resident, and take tiles of 128 × 128 in turn. One thread copies `depth` terms of both panels at a
// time into a ring of `stages`; the blocks of a cluster have the same panel of B, and each fetches a part for all. Two
// warpgroups multiply, 64 rows each. The tensor cores' additions truncate, so high·high leaves them after every stage
// and is summed in ordinary floats, while they work on the two small products, whose truncation does not show.
//
// Parameters: depth, stages, cluster, band.
#include "gpu/kernels/split_precision/warpgroup.cuh"

namespace gable::detail::gpu::split_precision {

constexpr int panel_bytes = depth / chunk_terms * chunk_bytes, products = depth / (2 * chunk_terms);
constexpr int multiplying_warps = 256 / warp_size;

struct Ring {
  Barrier filled[stages], emptied[stages];
};

/// A place in the ring.
struct Slot {
  int stage = 0;
  uint32_t parity = 0;

  __device__ char* a() const { return dynamic_shared<char>() + stage * 2 * panel_bytes; }
  __device__ char* b() const { return a() + panel_bytes; }
  __device__ void advance() {
    if (++stage == stages) stage = 0, parity ^= 1;
  }
};

/// Calls `visit(row panel, column panel)` for each of this block's tiles. They go column by column through bands of
/// panels, so that the blocks at work share few panels. A block visits a tile that it does not write, even one past the
/// last row, if another of its cluster does.
template <class Visitor>
__device__ inline void for_each_tile(const MultiplyArguments& args, Visitor visit) {
  const int rows = args.a.panels(), cols = args.b.panels();
  int turn = blockIdx.x / cluster;
  for (int top = 0; top < rows; top += band) {
    const int height = ceil_div(smaller(band, rows - top), cluster), left = args.part == Part::upper ? top : 0;
    const int turns = height * ((args.part == Part::lower ? smaller(top + band, cols) : cols) - left);
    for (; turn < turns; turn += gridDim.x / cluster) {
      const int first = top + turn % height * cluster, last = smaller(first + cluster, rows) - 1;
      const int col = left + turn / height;
      if (!contains(args.part, first, col) && !contains(args.part, last, col)) continue;
      if (((args.a.marks[first] & args.a.marks[last]) | args.b.marks[col]) & is_unfit) continue;
      visit(first + static_cast<int>(blockIdx.x % cluster), col);
    }
    turn -= turns;
  }
}

__device__ inline void fetch_tiles(const MultiplyArguments& args, Ring& ring) {
  constexpr int share = panel_bytes / cluster;
  const int own = blockIdx.x % cluster * share;
  const int64_t whole_panel = args.chunks * chunk_bytes;
  Slot slot;
  for_each_tile(args, [&](int row, int col) {
    const char* a = args.a.packed + smaller(row, args.a.panels() - 1) * whole_panel;
    const char* b = args.b.packed + col * whole_panel;
    for (int64_t offset = 0; offset < whole_panel; offset += panel_bytes, slot.advance()) {
      ring.emptied[slot.stage].wait(slot.parity ^ 1);
      Barrier& filled = ring.filled[slot.stage];
      filled.copy<false>(slot.a(), a + offset, panel_bytes);
      filled.copy<true>(slot.b() + own, b + offset + own, share);
      filled.arrive_expecting(2 * panel_bytes);
    }
  });
}

__device__ inline void release(Ring& ring, int stage) {
  if (lane_id() < cluster) ring.emptied[stage].arrive(lane_id());
}

/// Starts one stage's products, in two groups. `large` is complete after the first.
__device__ inline void start_stage(SharedLines a, SharedLines b, Sums& large, Sums& small, bool keep) {
  constexpr int step = 2 * chunk_bytes, low = half_chunk_bytes;
  open_products();
#pragma unroll
  for (int p = 0; p < products; ++p) start_product(large, a + p * step, b + p * step, p > 0);
  close_group();
#pragma unroll
  for (int p = 0; p < products; ++p) {
    start_product(small, a + p * step, b + p * step + low, keep || p > 0);
    start_product(small, a + p * step + low, b + p * step, true);
  }
  close_group();
}

/// x 2ⁿ, for an n too large for one factor.
__device__ inline float times_power_of_two(float x, int n) {
  const auto power = [](int exponent) { return __int_as_float((127 + larger(exponent, -126)) << 23); };
  return x * power(n >> 1) * power(n - (n >> 1));
}

/// With `Whole`, all of the tile is written.
template <bool Whole>
__device__ inline void write_tile(const MultiplyArguments& args, int64_t top, int64_t left, const Sums& sums) {
  const int shifts[2] = {args.a.notes[top + Sums::row(0)].shift(), args.a.notes[top + Sums::row(2)].shift()};
  float* const corner = args.element(top + Sums::row(0), left + Sums::col(0));
  constexpr int at_once = 32;
#pragma unroll
  for (int first = 0; first < Sums::count; first += at_once) {
    const auto is_written = [&](int e) { return Whole || args.holds(top + Sums::row(e), left + Sums::col(e)); };
    const auto element = [&](int e) {
      return corner + (Sums::row(e) - Sums::row(0)) * args.row_stride + (Sums::col(e) - Sums::col(0)) * args.col_stride;
    };
    float results[at_once];
#pragma unroll
    for (int e = first; e < first + at_once; ++e) {
      const int shift = shifts[e / 2 % 2] + args.b.notes[left + Sums::col(e)].shift();
      results[e - first] = args.alpha * times_power_of_two(sums.values[e], -shift);
    }
    if (args.beta != 0) {
#pragma unroll
      for (int e = first; e < first + at_once; ++e) results[e - first] += args.beta * (is_written(e) ? *element(e) : 0);
    }
#pragma unroll
    for (int e = first; e < first + at_once; ++e) {
      if (is_written(e)) *element(e) = results[e - first];
    }
  }
}

__device__ inline void multiply_tiles(const MultiplyArguments& args, Ring& ring) {
  const int own_rows = shuffle(static_cast<int>(threadIdx.x / 128 * 64), 0);  // so the compiler sees it is uniform
  const int steps = static_cast<int>(args.chunks * chunk_terms / depth);
  Slot slot;
  for_each_tile(args, [&](int row, int col) {
    Sums total = {}, large = {}, small = {};
    int previous = 0;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, slot.advance()) {
      ring.filled[slot.stage].wait(slot.parity);
      start_stage(shared_lines(slot.a() + own_rows * 16), shared_lines(slot.b()), large, small, step > 0);
      await_products<1>(large);
      if (step > 0) release(ring, previous);
      previous = slot.stage;
#pragma unroll
      for (int e = 0; e < Sums::count; ++e) total.values[e] += large.values[e];
    }
    await_products<0>(small);
    release(ring, previous);
#pragma unroll
    for (int e = 0; e < Sums::count; ++e) total.values[e] += low_weight * small.values[e];

    if (row >= args.a.panels() || (args.a.marks[row] & is_unfit)) return;
    const int64_t top = int64_t{row} * panel_lines + own_rows, left = int64_t{col} * panel_lines;
    if (args.holds(top + 63, left) && args.holds(top, left + panel_lines - 1)) {
      write_tile<true>(args, top, left, total);
    } else {
      write_tile<false>(args, top, left, total);
    }
  });
}

GABLE_CLUSTER_KERNEL(multiply_packed, MultiplyArguments, multiply_threads, 1) {
  __shared__ Ring ring;
  if (threadIdx.x < stages) {
    ring.filled[threadIdx.x].start(1);
    ring.emptied[threadIdx.x].start(cluster * multiplying_warps);
  }
  sync_cluster();
  if (threadIdx.x >= 256) {
    keep_only_registers<40>();
    if (threadIdx.x == 256) fetch_tiles(args, ring);
  } else {
    claim_registers<232>();
    multiply_tiles(args, ring);
  }
  sync_cluster();  // another block may still arrive at this one's barriers
}

}  // namespace gable::detail::gpu::split_precision
