#pragma once

#include "families/factor.hpp"

// The passes of `solve` over a matrix whose columns are contiguous, compiled for each instruction set.
namespace gable::detail::cpu {

/// Some rows and columns of one item.
struct ColumnBlock {
  DType type;
  void* corner;
  std::int64_t rows, cols, lead;
};

/// The most rows that `find_row_peaks` and `scale_rows` take.
inline constexpr std::int64_t most_band_rows = 256;

/// The largest magnitude of each column, down to row `j + reach` of column j.
void find_col_peaks(const ColumnBlock& a, std::int64_t reach, double* peaks);
void find_row_peaks(const ColumnBlock& a, double* peaks);
/// Multiplies the columns by their scales, and the rows by those that it finds for them.
void scale_rows(const ColumnBlock& a, const double* col_scales, double* row_scales);

/// The columns of `y` that `solve_for_probes` takes.
inline constexpr std::int64_t probe_columns = 8;

/// y = a⁻¹ y for a real triangle, and a contiguous, row-major `y`.
void solve_for_probes(const ColumnBlock& a, Triangle triangle, bool unit, void* y);

}  // namespace gable::detail::cpu
