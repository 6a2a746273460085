#pragma once

#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/dense/arguments.hpp"

// How the teams of squares.cu, each of 32 threads, bring their rows of an operand to the tensor cores.
namespace gable::detail::gpu::dense {

constexpr int pack = 16 / sizeof(T);

/// The terms of a sum may come in any order, so in a contiguous column a lane takes a whole pack of rows.
constexpr bool packs_down = in_packs && reads_down;
constexpr int lane_rows = packs_down ? pack : 1, team_rows = 4 * lane_rows;
constexpr int teams = squares_threads / 32, rows_at_once = team_rows * teams;

/// Which of a square's columns is the e-th of the four that `group` of a team's 8 multiplies.
__device__ inline int column(int group, int e) { return e / pack * 8 * pack + group * pack + e % pack; }

/// A lane's rows of its four columns.
struct Share {
  Pack<T, pack> packs[4 * lane_rows / pack];

  __device__ double operator()(int row, int e) const { return packs_down ? packs[e][row] : packs[e / pack][e % pack]; }
};

/// 32 columns, `team_rows` at a time, on their way through a team's own part of a ring in shared memory. What lies
/// there past the last column goes into sums that are never used.
class Columns {
  static constexpr int run = in_packs ? pack : 1, copies = packs_down ? 4 : 4 / run;

 public:
  __device__ Columns(const Strided& x, int64_t first_row, int first_col, int count, int operand)
      : next_(static_cast<const T*>(x.data) + (first_row + copied_row()) * x.row_stride +
              (first_col + copied_col()) * x.col_stride),
        row_stride_(x.row_stride),
        col_stride_(x.col_stride),
        ring_(dynamic_shared<T>() + (operand * teams + threadIdx.x / 32) * team_rows * square_side),
        cols_(count - first_col - copied_col()) {}

  __device__ void fetch(int stage, int rows) {
#pragma unroll
    for (int e = 0; e < copies; ++e) {
      const int down = reads_down ? 0 : e * run, across = packs_down ? column(0, e) : reads_down ? 8 * e : 0;
      if (across >= cols_ || copied_row() + down >= rows) continue;
      start_copy<run>(packs_down ? own_place(stage, e) : place(stage, copied_row() + down, copied_col() + across),
                      next_ + down * row_stride_ + across * col_stride_);
    }
    next_ += rows_at_once * row_stride_;
  }

  __device__ Share read(int stage, int rows) const {
    const int row = threadIdx.x % 4 * lane_rows, group = threadIdx.x % 32 / 4;
    Share share = {};
    if (row >= rows) return share;
#pragma unroll
    for (int e = 0; e < 4 * lane_rows / pack; ++e) {
      share.packs[e] = load_pack<pack>(packs_down ? own_place(stage, e) : place(stage, row, column(group, e * pack)));
    }
    return share;
  }

 private:
  __device__ static int copied_row() {
    return reads_down ? threadIdx.x % 4 * lane_rows : threadIdx.x % 32 * run / square_side;
  }
  __device__ static int copied_col() {
    return reads_down ? threadIdx.x % 32 / 4 * lane_rows : threadIdx.x * run % square_side;
  }
  __device__ T* part_of_ring(int stage) const { return ring_ + stage * 2 * rows_at_once * square_side; }
  /// Each row is shuffled differently, which spreads a read over the banks.
  __device__ T* place(int stage, int row, int col) const {
    return part_of_ring(stage) + row * square_side + (col ^ row * 2 * pack);
  }
  /// With `packs_down`, a lane reads only what it copied.
  __device__ T* own_place(int stage, int e) const { return part_of_ring(stage) + (e * 32 + threadIdx.x % 32) * pack; }

  const T* next_;
  int64_t row_stride_, col_stride_;
  T* ring_;
  int cols_;  ///< that exist, from this lane's first
};

}  // namespace gable::detail::gpu::dense
