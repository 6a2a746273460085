// One triangle of c = alpha x + beta c. A block takes a square, so a transposed x is still read from memory once.
//
// Parameters: From, To.
#include "gpu/kernels/dense/arguments.hpp"

namespace gable::detail::gpu::dense {

GABLE_KERNEL(update_triangle, TriangleArguments, 256) {
  using Sum = computing_t<To>;
  constexpr int rows_at_once = 256 / square_side, steps = square_side / rows_at_once;
  const int64_t squares = ceil_div(args.n, square_side);
  for (int64_t square = blockIdx.x; square < squares * squares; square += gridDim.x) {
    const int64_t top = square / squares * square_side + threadIdx.x / square_side;
    const int64_t j = square % squares * square_side + threadIdx.x % square_side;
    const auto is_written = [&](int64_t i) { return i < args.n && j < args.n && contains(args.part, i, j); };
    From values[steps] = {};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int64_t i = top + step * rows_at_once;
      if (is_written(i)) values[step] = static_cast<From*>(args.x.data)[i * args.x.row_stride + j * args.x.col_stride];
    }
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int64_t i = top + step * rows_at_once;
      if (is_written(i)) args.output.write<Sum, To>(i, j, conj_if(args.conjugated, static_cast<Sum>(values[step])));
    }
  }
}

}  // namespace gable::detail::gpu::dense
