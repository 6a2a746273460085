// AᵀB in one launch, for inputs that the cache holds and outputs too small to fill the card. A block takes a square of
// 32 × 32 over one piece of the rows, which its warps share out with no barrier. The last blocks to finish a
// square add up its pieces in a fixed order. Of a Gram matrix, the lower squares are computed and written twice.
//
// Parameters: T, Out, in_packs, reads_down, stages.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/columns.cuh"
#include "gpu/kernels/dense/double_cores.cuh"

namespace gable::detail::gpu::dense {

constexpr int totals = square_side * square_side / squares_threads;

__device__ inline void sum_piece(const SquaresArguments& args, int piece, int top, int left, double (&sums)[4][4][2]) {
  const int64_t first = piece * args.piece_rows;
  const int own = threadIdx.x / 32 * team_rows, piece_rows = smaller(args.piece_rows, args.rows - first);
  const bool is_diagonal = args.gram && top == left;
  Columns a(args.a, first + own, top, args.m, 0), b(args.b, first + own, left, args.n, is_diagonal ? 0 : 1);
  const auto fetch = [&](int rows_left, int stage) {
    a.fetch(stage, rows_left - own);
    if (!is_diagonal) b.fetch(stage, rows_left - own);
    close_copy_group();
  };

#pragma unroll 1
  for (int stage = 0; stage < stages - 1; ++stage) fetch(piece_rows - stage * rows_at_once, stage);
  for (int rows_left = piece_rows, stage = 0, spare = stages - 1; rows_left > 0; rows_left -= rows_at_once) {
    await_own_copies<stages - 2>();
    sync_warp();
    const auto down = a.read(stage, rows_left - own), across = b.read(stage, rows_left - own);
    fetch(rows_left - (stages - 1) * rows_at_once, spare);
#pragma unroll
    for (int step = 0; step < lane_rows; ++step) {
      const double from_a[4] = {down(step, 0), down(step, 1), down(step, 2), down(step, 3)};
      const double from_b[4] = {across(step, 0), across(step, 1), across(step, 2), across(step, 3)};
      multiply_squares(sums, from_a, from_b);
    }
    spare = stage;
    stage = stage == stages - 1 ? 0 : stage + 1;
  }
}

/// Adds up the teams' sums. Team t gets, as `total[i]`, what each had as `sums[i][t / 2][t % 2]`.
__device__ inline void add_teams(const double (&sums)[4][4][2], double (&total)[totals]) {
  static_assert(teams == 8 && totals == 4);
  auto* const shared = dynamic_shared<double[teams][squares_threads]>();
#pragma unroll
  for (int first = 0; first < totals; first += 2) {
    __syncthreads();
#pragma unroll
    for (int e = 0; e < 16; ++e) {
      shared[e / 8][threadIdx.x / 32][e % 8 * 32 + threadIdx.x % 32] = sums[first + e / 8][e % 8 / 2][e % 2];
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < 16; ++e) total[first + e / 8] += shared[e / 8][e % 8][threadIdx.x];
  }
}

/// Adds up a square's pieces through a tree, where the last block of each `fan` goes on. True for the one at
/// its root.
__device__ inline bool add_pieces(const SquaresArguments& args, int square, int node, double (&total)[totals]) {
  using Pair = Pack<double, 2>;
  Pair* const partials =
      reinterpret_cast<Pair*>(args.partials) + square * args.pieces * 2 * squares_threads + threadIdx.x;
  unsigned* counters = args.counters + square * args.pieces;
  for (int nodes = args.pieces, pitch = 2 * squares_threads; nodes > 1; pitch *= args.fan) {
    partials[node * pitch] = {{total[0], total[1]}};
    partials[node * pitch + squares_threads] = {{total[2], total[3]}};
    node /= args.fan;
    const int first = node * args.fan, end = smaller(first + args.fan, nodes);
    if (!is_last_block(counters + node, end - first)) return false;
    for (double& sum : total) sum = 0;
    constexpr int at_once = 11;
    for (int next = first; next < end; next += at_once) {
      Pair parts[2 * at_once] = {};
#pragma unroll
      for (int p = 0; p < 2 * at_once; ++p) {
        if (next + p / 2 < end)
          parts[p] = load<Cache::coherent>(partials + (next + p / 2) * pitch + p % 2 * squares_threads);
      }
#pragma unroll
      for (int e = 0; e < 4 * at_once; ++e) total[e % 4] += parts[e / 2][e % 2];
    }
    nodes = ceil_div(nodes, args.fan);
    counters += nodes;
  }
  return true;
}

/// Through shared memory, so that neighbouring threads write neighbouring elements.
__device__ inline void write_square(const SquaresArguments& args, int top, int left, const double (&total)[totals]) {
  auto* const square = dynamic_shared<double[square_side + 1]>();
  const int team = threadIdx.x / 32, lane = threadIdx.x % 32;
  __syncthreads();
#pragma unroll
  for (int e = 0; e < totals; ++e) square[column(lane / 4, e)][column(lane % 4 * 2 + team % 2, team / 2)] = total[e];
  __syncthreads();
  const bool downward = args.output.c.row_stride == 1;
#pragma unroll 1
  for (int mirror = 0; mirror < 1 + args.gram; ++mirror) {
#pragma unroll
    for (int e = 0; e < totals; ++e) {
      const int slow = team + teams * e, r = downward != mirror ? lane : slow, c = downward != mirror ? slow : lane;
      const int i = mirror ? left + c : top + r, j = mirror ? top + r : left + c;
      const bool is_computed = i < args.m && j < args.n && !(args.gram && left + c + mirror > top + r);
      if (is_computed && contains(args.part, i, j)) args.output.write(i, j, static_cast<Out>(square[r][c]));
    }
  }
}

GABLE_KERNEL(sum_squares, SquaresArguments, squares_threads, 2) {
  const int square = blockIdx.x % args.squares, piece = blockIdx.x / args.squares;
  int down = 0, across = square;
  const auto width = [&] { return args.gram ? down + 1 : ceil_div(args.n, square_side); };
  for (; across >= width(); ++down) across -= width();
  const int top = down * square_side, left = across * square_side;

  double sums[4][4][2] = {}, total[totals] = {};
  sum_piece(args, piece, top, left, sums);
  add_teams(sums, total);

  if (add_pieces(args, square, piece, total)) write_square(args, top, left, total);
}

}  // namespace gable::detail::gpu::dense
