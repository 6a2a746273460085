// One triangle of c = alpha x + beta c. A block takes a square through shared memory, so that its threads go along the
// lines of x as they read and along those of c as they write.
//
// Parameters: From, To.
#include "gpu/kernels/dense/arguments.hpp"

namespace gable::detail::gpu::dense {

constexpr int lines_at_once = 256 / square_side, steps = square_side / lines_at_once;

/// A thread's element of the square in one step.
struct Place {
  int row, col;

  __device__ Place(bool downward, int step) {
    const int line = threadIdx.x / square_side + step * lines_at_once, within = threadIdx.x % square_side;
    row = downward ? within : line;
    col = downward ? line : within;
  }
};

__device__ inline void update_square(const TriangleArguments& args, int64_t top, int64_t left) {
  using Sum = computing_t<To>;
  __shared__ From square[square_side][square_side + 1];
  const auto is_written = [&](Place at) {
    return top + at.row < args.n && left + at.col < args.n && contains(args.part, top + at.row, left + at.col);
  };

  const From* const x = static_cast<const From*>(args.x.data) + top * args.x.row_stride + left * args.x.col_stride;
  From values[steps] = {};
#pragma unroll
  for (int step = 0; step < steps; ++step) {
    const Place at(args.x.row_stride == 1, step);
    if (is_written(at)) values[step] = x[at.row * args.x.row_stride + at.col * args.x.col_stride];
  }
#pragma unroll
  for (int step = 0; step < steps; ++step) {
    const Place at(args.x.row_stride == 1, step);
    square[at.row][at.col] = values[step];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < steps; ++step) {
    const Place at(args.output.c.row_stride == 1, step);
    if (!is_written(at)) continue;
    const Sum value = conj_if(args.conjugated, static_cast<Sum>(square[at.row][at.col]));
    args.output.write<Sum, To>(top + at.row, left + at.col, value);
  }
}

GABLE_KERNEL(update_triangle, TriangleArguments, 256) {
  const int64_t squares = ceil_div(args.n, square_side);
  for (int64_t square = blockIdx.x; square < squares * squares; square += gridDim.x) {
    const int64_t top = square / squares * square_side, left = square % squares * square_side;
    if (top == left || contains(args.part, top, left)) update_square(args, top, left);
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu::dense
