// AᵀA for an output that fills the card, in one launch. A block takes a tile of 64 × 64 on or below the diagonal, and
// each of its four teams of 32 threads a square of that. The tile's columns of A pass once through a ring in shared
// memory, a slab of 16 rows at a time. The tile is then written twice, the second time turned.
//
// Parameters: T, Out, in_packs, reads_down, stages.
#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/dense/double_cores.cuh"

namespace gable::detail::gpu::dense {

constexpr int run = in_packs ? 16 / sizeof(T) : 1;

// A slab lies as A does. Its lines are padded so that a team's 4 rows of 8 columns spread over the banks.
constexpr int line = reads_down ? gram_depth : gram_side, pitch = line + (reads_down || sizeof(T) == 8 ? 4 : 8);
constexpr int lines = gram_depth * gram_side / line, lines_at_once = gram_threads * run / line;
static_assert(lines * pitch <= gram_slab);

__device__ inline T* slab(int stage, int operand) { return dynamic_shared<T>() + (2 * stage + operand) * gram_slab; }

/// Rows past the last are zeros. Columns past the last hold anything, and go into sums that are never used.
__device__ inline void fetch_slab(const GramArguments& args, int first_row, int first_col, T* to) {
  const int within = threadIdx.x * run % line, first_line = threadIdx.x * run / line;
  const int row = first_row + (reads_down ? within : first_line), col = first_col + (reads_down ? first_line : within);
  const T* from = static_cast<const T*>(args.a.data) + row * args.a.row_stride + col * args.a.col_stride;
  const int64_t step = lines_at_once * (reads_down ? args.a.col_stride : args.a.row_stride);
  to += first_line * pitch + within;
#pragma unroll
  for (int l = 0; l < lines; l += lines_at_once, from += step) {
    if (row + (reads_down ? 0 : l) >= args.rows) {
      store_pack(to + l * pitch, Pack<T, run>{});
    } else if (col + (reads_down ? l : 0) < args.n) {
      start_copy<run>(to + l * pitch, from);
    }
  }
}

__device__ inline void read_columns(const T* from, int first_row, int first_col, double (&values)[4]) {
  const int row = first_row + threadIdx.x % 4, col = first_col + threadIdx.x % 32 / 4;
#pragma unroll
  for (int e = 0; e < 4; ++e) values[e] = from[reads_down ? (col + 8 * e) * pitch + row : row * pitch + col + 8 * e];
}

/// Where the team's square starts in the tile.
__device__ inline int team_top() { return threadIdx.x / 64 * square_side; }
__device__ inline int team_left() { return threadIdx.x / 32 % 2 * square_side; }

__device__ inline void sum_tile(const GramArguments& args, int top, int left, double (&sums)[4][4][2]) {
  const int second = top == left ? 0 : 1;
  const auto fetch = [&](int first_row, int stage) {
    if (first_row < args.rows) {
      fetch_slab(args, first_row, top, slab(stage, 0));
      if (second != 0) fetch_slab(args, first_row, left, slab(stage, 1));
    }
    close_copy_group();
  };
  // Teams that share a warp stay together.
  const bool is_needed = warp_size > 32 || (top + team_top() < args.n && left + team_left() <= top + team_top());

#pragma unroll 1
  for (int stage = 0; stage < stages - 1; ++stage) fetch(stage * gram_depth, stage);
#pragma unroll 1
  for (int first_row = 0, stage = 0, spare = stages - 1; first_row < args.rows; first_row += gram_depth) {
    await_own_copies<stages - 2>();
    __syncthreads();
    fetch(first_row + (stages - 1) * gram_depth, spare);
    if (is_needed) {
#pragma unroll
      for (int row = 0; row < gram_depth; row += 4) {
        double down[4], across[4];
        read_columns(slab(stage, 0), row, team_top(), down);
        read_columns(slab(stage, second), row, team_left(), across);
        multiply_squares(sums, down, across);
      }
    }
    spare = stage;
    stage = stage == stages - 1 ? 0 : stage + 1;
  }
}

using TileRow = Out[gram_side + 1];

/// Writes the tile to where its rows, or with `Turned` its columns, are the lines of the output from `first_line` on.
template <bool Turned>
__device__ inline void write_tile(const GramArguments& args, int first_line, int first_place) {
  constexpr int at_once = gram_threads / gram_side, batch = 16;
  const TileRow* const tile = dynamic_shared<TileRow>();
  const Out alpha = args.output.alpha.as<Out>(), beta = args.output.beta.as<Out>();
  const Strided& c = args.output.c;
  const int place = threadIdx.x % gram_side, j = first_place + place;
  // The diagonal is written once: with the lower triangle, if that is.
  const int diagonal = j - first_line, above = diagonal + (args.part == Part::upper ? 1 : 0);
  const int begin = Turned ? 0 : larger(diagonal, 0);
  const int end = smaller(args.n - first_line, Turned ? smaller(above, gram_side) : gram_side);
  if (j >= args.n) return;
  const int own = threadIdx.x / gram_side;
  const int64_t step = at_once * c.row_stride;
  Out* element = static_cast<Out*>(c.data) + (first_line + own) * c.row_stride + j * c.col_stride;
#pragma unroll 1
  for (int first = own; first < end; first += batch * at_once, element += batch * step) {
    const auto is_written = [&](int e) { return first + e * at_once >= begin && first + e * at_once < end; };
    Out old[batch] = {};
    if (beta != 0) {
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        if (is_written(e)) old[e] = element[e * step];
      }
    }
#pragma unroll
    for (int e = 0; e < batch; ++e) {
      const int l = first + e * at_once;
      if (is_written(e)) element[e * step] = blend(alpha, Turned ? tile[place][l] : tile[l][place], beta, old + e);
    }
  }
}

GABLE_KERNEL(sum_gram, GramArguments, gram_threads, 3) {
  const int64_t index = blockIdx.x;
  const auto down = static_cast<int64_t>((sqrt(8.0 * index + 1) - 1) / 2);
  const int top = down * gram_side, left = (index - down * (down + 1) / 2) * gram_side;

  double sums[4][4][2] = {};
  sum_tile(args, top, left, sums);

  // Through shared memory, so that neighbouring threads write neighbouring elements.
  TileRow* const tile = dynamic_shared<TileRow>();
  const int row = team_top() + threadIdx.x % 32 / 4, col = team_left() + threadIdx.x % 4 * 2;
  __syncthreads();
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    tile[row + e / 8 * 8][col + e % 8 / 2 * 8 + e % 2] = static_cast<Out>(sums[e / 8][e % 8 / 2][e % 2]);
  }
  __syncthreads();
  if (args.part != Part::upper) write_tile<false>(args, top, left);
  if (args.part != Part::lower) write_tile<true>(args, left, top);
}

}  // namespace gable::detail::gpu::dense
