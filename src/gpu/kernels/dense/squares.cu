// AᵀB in one launch, for inputs that the cache holds and outputs too small to fill the card. A block takes a square of
// 32 × 32 over one piece of the rows, which its warps read straight into the tensor cores. The last blocks to finish a
// square add up its pieces in a fixed order. Of a Gram matrix, the lower squares are computed and written twice.
//
// Parameters: T, Out, in_packs, steps.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/dense/double_cores.cuh"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu::dense {

constexpr int teams = squares_threads / 32, rows_at_once = 4 * teams;
constexpr int totals = square_side * square_side / squares_threads;

/// Which of a square's columns is the e-th of the four that `group` of a team's 8 reads. Each load is 16 bytes.
__device__ inline int column(int group, int e) {
  constexpr int run = 16 / sizeof(T);
  return e / run * 8 * run + group * run + e % run;
}

/// A lane's four columns. Past the last column it repeats others, into sums never used.
class Columns {
  static constexpr int run = in_packs ? 16 / sizeof(T) : 1;

 public:
  __device__ Columns(const Strided& x, int first, int count) : row_stride_(x.row_stride) {
#pragma unroll
    for (int e = 0; e < 4; e += run) {
      const int col = smaller(first + column(threadIdx.x % 32 / 4, e), count - run);
      runs_[e / run] = static_cast<const T*>(x.data) + col * x.col_stride;
    }
  }

  __device__ Pack<T, 4> read(int64_t row) const {
    Pack<T, 4> values;
#pragma unroll
    for (int e = 0; e < 4; e += run) {
      const Pack<T, run> some = load_pack<run, Cache::read_only>(runs_[e / run] + row * row_stride_);
      memcpy(&values[e], &some, sizeof some);
    }
    return values;
  }

 private:
  const T* runs_[4 / run];
  int64_t row_stride_;
};

__device__ inline void sum_piece(const Columns& a, const Columns& b, int64_t first, int64_t end,
                                 double (&sums)[4][4][2]) {
  for (; first < end; first += steps * rows_at_once) {
    Pack<T, 4> left[steps] = {}, right[steps] = {};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int64_t row = first + step * rows_at_once + threadIdx.x / 32 * 4 + threadIdx.x % 4;
      if (row < end) left[step] = a.read(row), right[step] = b.read(row);
    }
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const auto &l = left[step], &r = right[step];
      multiply_squares<4, 4>(sums, {l[0], l[1], l[2], l[3]}, {r[0], r[1], r[2], r[3]});
    }
  }
}

/// Adds up the teams' sums. Team t gets, as `total[i]`, what each had as `sums[i][t / 2][t % 2]`.
__device__ inline void add_teams(const double (&sums)[4][4][2], double (&total)[totals]) {
  static_assert(teams == 8 && totals == 4);
  __shared__ double shared[2][teams][squares_threads];
#pragma unroll
  for (int first = 0; first < totals; first += 2) {
    if (first > 0) __syncthreads();
#pragma unroll
    for (int e = 0; e < 16; ++e) {
      shared[e / 8][threadIdx.x / 32][e % 8 * 32 + threadIdx.x % 32] = sums[first + e / 8][e % 8 / 2][e % 2];
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < 16; ++e) total[first + e / 8] += shared[e / 8][e % 8][threadIdx.x];
  }
}

/// Adds up a square's pieces through a tree, where the last block of each `squares_fan` goes on. True for the one at
/// its root.
__device__ inline bool add_pieces(const SquaresArguments& args, int square, int node, double (&total)[totals]) {
  Pack<double, totals>* const partials =
      reinterpret_cast<Pack<double, totals>*>(args.partials) + square * args.pieces * squares_threads + threadIdx.x;
  unsigned* counters = args.counters + square * args.pieces;
  for (int nodes = args.pieces, pitch = squares_threads; nodes > 1; pitch *= squares_fan) {
    partials[node * pitch] = {{total[0], total[1], total[2], total[3]}};
    node /= squares_fan;
    const int first = node * squares_fan, end = smaller(first + squares_fan, nodes);
    if (!is_last_block(counters + node, end - first)) return false;
    for (double& sum : total) sum = 0;
    Pack<double, totals> parts[squares_fan] = {};
#pragma unroll
    for (int p = 0; p < squares_fan; ++p) {
      if (first + p < end) parts[p] = load<Cache::coherent>(partials + (first + p) * pitch);
    }
#pragma unroll
    for (int e = 0; e < squares_fan * totals; ++e) total[e % totals] += parts[e / totals][e % totals];
    nodes = ceil_div(nodes, squares_fan);
    counters += nodes;
  }
  return true;
}

GABLE_KERNEL(sum_squares, SquaresArguments, squares_threads, 2) {
  const int square = blockIdx.x % args.squares, piece = blockIdx.x / args.squares;
  int down = 0, across = square;
  const auto width = [&] { return args.gram ? down + 1 : ceil_div(args.n, square_side); };
  for (; across >= width(); ++down) across -= width();
  const int top = down * square_side, left = across * square_side;

  double sums[4][4][2] = {}, total[totals] = {};
  const int64_t first = piece * args.piece_rows;
  sum_piece({args.a, top, args.m}, {args.b, left, args.n}, first, smaller(first + args.piece_rows, args.rows), sums);
  add_teams(sums, total);

  if (!add_pieces(args, square, piece, total)) return;

  const int team = threadIdx.x / 32, j = left + column(threadIdx.x % 4 * 2 + team % 2, team / 2);
#pragma unroll
  for (int e = 0; e < totals; ++e) {
    const int i = top + column(threadIdx.x % 32 / 4, e);
    if (i >= args.m || j >= args.n || (args.gram && j > i)) continue;
    if (contains(args.part, i, j)) args.output.write(i, j, static_cast<Out>(total[e]));
    if (args.gram && i != j && contains(args.part, j, i)) args.output.write(j, i, static_cast<Out>(total[e]));
  }
}

}  // namespace gable::detail::gpu::dense
