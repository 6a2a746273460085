#include <algorithm>

#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"

// Sparse matrices to and from other forms, and parts of them.
namespace gable::detail {
namespace {

/// `count` blocks of `size`×`size` in a vector, filled from the first `rows` rows.
Storage copy_diagonal(const char* operation, const SparseOperand& a, std::int64_t rows, std::int64_t count,
                      std::int64_t size) {
  const Operand values = stored_values(a);
  Storage blocks = allocate_zeros(describe(values.type, 1, 1, 1, count * size * size), values.device);
  const Call call(operation, values.device, 2 * blocks.operand.bytes());
  run_step(call, rows,
           steps::CopyDiagonalBlocks{values_of(blocks), rows_of(*a.state->pattern), values_of(values),
                                     static_cast<int>(size)});
  return blocks;
}

}  // namespace

SparseStorage export_arrays(const char* operation, const SparseOperand& a, SparseFormat format, DType index_type,
                            IndexBase base) {
  if (!is_integer(index_type) ||
      (index_type == DType::int32 && std::max({a.rows(), a.cols(), a.entries()}) >= INT32_MAX)) {
    fail<ArgumentError>("{}: {} cannot index a {} matrix of {} entries", operation, name_of(index_type), shape_text(a),
                        a.entries());
  }
  const SparsePattern& pattern = *a.state->pattern;
  const Call call(operation, a.device(), 2 * (pattern.bytes() + a.state->values.operand.bytes()));
  if (a.transposed != (format == SparseFormat::csc)) {
    const Csr flipped = transpose({a.state, false, a.conjugated});
    return export_arrays(operation, flipped, format == SparseFormat::coo ? format : SparseFormat::csr, index_type,
                         base);
  }

  const auto copy = [&](const Storage& from) {
    Storage to = new_list(index_type, from.operand.size(), a.device());
    run_step(call, to.operand.size(), steps::CopyIndices{indices_of(to.operand, base), indices_of(from)});
    return to;
  };
  return {format == SparseFormat::coo ? copy(row_indices(call, pattern)) : copy(pattern.offsets), copy(pattern.columns),
          allocate_copy(stored_values(a), a.device())};
}

Storage to_dense(const SparseOperand& a, Layout layout) {
  Storage dense =
      allocate_zeros(describe(a.type(), 2, 1, a.rows(), a.cols()), {.device = a.device(), .layout = layout});
  const Operand to = a.transposed ? transposed(dense.operand) : dense.operand;
  const SparsePattern& pattern = *a.state->pattern;
  const Call call("to_dense", a.device(), pattern.bytes() + 2 * a.state->values.operand.bytes());
  for_each_entry(
      call, pattern,
      steps::WriteToDense{
          {values_of(to), to.row_stride(), to.col_stride()}, indices_of(pattern.columns), values_of(stored_values(a))});
  return dense;
}

Csr from_dense(const Operand& a) {
  if (a.rank != 2) fail<ShapeError>("from_dense: needs a matrix, not the shape {}", shape_text(a));
  require_storable("from_dense", a.type);
  const Call call("from_dense", a.device, a.bytes());
  const std::int64_t per_row = ceil_div(a.cols(), steps::ListNonzeros::stretch);
  const std::int64_t stretches = a.rows() * per_row;
  const Storage places = new_counts(stretches, a.device);
  steps::ListNonzeros list{{values_of(a), a.row_stride(), a.col_stride()}, a.cols(), indices_of(places)};
  run_step(call, stretches, list);
  const std::int64_t entries = scan_counts(call, places);

  const DType type = index_type_for(a.rows(), a.cols(), entries);
  Storage offsets = new_list(type, a.rows() + 1, a.device);
  Storage columns = new_list(type, entries, a.device);
  Storage values = new_list(a.type, entries, a.device);
  list.columns = indices_of(columns);
  list.values = values_of(values);
  if (entries > 0) run_step(call, stretches, list);
  list.places.stride = per_row;
  run_step(call, a.rows() + 1, steps::CopyIndices{indices_of(offsets), list.places});
  return make_csr(a.rows(), a.cols(), std::move(offsets), std::move(columns), std::move(values));
}

Storage diagonal(const SparseOperand& a) {
  const std::int64_t length = std::min(a.rows(), a.cols());
  return copy_diagonal("diagonal", a, length, length, 1);
}

Storage diagonal_blocks(const SparseOperand& a, std::int64_t size) {
  const std::int64_t count = ceil_div(a.rows(), size);
  Storage blocks = copy_diagonal("diagonal_blocks", a, a.rows(), count, size);
  blocks.operand = reshaped(blocks.operand, 3, count, size, size);
  if (a.transposed) return allocate_copy(transposed(blocks.operand), a.device());
  return blocks;
}

void require_within(const Call& call, const Operand& indices, std::int64_t limit, const SparseOperand& a,
                    std::int64_t least) {
  if (indices.rank != 1 || !is_integer(indices.type))
    fail<ArgumentError>("{}: needs a vector of integers", call.operation());
  Findings outside(call);
  run_step(call, indices.size(), steps::CheckRange{indices_of(indices), limit, outside[0], least});
  if (const auto i = outside.first()) {
    fail<IndexError>("{}: index {} is {}, outside a {} matrix", call.operation(), *i, read_index(call, indices, *i),
                     shape_text(a));
  }
}

Csr gather_rows(const Csr& a, const Operand& rows) {
  const Device device = common_device("gather_rows", {a.device(), rows.device});
  const Call call("gather_rows", device, rows.bytes());
  require_within(call, rows, a.rows(), a, -1);
  const std::int64_t count = rows.size();
  Storage offsets = new_counts(count, device);
  run_step(call, count, steps::MeasureRows{indices_of(offsets), indices_of(a.offsets()), indices_of(rows)});
  const std::int64_t entries = scan_counts(call, offsets);
  Storage columns = new_list(index_type_for(count, a.cols(), entries), entries, device);
  Storage values = new_list(a.type(), entries, device);
  for_each_entry(call, indices_of(offsets), count, entries,
                 steps::CopyRows{{indices_of(offsets), indices_of(columns)},
                                 values_of(values),
                                 rows_of(*a.operand().state->pattern),
                                 values_of(a.values()),
                                 indices_of(rows)});
  return make_csr(count, a.cols(), std::move(offsets), std::move(columns), std::move(values));
}

Csr poisson(DType type, std::int64_t n, const Placement& where) {
  constexpr std::int64_t largest = 1 << 18;
  require_one_type("poisson", {type});
  if (n < 0 || n > largest) fail<ArgumentError>("poisson: the grid's side is {}, not from 0 to {}", n, largest);
  const std::int64_t rows = n * n * n;
  const std::int64_t entries = 7 * rows - 6 * n * n;
  const Placement placement{.device = where.device, .memory = where.memory};
  const DType index_type = index_type_for(rows, rows, entries);
  Storage values = allocate(describe(type, 1, 1, 1, entries), placement);
  Storage columns = allocate(describe(index_type, 1, 1, 1, entries), placement);
  Storage offsets = allocate_zeros(describe(index_type, 1, 1, 1, rows + 1), placement);

  const Call call("poisson", where.device, offsets.operand.bytes() + columns.operand.bytes() + values.operand.bytes());
  const steps::Rows a{indices_of(offsets), indices_of(columns)};
  run_step(call, rows, steps::ListPoisson{a, {}, n});
  exclusive_scan(offsets.operand);
  run_step(call, rows, steps::ListPoisson{a, values_of(values), n});
  return make_csr(rows, rows, std::move(offsets), std::move(columns), std::move(values));
}

}  // namespace gable::detail
