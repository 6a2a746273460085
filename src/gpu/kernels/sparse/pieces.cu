#include "gpu/kernels/sparse/product.cuh"

// SpMM for rows of any lengths, in any order: A times a panel of `lanes` × `packs` × `width` columns. A group of
// `lanes` × `entry_lanes` threads sums a piece, and a block takes `passes` pieces for each group. Each lane loads
// `held` of the piece's entries a step ahead, and the group passes them round, fetching `unroll` rows of B at a time. A
// and C move once. B comes through L1, which holds the rows that a block's pieces share.
namespace gable::detail::gpu {

constexpr int group = lanes * entry_lanes;
constexpr int groups = threads / group;
constexpr int step_entries = group * held;
static_assert(lanes * held % unroll == 0);

struct Work {
  Index first;
  Index target;  ///< -1 for nothing
  int count;
};

__device__ inline Work find_work(const ProductArguments& args, int64_t index) {
  if (index >= args.piece_count) return {0, -1, 0};
  if (args.pieces != nullptr) {
    const Piece piece = load<Cache::streaming>(args.pieces + index);
    return {static_cast<Index>(piece.first), static_cast<Index>(piece.target), static_cast<int>(piece.count)};
  }
  const Index row = row_in_order(args, index);
  if (row >= args.rows) return {0, -1, 0};
  const Index* const offsets = static_cast<const Index*>(args.offsets) + row;
  return {offsets[0], row, static_cast<int>(offsets[1] - offsets[0])};
}

/// This lane's share of one step through a piece.
struct Held {
  Code codes[held];
  T values[held];

  __device__ static int position(int i) {
    return (i * lanes + threadIdx.x % lanes) * entry_lanes + threadIdx.x / lanes % entry_lanes;
  }

  __device__ void load_from(const ProductArguments& args, const Work& work, int done) {
#pragma unroll
    for (int i = 0; i < held; ++i) {
      const int k = done + position(i);
      codes[i] = k < work.count ? load_read_only(static_cast<const Code*>(args.columns) + work.first + k) : 0;
      values[i] = k < work.count ? load_read_only(static_cast<const T*>(args.values) + work.first + k) : 0;
    }
  }
};

using Sums = Pack<T, width>[packs];

/// Adds a step of which `left` or more entries exist. The whole warp must call it.
__device__ inline void add_step(Sums& sums, const ProductArguments& args, const T* b, int my_packs, const Held& entries,
                                Index row, int left) {
  Index columns[held];
#pragma unroll
  for (int i = 0; i < held; ++i) columns[i] = decoded(entries.codes[i], row);
  const int mine_left = left - static_cast<int>(threadIdx.x / lanes % entry_lanes);
#pragma unroll
  for (int first = 0; first < lanes * held; first += unroll) {
    if (first > 0 && ballot(first * entry_lanes < left) == 0) break;
    Pack<T, width> fetched[unroll][packs];
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      const int j = first + i;
      const Index column = lanes == 1 ? columns[j] : shuffle(columns[j / lanes], j % lanes, lanes);
      const T* const from = row_of_b(b, static_cast<Stride>(args.b_row_bytes), column);
#pragma unroll
      for (int p = 0; p < packs; ++p) {
        if (j * entry_lanes < mine_left && p < my_packs)
          fetched[i][p] = load_pack_read_only<width>(from + p * lanes * width);
      }
    }
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      const int j = first + i;
      const T value = lanes == 1 ? entries.values[j] : shuffle(entries.values[j / lanes], j % lanes, lanes);
#pragma unroll
      for (int p = 0; p < packs; ++p) {
        if (j * entry_lanes < mine_left && p < my_packs)
          add_product(sums[p], conj_if(args.conjugated, value), fetched[i][p]);
      }
    }
  }
}

GABLE_KERNEL(multiply_pieces, ProductArguments, threads, least_blocks) {
  Work* const tile = dynamic_shared<Work>();
  const int passes = args.passes, tile_pieces = groups * passes;
  const Panel panel(args, lanes, packs, width, whole_panels);
  // The last threads look ahead while the first find the block's own work.
  const int from_end = threads - 1 - threadIdx.x;
  const RunAhead later(args, panel.block * tile_pieces + from_end, from_end < tile_pieces);
  for (int i = threadIdx.x; i < tile_pieces; i += threads) tile[i] = find_work(args, panel.block * tile_pieces + i);
  later.prefetch_numbers(args);
  prefetch(static_cast<const Code*>(args.columns), later.end, later.first, later.end - later.first);
  __syncthreads();

  const T* const b = static_cast<const T*>(args.b) + panel.col;
  const Work* work = tile + threadIdx.x / group;
  Held ahead;
  ahead.load_from(args, *work, 0);
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass, work += groups) {
    const int count = work->count;
    const Index target = work->target;
    Sums sums = {};
    bool more = true;
#pragma unroll 1
    for (int done = 0; more; done += step_entries) {
      const Held entries = ahead;
      more = ballot(done + step_entries < count) != 0;
      if (more || pass + 1 < passes)
        ahead.load_from(args, more ? work[0] : work[groups], more ? done + step_entries : 0);
      add_step(sums, args, b, panel.packs, entries, target, count - done);
    }
#pragma unroll
    for (int p = 0; p < packs; ++p) {
      sum_entry_lanes<lanes, entry_lanes>(sums[p]);
      if (target >= 0 && threadIdx.x % group < lanes && p < panel.packs)
        write_piece(args, target, panel.col + p * lanes * width, sums[p]);
    }
  }
}

}  // namespace gable::detail::gpu
