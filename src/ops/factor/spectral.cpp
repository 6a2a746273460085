// Hermitian eigenproblems, the singular value decomposition, and least squares.
#include <algorithm>
#include <cmath>

#include "ops/factor/items.hpp"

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

/// Above what rounding leaves of a zero singular value, which grows slowly with the longer side.
double default_cutoff(DType type, std::int64_t rows, std::int64_t cols) {
  const double epsilon = real_type(type) == DType::float32 ? std::numeric_limits<float>::epsilon()
                                                           : std::numeric_limits<double>::epsilon();
  const auto shorter = static_cast<double>(std::min(rows, cols));
  return epsilon * std::max({16.0, shorter, 8 * std::log2(static_cast<double>(std::max(rows, cols)))});
}

/// V diag(1 / s), with zeros for the singular values that are cut off.
Storage scaled_right(const char* operation, const Spectrum& svd, std::optional<double> cutoff) {
  const Operand &s = svd.values.operand, &v = svd.right.operand;
  if (cutoff && !(*cutoff >= 0)) fail<ArgumentError>("{}: the cutoff is {}, not 0 or more", operation, *cutoff);
  if (s.empty()) return {v};
  if (!cutoff) cutoff = default_cutoff(s.type, svd.left.operand.rows(), v.rows());
  const Term least = apply(Op::multiply, leaf(range_of(s, col_axis, 0, 1)), number(s.type, *cutoff));
  return stored_like(
      v, where(apply(Op::less, least, leaf(s)), apply(Op::divide, leaf(v), cast(leaf(s), v.type)), number(v.type, 0)));
}

/// The binary exponent of the largest number in `a`, if that is so far from 1 that norms could leave the range; else 0.
int extreme_exponent(const Operand& a) {
  if (a.empty()) return 0;
  Term sizes = apply(Op::abs, apply(Op::real, leaf(a)));
  if (is_complex(a.type)) sizes = apply(Op::maximum, sizes, apply(Op::abs, apply(Op::imag, leaf(a))));
  const auto largest = value_of<double>(reduce(Reducer::max, sizes, all_axes));
  const int exponent = largest > 0 && std::isfinite(largest) ? std::ilogb(largest) : 0;
  return std::abs(exponent) > (real_type(a.type) == DType::float32 ? 48 : 384) ? exponent : 0;
}

/// `a` times 2 to the `exponent`, in three steps, since the type may not hold that power.
Storage scaled(const Operand& a, int exponent) {
  Term value = leaf(a);
  for (const int step : {exponent / 3, exponent / 3, exponent - exponent / 3 * 2}) {
    value = apply(Op::multiply, value, number(a.type, std::ldexp(1.0, step)));
  }
  return evaluate(value, a.rank);
}

Storage least_squares_in_range(const Operand& a, const Operand& b) {
  const bool wide = a.rows() < a.cols();
  const Factored f = factor(FactorKind::qr, wide ? adjoint(a) : a);
  const Operand& r = f.matrix.operand;
  const Storage inverse_condition = rcond(f);
  if (value_of<double>(reduce(Reducer::max, leaf(inverse_condition.operand), all_axes)) <=
      default_cutoff(a.type, a.rows(), a.cols())) {
    return solve(svd(a), b, std::nullopt);
  }
  if (!wide) return solve(f, b);

  // A = Rᴴ Qᴴ, so x = Q R⁻ᴴ b solves it and has no part in A's null space.
  Storage x = solution_for("least_squares", a, b, a.cols());
  const Storage y = scratch_copy(as_matrix(b));
  trsm({1}, {adjoint(r), Triangle::lower}, y.operand);
  gemm({1}, f.extra.operand, y.operand, {0}, as_matrix(x.operand));
  return x;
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
  const Factored metric = factor(FactorKind::cholesky, b);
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

Spectrum svd(const Operand& a) {
  const bool wide = a.rows() < a.cols();
  const Operand tall = wide ? adjoint(a) : a;
  Spectrum result{values_for(a), column_major(a, tall.rows(), tall.cols()), column_major(a, tall.cols(), tall.cols())};
  if (!a.empty()) {
    const Call call("svd", a.device, 2 * a.bytes());
    require_finite("svd", a, leaf(a));
    const Storage work = scratch_copy(tall, Layout::col_major);
    require_converged("svd", call.routines<Lapack>().gesvd(call, work.operand, result.values.operand.data,
                                                           result.left.operand.data, result.right.operand.data));
    if (is_complex(a.type)) conjugate(call, result.right.operand);
  }
  result.right.operand = transposed(result.right.operand);
  if (wide) std::swap(result.left, result.right);
  return result;
}

Storage solve(const Spectrum& svd, const Operand& b, std::optional<double> cutoff) {
  Operand a = svd.left.operand;
  a.shape[col_axis] = svd.right.operand.rows();
  Storage x = solution_for("solve", a, b, a.cols());
  const Storage projected = matmul(adjoint(svd.left.operand), as_matrix(b));
  gemm({1}, scaled_right("solve", svd, cutoff).operand, projected.operand, {0}, as_matrix(x.operand));
  return x;
}

Storage inverse(const Spectrum& svd, std::optional<double> cutoff) {
  return matmul(scaled_right("inverse", svd, cutoff).operand, adjoint(svd.left.operand));
}

Storage rcond(const Spectrum& svd) {
  const Operand& s = svd.values.operand;
  if (s.empty()) return one_for_each_item(s, s.type, number(s.type, 1));
  const Term largest = leaf(range_of(s, col_axis, 0, 1)), smallest = leaf(range_of(s, col_axis, s.size() - 1, 1));
  return one_for_each_item(s, s.type,
                           where(cast(largest, DType::boolean), apply(Op::divide, smallest, largest), largest));
}

Storage least_squares(const Operand& a, const Operand& b) {
  require_system("least_squares", a, b);
  const Call call("least_squares", a.device, a.bytes() + b.bytes());
  require_finite("least_squares", a, leaf(a));
  const int a_exponent = extreme_exponent(a), b_exponent = extreme_exponent(b);
  if (a_exponent == 0 && b_exponent == 0) return least_squares_in_range(a, b);

  const Storage x = least_squares_in_range(scaled(a, -a_exponent).operand, scaled(b, -b_exponent).operand);
  return scaled(x.operand, b_exponent - a_exponent);
}

}  // namespace gable::detail
