// What the split could not hold. A block takes a tile of C, and nearly always finds nothing to do. If a line of the
// tile is unfit, it computes the tile from the operands themselves, in double on the tensor cores. Otherwise it adds
// the products of any strays.
#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/dense/double_cores.cuh"
#include "gpu/kernels/split_precision/arguments.hpp"

namespace gable::detail::gpu::split_precision {

constexpr int exact_depth = 16;
using Stage = float[exact_depth][panel_lines + 8];

/// Starts to copy the terms from `first` on of a panel. Past the last line it repeats that one, into sums never used.
__device__ inline void fetch(const Lines& lines, int64_t top, int64_t first, int64_t k, Stage& stage) {
  const float* const corner = lines.data + top * lines.line_stride + first * lines.term_stride;
  const int last_line = smaller<int64_t>(lines.count - top, panel_lines) - 1,
            terms = smaller<int64_t>(k - first, exact_depth);
  const auto copy = [&](int line, int term) {
    if (term < terms) {
      start_copy<1>(&stage[term][line],
                    corner + smaller(line, last_line) * lines.line_stride + term * lines.term_stride);
    } else {
      stage[term][line] = 0;
    }
  };
  static_assert(exact_depth * panel_lines == 4 * exact_threads);
  if (lines.term_stride == 1) {
#pragma unroll
    for (int e = 0; e < 4; ++e) copy(threadIdx.x / 8 + e / 2 * 64, threadIdx.x % 8 + e % 2 * 8);
  } else {
#pragma unroll
    for (int e = 0; e < 4; ++e) copy(threadIdx.x % panel_lines, threadIdx.x / panel_lines + 4 * e);
  }
  close_copy_group();
}

/// Each 32 lanes take 32 × 32 of it.
__device__ inline void compute_tile(const MultiplyArguments& args, int64_t top, int64_t left) {
  __shared__ Stage a_stages[2], b_stages[2];
  const int team = threadIdx.x / 32, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  const int first_row = team / 4 * 32, first_col = team % 4 * 32;
  double sums[4][4][2] = {};
  __syncthreads();  // the tile before may still be read
  fetch(args.a, top, 0, args.k, a_stages[0]);
  fetch(args.b, left, 0, args.k, b_stages[0]);
  for (int64_t next = exact_depth, stage = 0; next < args.k + exact_depth; next += exact_depth, stage ^= 1) {
    await_own_copies();
    __syncthreads();
#pragma unroll
    for (int term = 0; term < exact_depth; term += 4) {
      double rows[4], cols[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) rows[i] = a_stages[stage][term + t][first_row + 8 * i + g];
#pragma unroll
      for (int j = 0; j < 4; ++j) cols[j] = b_stages[stage][term + t][first_col + 8 * j + g];
      dense::multiply_squares(sums, rows, cols);
      if (term == 0) fetch(args.a, top, next, args.k, a_stages[stage ^ 1]);
      if (term == 4) fetch(args.b, left, next, args.k, b_stages[stage ^ 1]);
    }
  }
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    const int64_t i = top + first_row + e / 8 * 8 + g, j = left + first_col + e % 8 / 2 * 8 + 2 * t + e % 2;
    if (!args.holds(i, j)) continue;
    float* const c = args.element(i, j);
    *c = blend(args.alpha, static_cast<float>(sums[e / 8][e % 8 / 2][e % 2]), args.beta, c);
  }
}

__device__ inline void add_strays(const MultiplyArguments& args, int64_t i, int64_t j) {
  const LineNotes row = args.a.notes[i], col = args.b.notes[j];
  if (row.strays + col.strays == 0 || !args.holds(i, j)) return;
  // A line with no stray has ~0 as its first.
  const uint32_t terms[4] = {~row.first_stray_inverted, row.strays == 2 ? row.last_stray : ~0U,
                             ~col.first_stray_inverted, col.strays == 2 ? col.last_stray : ~0U};
  double sum = 0;
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    const bool is_counted = s >= 2 && (terms[s] == terms[0] || terms[s] == terms[1]);
    if (terms[s] != ~0U && !is_counted) sum += double{args.a.at(i, terms[s])} * args.b.at(j, terms[s]);
  }
  *args.element(i, j) += static_cast<float>(args.alpha * sum);
}

GABLE_KERNEL(finish_exactly, MultiplyArguments, exact_threads) {
  const int rows = args.a.panels();
  for (int64_t tile = blockIdx.x; tile < int64_t{rows} * args.b.panels(); tile += gridDim.x) {
    const int64_t row = tile % rows, col = tile / rows;
    const uint32_t marks = args.a.marks[row] | args.b.marks[col];
    if (marks == 0 || !contains(args.part, row, col)) continue;
    const int64_t top = row * panel_lines, left = col * panel_lines;
    if (marks & is_unfit) {
      compute_tile(args, top, left);
      continue;
    }
    // half of the threads take a row each and go along the columns with strays; the others, the reverse.
    __shared__ bool has_stray[2][panel_lines];
    const int side = threadIdx.x / panel_lines, own = threadIdx.x % panel_lines;
    __syncthreads();
    if (side < 2) has_stray[side][own] = (side == 0 ? args.a.notes[top + own] : args.b.notes[left + own]).strays != 0;
    __syncthreads();
    for (int other = 0; side < 2 && other < panel_lines; ++other) {
      if (!has_stray[1 - side][other] || (side == 1 && has_stray[1][own])) continue;
      add_strays(args, top + (side == 0 ? own : other), left + (side == 0 ? other : own));
    }
  }
}

}  // namespace gable::detail::gpu::split_precision
