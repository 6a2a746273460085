#pragma once

#include "gpu/kernels/board.cuh"
#include "gpu/kernels/chain.hpp"
#include "gpu/kernels/read_only.cuh"
#include "portable/substitution.hpp"

// X = L⁻¹ B for a real lower triangle and a few columns, in one launch that reads L once for each column.
//
// A block solves 64 rows of one column. It multiplies their tiles by the parts of x that the blocks before it publish,
// loading each tile before it waits, and then one warp substitutes through the diagonal tile. Blocks number themselves
// by a ticket, so those that one waits for are always running.
//
// Parameter: T.
namespace gable::detail::gpu {

constexpr int side = chain_rows, half = side / 2;
/// Threads form a square, and each takes `span` × `span` elements of a tile.
constexpr int square = 16, span = side / square;
static_assert(square * square == chain_threads && half == 32);

__device__ inline T await(const volatile T* board, int i) {
  while (true) {
    const T value = board[i];
    if (!is_pending(value)) return value;
    let_others_run();
  }
}

/// Calls `body(r, c)` for each of a thread's elements of a tile.
template <class Body>
__device__ inline void each(Body body) {
#pragma unroll
  for (int r = 0; r < span; ++r) {
#pragma unroll
    for (int c = 0; c < span; ++c) body(r, c);
  }
}

/// A `System` has the `element(row, col)` of L, which is 0 past the last row, and `given(i, column)` and
/// `unknown(i, column)`, the elements of B and X. With `ByColumns`, neighbours in a column of L are so in memory.
template <bool ByColumns, class System>
__device__ __forceinline__ void solve_in_chain(const Chain& chain, const System& system) {
  __shared__ T diagonal[side][side + 1], pivots[side], partial[square][side + 1], known[2][side];
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = static_cast<int>(chain.n <= side ? blockIdx.x : atomicAdd(chain.ticket, 1U) + 1);
  __syncthreads();
  const int block = ticket / chain.cols, column = ticket % chain.cols, top = block * side;
  volatile T* const board = chain.n <= side ? nullptr : static_cast<T*>(chain.board) + column * round_up(chain.n, side);
  // Neighbouring threads read neighbouring memory.
  const int fast = threadIdx.x % square, slow = threadIdx.x / square;
  const int row = ByColumns ? fast : slow, col = ByColumns ? slow : fast;

  // The diagonal tile's columns are divided by their pivots now, so that substitution does not divide at every step,
  // unless such a quotient is out of range.
  if (const int i = top + threadIdx.x; threadIdx.x < side) {
    pivots[threadIdx.x] = chain.unit || i >= chain.n ? 1 : system.element(i, i);
  }
  __syncthreads();
  bool out_of_range = false;
  each([&](int r, int c) {
    const int i = row + r * square, j = col + c * square;
    const T element = j < i ? system.element(top + i, top + j) : 0, quotient = j < i ? element / pivots[j] : 0;
    diagonal[i][j] = quotient;
    out_of_range |= element != 0 && (quotient == 0 || is_extreme(quotient) || !isfinite(quotient));
  });

  T sums[span], tile[span][span], next[span][span];
#pragma unroll
  for (int r = 0; r < span; ++r) {
    const int i = top + row + r * square;
    sums[r] = col == 0 && i < chain.n ? system.given(i, column) : 0;
  }
  const auto fetch = [&](int step) {
    if (step >= block) return;
    each([&](int r, int c) { next[r][c] = system.element(top + row + r * square, step * side + col + c * square); });
  };
  fetch(0);
  for (int step = 0; step < block; ++step) {
    each([&](int r, int c) { tile[r][c] = next[r][c]; });
    fetch(step + 1);
    if (threadIdx.x < side) known[step % 2][threadIdx.x] = await(board, step * side + threadIdx.x);
    __syncthreads();
    each([&](int r, int c) { sums[r] -= tile[r][c] * known[step % 2][col + c * square]; });
  }
#pragma unroll
  for (int r = 0; r < span; ++r) partial[col][row + r * square] = sums[r];
  const bool divides = __syncthreads_or(out_of_range);
  if (warp_id() != 0) return;

  const int lane = lane_id() % half;
  T upper = 0, lower = 0;
#pragma unroll
  for (int k = 0; k < square; ++k) {
    upper += partial[k][lane];
    lower += partial[k][half + lane];
  }
  if (divides) {
#pragma unroll 1
    for (int j = 0; j < side; ++j) {
      const T solved = shuffle(j < half ? upper : lower, j % half, half) / pivots[j];
      if (lane > j) upper -= system.element(top + lane, top + j) * solved;
      if (half + lane > j) lower -= system.element(top + half + lane, top + j) * solved;
    }
  } else {
#pragma unroll
    for (int j = 0; j < half; ++j) {
      const T solved = shuffle(upper, j, half);
      if (lane > j) upper -= diagonal[lane][j] * solved;
      lower -= diagonal[half + lane][j] * solved;
    }
#pragma unroll
    for (int j = 0; j < half - 1; ++j) {
      const T solved = shuffle(lower, j, half);
      if (lane > j) lower -= diagonal[half + lane][half + j] * solved;
    }
  }
  if (lane_id() >= half) return;
  upper /= pivots[lane];
  lower /= pivots[half + lane];
  if (board != nullptr) publish(board[top + lane], upper), publish(board[top + half + lane], lower);
  if (top + lane < chain.n) system.unknown(top + lane, column) = upper;
  if (top + half + lane < chain.n) system.unknown(top + half + lane, column) = lower;
}

}  // namespace gable::detail::gpu
