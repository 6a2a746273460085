// AᵀB in one launch, for inputs that the cache holds and outputs too small to fill the card. A block takes a square of
// 32 × 32 over one piece of the rows, which its warps share out with no barrier. The last blocks to finish a
// square add up its pieces in a fixed order. Of a Gram matrix, the lower squares are computed and written twice.
//
// Parameters: T, Out, in_packs, reads_down, stages.
#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/dense/double_cores.cuh"

namespace gable::detail::gpu::dense {

constexpr int teams = squares_threads / 32, rows_at_once = 4 * teams;
constexpr int totals = square_side * square_side / squares_threads;

constexpr int pack = 16 / sizeof(T);

/// Which of a square's columns is the e-th of the four that `group` of a team's 8 multiplies.
__device__ inline int column(int group, int e) { return e / pack * 8 * pack + group * pack + e % pack; }

/// 32 columns, four rows at a time, on their way through a team's own part of a ring in shared memory. What lies there
/// past the last column goes into sums that are never used.
class Columns {
  static constexpr int run = in_packs ? pack : 1;

 public:
  __device__ Columns(const Strided& x, int64_t first_row, int first_col, int count, int operand)
      : next_(static_cast<const T*>(x.data) + (first_row + copied_row()) * x.row_stride +
              (first_col + copied_col()) * x.col_stride),
        row_stride_(x.row_stride),
        col_stride_(x.col_stride),
        ring_(dynamic_shared<T>() + (operand * teams + threadIdx.x / 32) * 4 * square_side),
        cols_(count - first_col - copied_col()) {}

  __device__ void fetch(int stage, int rows) {
#pragma unroll
    for (int r = 0; r < 4; r += run) {
      const int down = reads_down ? 0 : r, across = reads_down ? 8 * r : 0;
      if (across >= cols_ || copied_row() + down >= rows) continue;
      start_copy<run>(place(stage, copied_row() + down, copied_col() + across),
                      next_ + down * row_stride_ + across * col_stride_);
    }
    next_ += rows_at_once * row_stride_;
  }

  __device__ void read(int stage, int rows, double (&values)[4]) const {
    const int row = threadIdx.x % 4;
#pragma unroll
    for (int first = 0; first < 4; first += pack) {
      const auto some =
          row < rows ? load_pack<pack>(place(stage, row, column(threadIdx.x % 32 / 4, first))) : Pack<T, pack>{};
#pragma unroll
      for (int e = 0; e < pack; ++e) values[first + e] = some[e];
    }
  }

 private:
  __device__ static int copied_row() { return reads_down ? threadIdx.x % 4 : threadIdx.x % 32 * run / square_side; }
  __device__ static int copied_col() { return reads_down ? threadIdx.x % 32 / 4 : threadIdx.x * run % square_side; }
  /// Each row is shuffled differently, which spreads a read over the banks.
  __device__ T* place(int stage, int row, int col) const {
    return ring_ + (stage * 2 * rows_at_once + row) * square_side + (col ^ row * 2 * pack);
  }

  const T* next_;
  int64_t row_stride_, col_stride_;
  T* ring_;
  int cols_;  ///< that exist, from this lane's first
};

__device__ inline void sum_piece(const SquaresArguments& args, int piece, int top, int left, double (&sums)[4][4][2]) {
  const int64_t first = piece * args.piece_rows;
  const int own = threadIdx.x / 32 * 4, piece_rows = smaller(args.piece_rows, args.rows - first);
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
    double down[4], across[4];
    a.read(stage, rows_left - own, down);
    b.read(stage, rows_left - own, across);
    fetch(rows_left - (stages - 1) * rows_at_once, spare);
    multiply_squares(sums, down, across);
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
