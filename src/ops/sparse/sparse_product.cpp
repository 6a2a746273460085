#include <algorithm>
#include <vector>

#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "portable/steps/sparse_algebra.hpp"
#include "runtime/fail.hpp"

// Sparse times sparse: list every term, sort the terms by position, and sum. That takes the same time whatever the
// rows' lengths are, and repeats to the bit. It goes by bands of rows, so that the list stays small.
namespace gable::detail {
namespace {

steps::Indices from_position(const Storage& list, std::int64_t first) {
  return indices_of(slice("matmul", list.operand, col_axis, first, list.operand.size() - first));
}

/// Matrices of one width, one below the other.
Csr stacked(const Call& call, const std::vector<Csr>& bands, std::int64_t rows, std::int64_t cols, DType type) {
  std::int64_t entries = 0;
  for (const Csr& band : bands) entries += band.entries();
  const DType index_type = index_type_for(rows, cols, entries);
  Storage offsets = allocate_zeros(describe(index_type, 1, 1, 1, rows + 1), call.device());
  Storage columns = new_list(index_type, entries, call.device());
  Storage values = new_list(type, entries, call.device());
  std::int64_t row = 0;
  std::int64_t entry = 0;
  for (const Csr& band : bands) {
    steps::Indices shifted = from_position(offsets, row);
    shifted.base = entry;
    run_step(call, band.rows() + 1, steps::CopyIndices{shifted, indices_of(band.offsets())});
    run_step(call, band.entries(), steps::CopyIndices{from_position(columns, entry), indices_of(band.columns())});
    transfer("matmul", slice("matmul", values.operand, col_axis, entry, band.entries()), band.values());
    row += band.rows();
    entry += band.entries();
  }
  return make_csr(rows, cols, std::move(offsets), std::move(columns), std::move(values));
}

}  // namespace

Csr matmul(const SparseOperand& a, const SparseOperand& b) {
  require_one_type("matmul", {a.type(), b.type()});
  const Device device = common_device("matmul", {a.device(), b.device()});
  if (a.cols() != b.rows()) fail<ShapeError>("matmul: {} cannot multiply {}", shape_text(a), shape_text(b));
  const Call call("matmul", device, (a.entries() + b.entries()) * static_cast<std::int64_t>(4 + size_of(a.type())));
  const SparseRows left = in_rows(call, a);
  const SparseRows right = in_rows(call, b);
  const steps::Rows left_rows = rows_of(*left.pattern);

  // Where the terms of each of A's entries start, and on the host those of each of its rows.
  const Storage first_terms = new_counts(a.entries(), device);
  run_step(call, a.entries(),
           steps::MeasureRows{indices_of(first_terms), indices_of(right.pattern->offsets), left_rows.columns});
  exclusive_scan(first_terms.operand);
  const Storage row_terms =
      allocate_copy(permuted(first_terms.operand, left.pattern->offsets.operand).operand, Device::cpu());
  const steps::Indices before = indices_of(row_terms);
  const Storage entry_rows = row_indices(call, *left.pattern);

  const std::int64_t band_terms = call.tuning().sparse.band_terms;
  std::vector<Csr> bands;
  for (std::int64_t first = 0, last = 0; first < a.rows(); first = last) {
    last = std::max(first + 1, before.lower_bound(first, a.rows() + 1, before[first] + band_terms + 1) - 1);
    const std::int64_t count = before[last] - before[first];
    const DType type = index_type_for(last - first, b.cols(), count);
    Entries terms{new_list(type, count, device), new_list(type, count, device), new_list(a.type(), count, device)};
    steps::Indices band_first_terms = indices_of(first_terms);
    band_first_terms.base = before[first];
    for_each_entry(call, band_first_terms, a.entries(), count,
                   steps::ListTerms{indices_of(terms.rows), indices_of(terms.cols), values_of(terms.values),
                                    band_first_terms, indices_of(entry_rows), left_rows.columns, values_of(left.values),
                                    rows_of(*right.pattern), values_of(right.values), first});
    bands.push_back(compress(call, last - first, b.cols(), std::move(terms)));
  }
  return bands.size() == 1 ? std::move(bands[0]) : stacked(call, bands, a.rows(), b.cols(), a.type());
}

}  // namespace gable::detail
