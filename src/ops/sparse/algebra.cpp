#include <gable/detail/blas.hpp>

#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "portable/steps/sparse_algebra.hpp"
#include "runtime/fail.hpp"

// Sums, scalings and symmetry of sparse matrices.
namespace gable::detail {
namespace {

bool equals_mirror_image(const char* operation, const SparseOperand& a, bool hermitian) {
  require_one_type(operation, {a.type()});
  if (a.rows() != a.cols()) return false;
  const SparsePattern& pattern = *a.state->pattern;
  const Call call(operation, a.device(), pattern.bytes() + a.state->values.operand.bytes());
  Findings differs(call);
  for_each_entry(call, pattern,
                 steps::CheckSymmetry{rows_of(pattern), values_of(a.state->values), hermitian,
                                      symmetry_tolerance(a.type()), differs[0]});
  return !differs.first();
}

}  // namespace

Csr add(const Multiplier& alpha, const SparseOperand& a, const Multiplier& beta, const SparseOperand& b) {
  require_one_type("add", {a.type(), b.type()});
  const Device device = common_device("add", {a.device(), b.device()});
  if (a.rows() != b.rows() || a.cols() != b.cols()) {
    fail<ShapeError>("add: the shapes {} and {} differ", shape_text(a), shape_text(b));
  }
  const ReadyMultiplier ready_alpha = ready("add", alpha, device);
  const ReadyMultiplier ready_beta = ready("add", beta, device);
  const Call call("add", device, 2 * (a.entries() + b.entries()) * static_cast<std::int64_t>(4 + size_of(a.type())));
  const SparseRows first = in_rows(call, a);
  const SparseRows second = in_rows(call, b);
  const steps::Rows first_rows = rows_of(*first.pattern);
  const steps::Rows second_rows = rows_of(*second.pattern);

  const Storage new_before = new_counts(b.entries(), device);
  for_each_entry(call, *second.pattern, steps::MarkNewEntries{indices_of(new_before), first_rows, second_rows});
  const std::int64_t entries = a.entries() + scan_counts(call, new_before);

  const DType type = index_type_for(a.rows(), a.cols(), entries);
  Storage offsets = new_list(type, a.rows() + 1, device);
  Storage columns = new_list(type, entries, device);
  Storage values = new_list(a.type(), entries, device);
  const steps::Summands summands{first_rows,
                                 second_rows,
                                 {indices_of(offsets), indices_of(columns)},
                                 values_of(first.values),
                                 values_of(second.values),
                                 values_of(values),
                                 ready_alpha,
                                 ready_beta,
                                 indices_of(new_before)};
  run_step(call, a.rows() + 1, steps::PlaceSumRows{summands});
  for_each_entry(call, *first.pattern, steps::AddOldEntries{summands});
  for_each_entry(call, *second.pattern, steps::AddNewEntries{summands});
  return make_csr(a.rows(), a.cols(), std::move(offsets), std::move(columns), std::move(values));
}

void axpy(const Multiplier& alpha, const SparseOperand& x, const Operand& y) {
  require_one_type("axpy", {x.type(), y.type});
  const Device device = common_device("axpy", {x.device(), y.device});
  if (y.rank != 2 || x.rows() != y.rows() || x.cols() != y.cols()) {
    fail<ShapeError>("axpy: the shapes {} and {} differ", shape_text(x), shape_text(y));
  }
  require_distinct_elements("axpy", y);
  const ReadyMultiplier factor = ready("axpy", alpha, device);
  if (factor.is(0)) return;
  const SparsePattern& pattern = *x.state->pattern;
  const Call call("axpy", device, pattern.bytes() + 3 * x.state->values.operand.bytes());
  const Storage values = apart_from(stored_values(x), y);
  const Operand to = x.transposed ? transposed(y) : y;
  for_each_entry(
      call, pattern,
      steps::AddToDense{
          {values_of(to), to.row_stride(), to.col_stride()}, factor, indices_of(pattern.columns), values_of(values)});
}

void scal(const Multiplier& alpha, Csr& x) {
  require_one_type("scal", {x.type()});
  scal(alpha, x.change_values());
}

void scale_lines(Csr& a, Axis axis, const Operand& factors) {
  const bool by_row = axis == row_axis;
  const char* operation = by_row ? "scale_rows" : "scale_cols";
  require_one_type(operation, {a.type(), factors.type});
  const Device device = common_device(operation, {a.device(), factors.device});
  if (factors.rank != 1 || factors.size() != (by_row ? a.rows() : a.cols())) {
    fail<ShapeError>("{}: {} factors do not fit a {} matrix", operation, shape_text(factors), shape_text(a));
  }
  const Call call(operation, device, factors.bytes() + 2 * a.values().bytes());
  const Storage list = is_contiguous(factors) ? apart_from(factors, a.values()) : scratch_copy(factors);
  for_each_entry(call, *a.operand().state->pattern,
                 steps::ScaleLines{values_of(a.change_values()), values_of(list), indices_of(a.columns()), by_row});
}

bool is_symmetric(const SparseOperand& a) { return equals_mirror_image("is_symmetric", a, false); }
bool is_hermitian(const SparseOperand& a) { return equals_mirror_image("is_hermitian", a, true); }

}  // namespace gable::detail
