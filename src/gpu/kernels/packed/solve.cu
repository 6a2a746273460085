// x = L⁻¹ x for a packed L of T, in one launch that reads each stored element once. With `transposed`, rows and columns
// are counted from the end, which makes Lᵀ lower triangular too.
//
// A block solves 64 rows. It multiplies their tiles by the parts of x that the blocks before it publish, loading each
// tile before it waits, and then one warp substitutes through the diagonal tile. Blocks number themselves by a ticket,
// so those that one waits for are always running. A published value is its own flag: its slot starts as a bit pattern
// that no result has.
#include "gpu/kernels/packed/arguments.hpp"
#include "gpu/kernels/read_only.cuh"

namespace gable::detail::gpu {

constexpr int side = packed_solve_rows, half = side / 2;
/// Threads form a square, and each takes `span` × `span` elements of a tile.
constexpr int square = 16, span = side / square;
static_assert(square * square == packed_threads && half == 32);

__device__ inline T matrix_element(const PackedSolveArguments& args, int row, int col) {
  const int last = static_cast<int>(args.n) - 1;
  const int64_t at = transposed ? packed_offset(last - col) + (last - row) : packed_offset(row) + col;
  return row <= last ? load_read_only(static_cast<const T*>(args.p) + at) : 0;
}

__device__ inline T& vector_element(const PackedSolveArguments& args, int i) {
  return args.x.at<T>(transposed ? args.n - 1 - i : i);
}

__device__ inline bool is_pending(T value) {
  int64_t bits = -1;
  memcpy(&bits, &value, sizeof value);
  return bits == -1;
}

__device__ inline void publish(const PackedSolveArguments& args, int i, T value) {
  const int64_t another_nan = -2;
  if (is_pending(value)) memcpy(&value, &another_nan, sizeof value);
  if (gridDim.x > 1) static_cast<volatile T*>(args.solved)[i] = value;
  if (i < args.n) vector_element(args, i) = value;
}

__device__ inline T await(const PackedSolveArguments& args, int i) {
  while (true) {
    const T value = static_cast<const volatile T*>(args.solved)[i];
    if (!is_pending(value)) return value;
#ifndef __CUDA_ARCH__
    __threadfence();
#endif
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

GABLE_KERNEL(solve, PackedSolveArguments, packed_threads, 2) {
  __shared__ T diagonal[side][side + 1], pivots[side], partial[square][side + 1], known[2][side];
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = gridDim.x == 1 ? 0 : static_cast<int>(atomicAdd(args.ticket, 1U) + 1);
  __syncthreads();
  const int block = ticket, top = block * side;
  // Neighbouring threads read neighbouring memory.
  const int fast = threadIdx.x % square, slow = threadIdx.x / square;
  const int row = transposed ? fast : slow, col = transposed ? slow : fast;

  // The diagonal tile's columns are divided by their pivots now, so that substitution does not divide at every step.
  if (const int i = top + threadIdx.x; threadIdx.x < side) {
    pivots[threadIdx.x] = args.unit || i >= args.n ? 1 : matrix_element(args, i, i);
  }
  __syncthreads();
  each([&](int r, int c) {
    const int i = row + r * square, j = col + c * square;
    diagonal[i][j] = j < i ? matrix_element(args, top + i, top + j) / pivots[j] : 0;
  });

  T sums[span], tile[span][span], next[span][span];
#pragma unroll
  for (int r = 0; r < span; ++r) {
    const int i = top + row + r * square;
    sums[r] = col == 0 && i < args.n ? vector_element(args, i) : 0;
  }
  const auto fetch = [&](int step) {
    if (step >= block) return;
    each([&](int r, int c) {
      next[r][c] = matrix_element(args, top + row + r * square, step * side + col + c * square);
    });
  };
  fetch(0);
  for (int step = 0; step < block; ++step) {
    each([&](int r, int c) { tile[r][c] = next[r][c]; });
    fetch(step + 1);
    if (threadIdx.x < side) known[step % 2][threadIdx.x] = await(args, step * side + threadIdx.x);
    __syncthreads();
    each([&](int r, int c) { sums[r] -= tile[r][c] * known[step % 2][col + c * square]; });
  }
#pragma unroll
  for (int r = 0; r < span; ++r) partial[col][row + r * square] = sums[r];
  __syncthreads();
  if (warp_id() != 0) return;

  const int lane = lane_id() % half;
  T upper = 0, lower = 0;
#pragma unroll
  for (int k = 0; k < square; ++k) {
    upper += partial[k][lane];
    lower += partial[k][half + lane];
  }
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
  if (lane_id() >= half) return;
  publish(args, top + lane, upper / pivots[lane]);
  publish(args, top + half + lane, lower / pivots[half + lane]);
}

}  // namespace gable::detail::gpu
