#include "gpu/kernels/board.cuh"
#include "gpu/kernels/sparse/triangle_arguments.hpp"
#include "portable/incomplete_lu.hpp"

// Work on the rows of a sparse triangle in one launch, with no barrier between its levels (Liu and others, 2016). A
// thread takes a row, and goes on as the rows that it needs appear on a board. Warps draw their rows in order by a
// ticket, so those that one waits for are always running. A's entries are read once.
//
// Parameters: T and Index.
namespace gable::detail::gpu {

/// A row's entries that lie strictly within the triangle, from the outside toward the diagonal.
struct RowWalk {
  __device__ RowWalk(const TriangleArguments& args, int64_t position) : args(args) {
    row = args.order != nullptr ? static_cast<const Index*>(args.order)[position]
          : args.direction > 0  ? position
                                : args.rows - 1 - position;
    const Index* const offsets = static_cast<const Index*>(args.offsets) + row;
    k = args.direction > 0 ? offsets[0] : offsets[1] - 1;
    end = args.direction > 0 ? offsets[1] : offsets[0] - 1;
  }

  /// That of the entry which lies `ahead` of k, or -1 past the last.
  __device__ Index column(int ahead = 0) const {
    if ((end - k) * args.direction <= ahead) return -1;
    const Index found = static_cast<const Index*>(args.columns)[k + ahead * args.direction];
    return (row - found) * args.direction > 0 ? found : -1;
  }

  const TriangleArguments& args;
  Index row, k, end;
};

/// A `Task` is made from its number, and its `advance()` does what it can and tells whether it has ended.
template <class Task>
__device__ inline void run_in_order(const TriangleArguments& args) {
  const int64_t tasks = args.rows * args.cols;
  while (true) {
    const int64_t first = shuffle(lane_id() == 0 ? atomicAdd(args.ticket, 1ULL) + 1 : 0, 0) * warp_size;
    if (first >= tasks) return;
    Task task(args, smaller(first + lane_id(), tasks - 1));
    for (bool done = first + lane_id() >= tasks; ballot(!done) != 0; let_others_run()) done = done || task.advance();
  }
}

struct FindLevel : RowWalk {
  using RowWalk::RowWalk;

  __device__ bool advance() {
    volatile Index* const levels = static_cast<Index*>(args.board);
    for (Index needed; (needed = column()) >= 0; k += args.direction) {
      const Index theirs = levels[needed];
      if (theirs < 0) return false;
      level = larger(level, theirs + 1);
    }
    levels[row] = level;
    return true;
  }

  Index level = 0;
};

struct Substitute : RowWalk {
  using Real = real_t<T>;
  using Sum = wide_t<T>;
  static constexpr int parts = sizeof(T) / sizeof(Real), depth = 4;

  __device__ Substitute(const TriangleArguments& args, int64_t task)
      : RowWalk(args, args.cols == 1 ? task : task / args.cols),
        side(args.cols == 1 ? 0 : task % args.cols),
        sum(static_cast<const T*>(args.b)[row * args.b_row_stride + side * args.b_col_stride]) {}

  __device__ volatile Real* slot(Index of_row) const {
    return static_cast<Real*>(args.board) + (of_row * args.cols + side) * parts;
  }
  __device__ Sum value() const { return Sum(conj_if(args.conjugated, static_cast<const T*>(args.values)[k])); }

  __device__ bool advance() {
    while (column() >= 0) {
      Real known[depth][parts];
      bool exists[depth];
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        const Index needed = column(d);
        exists[d] = needed >= 0;
        for (int part = 0; part < parts; ++part) known[d][part] = exists[d] ? slot(needed)[part] : 0;
      }
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        if (!exists[d]) break;
        if (is_pending(known[d][0]) || is_pending(known[d][parts - 1])) return false;
        T solved;
        memcpy(&solved, known[d], sizeof solved);
        sum -= value() * Sum(solved);
        k += args.direction;
      }
    }
    const auto solved = static_cast<T>(args.unit ? sum : sum / value());
    publish(slot(row)[0], real_part(solved));
    if (parts == 2) publish(slot(row)[1], imag_part(solved));
    return true;
  }

  int64_t side;
  Sum sum;
};

struct Eliminate : RowWalk {
  using RowWalk::RowWalk;

  __device__ bool advance() {
    volatile int* const finished = static_cast<int*>(args.board);
    const IncompleteRows<T, Index> a{static_cast<const Index*>(args.offsets), static_cast<const Index*>(args.columns),
                                     static_cast<T*>(args.values)};
    for (Index needed; (needed = column()) >= 0; ++k) {
      if (finished[needed] < 0) return false;
      __threadfence();
      a.eliminate(k, end);
    }
    __threadfence();
    finished[row] = 1;
    return true;
  }
};

GABLE_KERNEL(find_levels, TriangleArguments, triangle_threads) { run_in_order<FindLevel>(args); }
GABLE_KERNEL(substitute, TriangleArguments, triangle_threads) { run_in_order<Substitute>(args); }
GABLE_KERNEL(eliminate, TriangleArguments, triangle_threads) { run_in_order<Eliminate>(args); }

}  // namespace gable::detail::gpu
