// AᵀB in one launch, for inputs that the cache holds and outputs too small to fill the card. A block takes a square of
// 32 × 32 over one piece of the rows, which its warps read straight into the tensor cores. The last block to finish a
// square adds up its pieces in a fixed order. Of a Gram matrix, the lower squares are computed and written twice.
//
// Parameters: T, Out, in_packs, steps.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "gpu/kernels/dense/double_cores.cuh"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu::dense {

constexpr int teams = squares_threads / 32, rows_at_once = 4 * teams;
constexpr int totals = square_side * square_side / squares_threads;

/// The four neighbouring columns that a lane reads. Past the last column it repeats others, into sums never used.
class Columns {
 public:
  __device__ Columns(const Strided& x, int first, int count) : row_stride_(x.row_stride) {
    first = smaller<int>(first + threadIdx.x % 32 / 4 * 4, count - (in_packs ? 4 : 1));
    data_ = static_cast<const T*>(x.data) + first * x.col_stride;
#pragma unroll
    for (int e = 0; e < 4; ++e) offsets_[e] = smaller(e, count - 1 - first) * x.col_stride;
  }

  __device__ Pack<T, 4> read(int64_t row) const {
    const T* from = data_ + row * row_stride_;
    const auto at = [&](int e) { return load<Cache::read_only>(from + offsets_[e]); };
    return in_packs ? load_pack<4, Cache::read_only>(from) : Pack<T, 4>{{at(0), at(1), at(2), at(3)}};
  }

 private:
  const T* data_;
  int64_t row_stride_, offsets_[4];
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

  if (args.pieces > 1) {
    double* const partials = args.partials + int64_t{square} * args.pieces * (totals * squares_threads) + threadIdx.x;
#pragma unroll
    for (int e = 0; e < totals; ++e) {
      partials[(piece * totals + e) * squares_threads] = total[e];
      total[e] = 0;
    }
    if (!is_last_block(args.counters + square, args.pieces)) return;
#pragma unroll 8
    for (int other = 0; other < args.pieces; ++other) {
#pragma unroll
      for (int e = 0; e < totals; ++e)
        total[e] += load<Cache::coherent>(partials + (other * totals + e) * squares_threads);
    }
  }

  const int team = threadIdx.x / 32, j = left + (threadIdx.x % 4 * 2 + team % 2) * 4 + team / 2;
#pragma unroll
  for (int e = 0; e < totals; ++e) {
    const int i = top + threadIdx.x % 32 / 4 * 4 + e;
    if (i >= args.m || j >= args.n || (args.gram && j > i)) continue;
    if (contains(args.part, i, j)) args.output.write(i, j, static_cast<Out>(total[e]));
    if (args.gram && i != j && contains(args.part, j, i)) args.output.write(j, i, static_cast<Out>(total[e]));
  }
}

}  // namespace gable::detail::gpu::dense
