// Hermitian eigenproblems and the singular value decomposition.
#include <algorithm>
#include <cmath>

#include "ops/factor/rank.hpp"

namespace gable::detail {
namespace {

void require_converged(const char* operation, bool converged) {
  if (!converged) fail<NumericalError>("{}: the iteration did not converge", operation);
}

Storage column_major(const Operand& like, std::int64_t rows, std::int64_t cols) {
  return allocate(describe(like.type, 2, 1, rows, cols), {.device = like.device, .layout = Layout::col_major});
}

Storage values_for(const Operand& a) {
  return allocate(describe(real_type(a.type), 1, 1, 1, std::min(a.rows(), a.cols())), a.device);
}

/// For a matrix with no more columns than rows.
Spectrum vendor_svd(const Call& call, const Operand& a) {
  Spectrum result{values_for(a), column_major(a, a.rows(), a.cols()), column_major(a, a.cols(), a.cols())};
  if (!a.empty()) {
    const Storage work = scratch_copy(a, Layout::col_major);
    require_converged("svd", call.routines<Lapack>().gesvd(call, work.operand, result.values.operand.data,
                                                           result.left.operand.data, result.right.operand.data));
    if (is_complex(a.type)) conjugate(call, result.right.operand);
  }
  result.right.operand = transposed(result.right.operand);
  return result;
}

/// `share` times the largest of the singular values `s`.
Term share_of_largest(const Operand& s, double share) {
  return apply(Op::multiply, leaf(range_of(s, col_axis, 0, 1)), number(s.type, share));
}

/// Whether a singular value that the cutoff would keep may be nothing but the rounding of long sums.
bool may_hold_rounding(const Operand& a, const Operand& s) {
  const double low = default_cutoff(a.type, a.cols()) / 2, high = long_sum_rounding(a);
  if (a.cols() < 2 || high <= low) return false;
  const Term between = apply(Op::logical_and, apply(Op::less, share_of_largest(s, low), leaf(s)),
                             apply(Op::less_equal, leaf(s), share_of_largest(s, high)));
  return value_of<bool>(reduce(Reducer::any, between, all_axes));
}

/// The rows of `a` over the singular values, and zeros for those that are cut off.
Storage divided_rows(const char* operation, const Operand& a, const Operand& s, std::optional<double> cutoff) {
  require_cutoff(operation, cutoff);
  if (a.empty()) return {a};
  const Term values = leaf(transposed(s));
  const Term kept = apply(Op::less, share_of_largest(s, cutoff.value_or(default_cutoff(s.type, s.size()))), values);
  return stored_like(a, where(kept, apply(Op::divide, leaf(a), cast(values, a.type)), number(a.type, 0)));
}

}  // namespace

Spectrum eigh(const Operand& a) {
  require_square("eigh", a);
  Spectrum result{values_for(a), stored_like(a, hermitian_half(a), Layout::col_major)};
  if (a.empty()) return result;
  const Call call("eigh", a.device, 2 * a.bytes());
  // LAPACK's iterations are not defined on such input, and some never end.
  require_finite("eigh", a, leaf(result.left.operand));
  require_converged("eigh", call.routines<Lapack>().syevd(call, result.left.operand, result.values.operand.data));
  return result;
}

// With B = L Lᴴ, the values are those of L⁻¹ A L⁻ᴴ, and the vectors are L⁻ᴴ times its vectors.
Spectrum eigh(const Operand& a, const Operand& b) {
  require_square("eigh", a);
  common_device("eigh", {a.device, b.device});
  if (b.rows() != a.rows() || b.cols() != a.cols()) {
    fail<ShapeError>("eigh: A is {}, but B is {}", shape_text(a), shape_text(b));
  }
  const Factors metric = factor(FactorKind::cholesky, b);
  try {
    require_pivots(metric);
  } catch (const NumericalError& error) {
    fail<NumericalError>("eigh: in B: {}", error.what());
  }
  const TriangularOperand l{metric.matrix.operand, Triangle::lower};
  const Term lower = hermitian_half(a);
  const Term above = apply(Op::less, index_along(lower, row_axis), index_along(lower, col_axis));
  const Storage reduced = stored_like(a, where(above, items_of(adjoint(a)), lower));
  trsm({1}, l, reduced.operand);
  trsm({1}, reduced.operand, adjoint(l));
  Spectrum result = eigh(reduced.operand);
  trsm({1}, adjoint(l), result.left.operand);
  return result;
}

// A vendor's error in each column is in proportion to that column. In A V, the columns of the small singular values are
// small themselves, and no long sum has gone into them, so its SVD finds those values to a few ε of the largest.
Spectrum svd(const Operand& a) {
  const bool wide = a.rows() < a.cols();
  const Operand tall = wide ? adjoint(a) : a;
  const Call call("svd", a.device, 2 * a.bytes());
  if (!a.empty()) require_finite("svd", a, leaf(a));
  Spectrum result = vendor_svd(call, tall);
  if (may_hold_rounding(tall, result.values.operand)) {
    const PrecisionScope exact(Precision::exact);
    const Storage first_right = std::move(result.right);
    result = {};
    result = vendor_svd(call, matmul(tall, first_right.operand).operand);
    result.right = matmul(first_right.operand, result.right.operand);
  }
  if (wide) std::swap(result.left, result.right);
  return result;
}

Storage solve(const Spectrum& svd, const Operand& b, std::optional<double> cutoff) {
  Operand a = svd.left.operand;
  a.shape[col_axis] = svd.right.operand.rows();
  Storage x = solution_for("solve", a, b, a.cols());
  const Storage projected = matmul(adjoint(svd.left.operand), as_matrix(b));
  gemm({1}, svd.right.operand, divided_rows("solve", projected.operand, svd.values.operand, cutoff).operand, {0},
       as_matrix(x.operand));
  return x;
}

Storage inverse(const Spectrum& svd, std::optional<double> cutoff) {
  return matmul(adjoint(divided_rows("inverse", adjoint(svd.right.operand), svd.values.operand, cutoff).operand),
                adjoint(svd.left.operand));
}

Storage rcond(const Spectrum& svd) {
  const Operand& s = svd.values.operand;
  if (s.empty()) return one_for_each_item(s, s.type, number(s.type, 1));
  const Term largest = leaf(range_of(s, col_axis, 0, 1)), smallest = leaf(range_of(s, col_axis, s.size() - 1, 1));
  return one_for_each_item(s, s.type,
                           where(cast(largest, DType::boolean), apply(Op::divide, smallest, largest), largest));
}

}  // namespace gable::detail
