// Launches the memory-bound kernels.
#include <bit>

#include "gpu/blas/operations.hpp"

namespace gable::detail::gpu::blas {
namespace {

template <class Arguments>
void launch_vector_kernel(const Call& call, const char* entry, DType type, std::int64_t blocks,
                          const Arguments& arguments) {
  Kernel(call, "blas/vector.cu", entry, {{"T", type}})
      .launch({std::min(blocks, max_blocks), vector_threads}, arguments);
}

int threads_to_cover(std::int64_t size) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(size, vector_threads)));
}

/// Down a column, 64 threads read enough at once. A small matrix is in the cache, and there narrower blocks, with more
/// lanes for each sum, spare the second launch. Chosen on an H100, on sweep/gemv_t.
std::int64_t rows_of_block(const Operand& y, std::int64_t terms) {
  const std::int64_t size = y.rows() * terms;
  if (size <= 1 << 19 && terms >= 2048 && terms < 8192) return std::min<std::int64_t>(y.rows(), 2);
  return std::min<std::int64_t>(y.rows(), size <= 1 << 20 ? 64 / y.element_size : 64);
}

}  // namespace

Operand by_columns(const Call& call, DType type, void* data, std::int64_t rows, std::int64_t cols, std::int64_t lead,
                   std::int64_t count, std::int64_t item_stride) {
  Operand a = describe(type, count == 1 ? 2 : 3, count, rows, cols);
  a.data = data;
  a.strides[item_axis] = item_stride;
  a.strides[row_axis] = 1;
  a.strides[col_axis] = lead;
  a.device = call.device();
  return a;
}

Storage scratch_by_columns(const Call& call, DType type, std::int64_t rows, std::int64_t cols, std::int64_t count) {
  Buffer buffer = call.scratch(count * rows * cols * size_of(type));
  const Operand operand = by_columns(call, type, buffer.data(), rows, cols, rows, count, rows * cols);
  return {operand, std::move(buffer)};
}

void add_pieces(const Call& call, const Operand& pieces, const Result& result) {
  launch_vector_kernel(call, "add_pieces", pieces.type, ceil_div(result.rows * result.cols, piece_outputs),
                       PiecesArguments{pieces.data, pieces.count(), result});
}

void multiply_vector(const Call& call, Coefficient alpha, const Shaped& a, const Operand& x, Coefficient beta,
                     const Operand& y) {
  const std::int64_t rows = y.rows(), terms = x.rows();
  const bool columns = lies_by_columns(a.matrix);
  // Along a row, each lane does a few rounds before the lanes meet.
  const int enough = threads_to_cover(ceil_div(terms, vector_steps));
  const int enough_for_rounds = threads_to_cover(ceil_div(terms, call.tuning().portable.gemv_rounds * vector_steps));
  const int lanes = columns ? std::min(enough, vector_threads / threads_to_cover(rows_of_block(y, terms)))
                            : std::max(enough_for_rounds, threads_to_cover(std::min<std::int64_t>(terms, 8)));
  const std::int64_t groups = ceil_div(rows, vector_threads / lanes), round = std::int64_t{lanes} * vector_steps;
  const std::int64_t wanted = std::int64_t{16} * card(call).multiprocessors / groups;
  const std::int64_t length =
      round_up(ceil_div(terms, std::max<std::int64_t>(std::min(wanted, terms / (4 * round)), 1)), round);
  const std::int64_t pieces = ceil_div(terms, length);

  const Result result{view_of(y), rows, 1, alpha, beta, Part::all, false};
  GemvArguments arguments{view_of(a.matrix), view_of(x), a.part, a.diagonal, result, terms, length, lanes, columns};
  if (pieces == 1) return launch_vector_kernel(call, "multiply_vector", y.type, groups, arguments);
  const Storage sums = scratch_by_columns(call, y.type, rows, 1, pieces);
  arguments.result = {view_of(sums.operand), rows, pieces, {1}, {0}, Part::all, false};
  launch_vector_kernel(call, "multiply_vector", y.type, groups * pieces, arguments);
  add_pieces(call, sums.operand, result);
}

Storage fill_out(const Call& call, const Operand& lower, Diagonal diagonal, bool mirrors) {
  Storage whole = scratch_by_columns(call, lower.type, lower.rows(), lower.cols());
  launch_vector_kernel(
      call, "fill_out", lower.type, ceil_div(lower.size(), vector_threads),
      FillArguments{view_of(lower), view_of(whole.operand), lower.rows(), lower.cols(), diagonal, mirrors});
  return whole;
}

}  // namespace gable::detail::gpu::blas
