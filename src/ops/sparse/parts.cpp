// Matrices and sums that are made of parts of sparse matrices.
#include <bit>

#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "portable/steps/sparse_editing.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

std::int64_t bytes_in(const SparseOperand& a) { return a.state->pattern->bytes() + a.state->values.operand.bytes(); }

}  // namespace

Csr submatrix(const SparseOperand& a, const Operand& rows, const Operand& cols) {
  const Call call("submatrix", common_device("submatrix", {a.device(), rows.device, cols.device}), 2 * bytes_in(a));
  require_within(call, rows, a.rows(), a);
  require_within(call, cols, a.cols(), a);
  return transpose(gather_rows(transpose(gather_rows(in_plain_rows(call, a), rows)), cols));
}

Csr pruned(const SparseOperand& a, double threshold) {
  if (!(threshold >= 0)) fail<ArgumentError>("pruned: the threshold is {}, but must be 0 or more", threshold);
  const Call call("pruned", a.device(), 2 * bytes_in(a));
  const Csr all = in_plain_rows(call, a);
  const DType type = pattern_of(all).index_type();
  const Storage kept_before = allocate_zeros(describe(type, 1, 1, 1, a.entries() + 1), a.device());
  const Term values = leaf(all.values());
  const Term sizes = is_complex(a.type()) ? cast(apply(Op::abs, values), DType::float64)
                                          : apply(Op::abs, cast(values, DType::float64));
  assign(slice("pruned", kept_before.operand, col_axis, 0, a.entries()),
         cast(apply(Op::logical_not, apply(Op::less_equal, sizes, constant(threshold))), type));
  const std::int64_t entries = scan_counts(call, kept_before);
  const Storage sources = new_list(type, entries, a.device());
  run_step(call, a.entries(), steps::ListFirsts{{}, indices_of(sources), indices_of(kept_before), a.entries()});
  return make_csr(a.rows(), a.cols(), permuted(kept_before.operand, all.offsets()),
                  permuted(all.columns(), sources.operand), permuted(all.values(), sources.operand));
}

Storage sum_lines(const SparseOperand& a, Per per) {
  require_one_type("sum", {a.type()});
  if (per == Per::item) fail<ArgumentError>("sum: a sparse matrix has rows and columns, and no items");
  const SparseOperand lines = per == Per::row ? a : transposed(a);
  const Storage ones = new_list(a.type(), lines.cols(), a.device());
  assign(ones.operand, number(a.type(), 1));
  return matmul(lines, ones.operand);
}

Csr sampled_matmul(const SparseOperand& s, const Operand& a, const Operand& b) {
  require_one_type("sampled_matmul", {a.type, b.type});
  const Device device = common_device("sampled_matmul", {s.device(), a.device, b.device});
  if (a.rank != 2 || b.rank != 2 || a.cols() != b.rows() || a.rows() != s.rows() || b.cols() != s.cols())
    fail<ShapeError>("sampled_matmul: {} times {} does not give {}", shape_text(a), shape_text(b), shape_text(s));
  const Call call("sampled_matmul", device, bytes_in(s) + a.bytes() + b.bytes());
  const SharedPattern pattern = lasting(in_rows(call, s).pattern);
  const auto by_rows = [](const Operand& x) {
    return is_contiguous(x) && !x.conjugated ? Storage{x} : scratch_copy(x);
  };
  const Storage left = by_rows(a), right = by_rows(transposed(b)), rows = row_indices(call, *pattern);
  Csr c(new CsrState(pattern, new_list(a.type, s.entries(), device)));
  const int lane_bits =
      device.is_cpu() ? 0 : std::min<int>(std::bit_width(static_cast<std::uint64_t>(a.cols() / 8)), 5);
  run_step(call, round_up(s.entries() << lane_bits, steps::widest_team),
           steps::SampleProducts{{},
                                 indices_of(rows),
                                 indices_of(pattern->columns),
                                 values_of(left),
                                 values_of(right),
                                 values_of(c.values()),
                                 s.entries(),
                                 a.cols(),
                                 lane_bits});
  return c;
}

Csr kron(const SparseOperand& a, const SparseOperand& b) {
  require_one_type("kron", {a.type(), b.type()});
  const Device device = common_device("kron", {a.device(), b.device()});
  const auto product = [&](std::int64_t x, std::int64_t y) {
    if (y > 0 && x > (std::int64_t{1} << 60) / y)
      fail<ArgumentError>("kron: the product of {} and {} is too large", shape_text(a), shape_text(b));
    return x * y;
  };
  const std::int64_t rows = product(a.rows(), b.rows()), cols = product(a.cols(), b.cols()),
                     entries = product(a.entries(), b.entries());
  const DType type = index_type_for(rows, cols, entries);
  Csr c = make_csr(rows, cols, allocate_zeros(describe(type, 1, 1, 1, rows + 1), device),
                   new_list(type, entries, device), new_list(a.type(), entries, device));
  if (entries == 0) return c;
  const Call call("kron", device, bytes_in(c));
  const SparseRows left = in_rows(call, a), right = in_rows(call, b);
  const steps::KroneckerFactors factors{
      {}, rows_of(*left.pattern), rows_of(*right.pattern), rows_of(pattern_of(c)), b.rows(), b.cols()};
  run_step(call, rows + 1, steps::PlaceKroneckerRows{factors});
  for_each_entry(
      call, pattern_of(c),
      steps::MultiplyKronecker{factors, values_of(left.values), values_of(right.values), values_of(c.values())});
  return c;
}

}  // namespace gable::detail
