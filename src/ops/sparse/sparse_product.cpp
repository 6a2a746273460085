// The fronts of sparse times sparse.
#include "families/spgemm.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

CsrArrays arrays_of(const SparsePattern& a, const Operand& values) {
  return {a.rows, a.cols, a.offsets.operand, a.columns.operand, values};
}

/// A factor in rows, with the index type of the wider of the two.
struct ProductFactor {
  ProductFactor(const Call& call, const SparseOperand& a, const SparseOperand& other) : rows(in_rows(call, a)) {
    const bool wide = other.state->pattern->index_type() == DType::int64;
    const DType type = wide ? DType::int64 : rows.pattern->index_type();
    offsets = with_index_type({rows.pattern->offsets.operand}, type);
    columns = with_index_type({rows.pattern->columns.operand}, type);
  }

  CsrArrays arrays() const {
    return {rows.pattern->rows, rows.pattern->cols, offsets.operand, columns.operand, rows.values.operand};
  }

  SparseRows rows;
  Storage offsets, columns;
};

Call start_product(const SparseOperand& a, const SparseOperand& b) {
  require_one_type("matmul", {a.type(), b.type()});
  const Device device = common_device("matmul", {a.device(), b.device()});
  if (a.cols() != b.rows()) fail<ShapeError>("matmul: {} cannot multiply {}", shape_text(a), shape_text(b));
  return {"matmul", device, (a.entries() + b.entries()) * static_cast<std::int64_t>(4 + size_of(a.type()))};
}

}  // namespace

std::optional<Csr> matmul_within(const SparseOperand& a, const SparseOperand& b, std::int64_t most_entries,
                                 int alike_rows) {
  const Call call = start_product(a, b);
  const ProductFactor left(call, a, b), right(call, b, a);
  std::optional<Csr> c;
  CsrArrays arrays;
  const auto allocate = [&](Storage counts) -> const CsrArrays* {
    const std::int64_t entries = scan_counts(call, counts);
    if (entries > most_entries) return nullptr;
    const DType type = index_type_for(a.rows(), b.cols(), entries);
    counts = with_index_type(std::move(counts), type);
    c = make_csr(a.rows(), b.cols(), std::move(counts), new_list(type, entries, call.device()),
                 new_list(a.type(), entries, call.device()));
    const SparsePattern& pattern = *c->operand().state->pattern;
    pattern.factors.set(*left.rows.pattern, *right.rows.pattern);
    return &(arrays = arrays_of(pattern, c->values()));
  };
  if (a.entries() == 0 || b.entries() == 0) {
    allocate(new_counts(a.rows(), call.device()));
  } else {
    CsrArrays first = left.arrays();
    first.alike_rows = alike_rows;
    call.routines<SpgemmRoutines>().multiply(call, first, right.arrays(), most_entries, allocate);
  }
  return c;
}

Csr matmul(const SparseOperand& a, const SparseOperand& b) {
  return *matmul_within(a, b, INT64_MAX);  // NOLINT(bugprone-unchecked-optional-access): no product has more
}

void matmul(const SparseOperand& a, const SparseOperand& b, Csr& c) {
  const Call call = start_product(a, b);
  require_one_type("matmul", {a.type(), c.type()});
  common_device("matmul", {a.device(), c.device()});
  if (c.rows() != a.rows() || c.cols() != b.cols())
    fail<ShapeError>("matmul: {} times {} does not give {}", shape_text(a), shape_text(b), shape_text(c));
  if (a.entries() == 0 || b.entries() == 0) return assign(c.change_values(), number(c.type(), 0));

  const ProductFactor left(call, a, b), right(call, b, a);
  const SparsePattern& pattern = *c.operand().state->pattern;
  const auto refill = [&](const Call& on, const Operand& values, steps::Finding misfit) {
    on.routines<SpgemmRoutines>().refill(on, left.arrays(), right.arrays(), arrays_of(pattern, values), misfit);
  };
  if (!pattern.factors.are(*left.rows.pattern, *right.rows.pattern)) {
    const Unrecorded now(call.device());
    const Call trial("matmul", call.device());
    Findings misfit(trial);
    refill(trial, allocate_scratch(c.values(), call.device()).operand, misfit[0]);
    if (const auto row = misfit.first())
      fail<ArgumentError>("matmul: row {} of the product has an entry that the pattern of the output lacks", *row);
    pattern.factors.set(*left.rows.pattern, *right.rows.pattern);
  }
  if (!overlaps(c.values(), left.rows.values.operand) && !overlaps(c.values(), right.rows.values.operand))
    return refill(call, c.change_values(), {});
  const Storage values = allocate_scratch(c.values(), call.device());
  refill(call, values.operand, {});
  assign(c.change_values(), leaf(values.operand));
}

}  // namespace gable::detail
