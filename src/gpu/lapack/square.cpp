// Cholesky and LU, of one matrix or a batch. Columns are halved until they are a panel, so nearly all of the arithmetic
// is in a few large products.
#include "gpu/lapack/factorizations.hpp"

namespace gable::detail::gpu::lapack {
namespace {

Panel panel_of(const Operand& a, Range cols) {
  return {a.data, a.count(), a.item_stride(), a.rows(), a.col_stride(), cols.first, static_cast<int>(cols.size())};
}

// In both recursions, the columns before `cols` have been taken out of them.

void cholesky_columns(const Call& call, const Operand& a, Range cols, std::int32_t* info) {
  if (cols.size() <= widest_panel) {
    Kernel(call, "lapack/cholesky.cu", "factor_corner", {{"T", a.type}})
        .launch({std::min(a.count(), max_blocks), corner_threads}, CornerArguments{panel_of(a, cols), info});
    if (cols.last == a.rows()) return;
    // B L⁻ᴴ, transposed.
    return blas::solve_triangle(call, {1}, {conjugated(piece_of(a, cols, cols)), Part::lower},
                                transposed(piece_of(a, {cols.last, a.rows()}, cols)));
  }
  const auto [left, right] = blas::halves(cols, widest_panel);
  const Range below{right.first, a.rows()};
  cholesky_columns(call, a, left, info);
  blas::multiply(call, {{-1},
                        piece_of(a, below, left),
                        adjoint(piece_of(a, right, left)),
                        {1},
                        piece_of(a, below, right),
                        Part::lower,
                        true});
  cholesky_columns(call, a, right, info);
}

/// Columns of that height which fit in shared memory, beside what lu.cu has there itself.
std::int64_t columns_that_fit(const Call& call, const Operand& a, std::int64_t rows) {
  constexpr std::int64_t own_bytes = 2048;
  const std::int64_t bytes =
      call.tuning().portable.panel_bytes.value_or(static_cast<std::int64_t>(card(call).shared_bytes) - own_bytes);
  return bytes / (rows * a.element_size);
}

void lu_panel(const Call& call, const Operand& a, Range cols, bool staged, std::int32_t* swaps) {
  const std::int64_t rows = a.rows() - cols.first;
  const int threads = a.rows() <= 256 ? 128 : 1024;
  const auto kernel = [&](const char* entry) {
    return Kernel(call, "lapack/lu.cu", entry, {{"T", a.type}, {"threads", threads}});
  };
  const PivotArguments arguments{panel_of(a, cols), swaps, staged};
  const std::size_t shared_bytes = staged ? rows * cols.size() * a.element_size : 0;
  kernel("factor_panel").launch({std::min(a.count(), max_blocks), threads, shared_bytes}, arguments);
  kernel("exchange_rows")
      .launch({std::min(a.count() * ceil_div(a.cols(), exchange_columns), max_blocks), exchange_threads}, arguments);
}

void lu_columns(const Call& call, const Operand& a, Range cols, std::int32_t* swaps) {
  constexpr std::int64_t narrowest_panel = 8;
  const bool fits = cols.size() <= columns_that_fit(call, a, a.rows() - cols.first);
  if (cols.size() <= (fits ? widest_panel : narrowest_panel)) return lu_panel(call, a, cols, fits, swaps);

  const auto [left, right] = blas::halves(cols, cols.size() > widest_panel ? widest_panel : narrowest_panel);
  const Range below{right.first, a.rows()};
  lu_columns(call, a, left, swaps);
  blas::solve_triangle(call, {1}, {piece_of(a, left, left), Part::lower, Diagonal::unit}, piece_of(a, left, right));
  blas::multiply(call, {{-1}, piece_of(a, below, left), piece_of(a, left, right), {1}, piece_of(a, below, right)});
  lu_columns(call, a, right, swaps);
}

}  // namespace

void potrf(const Call& call, const Operand& a, std::int32_t* info) {
  call.zero(info, a.count() * sizeof *info);
  cholesky_columns(call, a, {0, a.cols()}, info);
}

void getrf(const Call& call, const Operand& a, std::int32_t* swaps) { lu_columns(call, a, {0, a.cols()}, swaps); }

}  // namespace gable::detail::gpu::lapack
