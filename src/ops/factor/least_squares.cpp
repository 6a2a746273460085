// Least squares for a matrix of any shape and rank. The rank is judged with the columns scaled to one length.
#include "ops/factor/items.hpp"

namespace gable::detail {
namespace {

Term widened(const Term& a) { return cast(a, is_complex(a.shape().type) ? DType::complex128 : DType::float64); }
Term product_of(const Term& a, const Term& b) { return apply(Op::multiply, a, cast(b, a.shape().type)); }
Term quotient_of(const Term& a, const Term& b) { return apply(Op::divide, a, cast(b, a.shape().type)); }
Term one_if_zero(const Term& a) { return where(cast(a, DType::boolean), a, number(a.shape().type, 1)); }

Term owned_items(Storage a) {
  a.operand.rank = 3;
  return leaf(std::move(a));
}

Storage stored_matrix(const Term& value, DType type) {
  const Operand shape = value.shape();
  Storage matrix = allocate(describe(type, 2, 1, shape.rows(), shape.cols()), shape.device);
  assign(with_rank(matrix.operand, 3), cast(value, type));
  return matrix;
}

/// The largest real or imaginary part of each column, or of the item, in double.
Term largest_parts(const Operand& a, Per per) {
  Term sizes = apply(Op::abs, apply(Op::real, items_of(a)));
  if (is_complex(a.type)) sizes = apply(Op::maximum, sizes, apply(Op::abs, apply(Op::imag, items_of(a))));
  return widened(reduce_items(Reducer::max, sizes, per));
}

/// A matrix whose columns have length 1, or are zero. The two factors that they were divided by are kept apart, since
/// a length may be out of range.
struct UnitColumns {
  explicit UnitColumns(const Operand& a) {
    const Term largest = largest_parts(a, Per::col), bounded = quotient_of(widened(items_of(a)), one_if_zero(largest));
    peaks = stored_matrix(one_if_zero(largest), DType::float64);
    lengths = stored_matrix(reduce_items(Reducer::norm, bounded, Per::col), DType::float64);
    matrix = stored_matrix(quotient_of(bounded, one_if_zero(items_of(lengths.operand))), a.type);
  }

  /// The solution in the caller's units, from the `y` of this matrix and of right-hand sides divided by `b_peaks`.
  Term unscaled(const Operand& y, const Term& b_peaks) const {
    return product_of(quotient_of(widened(items_of(y)), one_if_zero(items_of(transposed(lengths.operand)))),
                      quotient_of(b_peaks, items_of(transposed(peaks.operand))));
  }

  Storage matrix;
  Storage peaks, lengths;  ///< each one row
};

/// Whether the rounding of long sums cannot be all that keeps R regular.
bool has_clear_rank(const Factors& qr) {
  const Operand& q = qr.extra.operand;
  return value_of<double>(reduce(Reducer::max, leaf(rcond(qr)), all_axes)) >
         std::max(long_sum_rounding(epsilon(q.type), q.rows()), default_cutoff(q.type, q.cols()));
}

/// With Aᴴ = Q R, x = Q R⁻ᴴ b solves A x = b and has no part in A's null space.
Storage solve_wide(const Factors& of_adjoint, const Operand& b) {
  const Storage y = scratch_copy(b);
  trsm({1}, {adjoint(of_adjoint.matrix.operand), Triangle::lower}, y.operand);
  return matmul(of_adjoint.extra.operand, y.operand);
}

/// `solver(b)`, and one step of refinement.
template <class Solver>
Storage solve_and_refine(const Operand& a, const Operand& b, const Solver& solver) {
  Storage x = solver(b);
  const Storage residual = scratch_copy(b);
  gemm({-1}, a, x.operand, {1}, residual.operand);
  assign(x.operand, apply(Op::add, leaf(x.operand), leaf(solver(residual.operand))));
  return x;
}

/// Equations with unit columns may hide in their rounding what a column of small `weight` seems to add to those of
/// large ones, and the shortest solution would lean on that. This turns the equations so that each in turn settles the
/// heaviest column that is left, by Gram-Schmidt with pivoting, and clears what is left of a column once that is no
/// more than `noise`. The right-hand sides are further columns, of weight 0. Rows that nothing is left for are dropped.
Storage graded_equations(Storage equations, const Term& weights, double noise) {
  const Operand& rest = equations.operand;
  Storage graded = allocate(rest, rest.device);
  const Term is_unknown = cast(weights, DType::boolean), zero = number(rest.type, 0);
  std::int64_t rank = 0;
  for (; rank < rest.rows(); ++rank) {
    const Term lengths = reduce_items(Reducer::norm, items_of(rest), Per::col);
    const Term spent =
        apply(Op::logical_and, is_unknown, apply(Op::less_equal, lengths, number(lengths.shape().type, noise)));
    const Term claims = where(spent, number(DType::float64, 0), product_of(lengths, weights));
    if (value_of<double>(reduce(Reducer::max, claims, all_axes)) == 0) break;
    const auto pivot = value_of<std::int64_t>(reduce(Reducer::argmax, claims, all_axes));
    assign(with_rank(rest, 3), where(spent, zero, items_of(rest)));

    const Term column = items_of(range_of(rest, col_axis, pivot, 1));
    const Storage direction = stored_matrix(quotient_of(column, reduce_items(Reducer::norm, column)), rest.type);
    const Operand row = range_of(graded.operand, row_axis, rank, 1);
    gemm({1}, adjoint(direction.operand), rest, {0}, row);
    gemm({-1}, direction.operand, row, {1}, rest);
  }
  graded.operand.shape[row_axis] = rank;
  return graded;
}

/// The shortest x with A x = b, for rows of one size. As x = Aᴴ (A Aᴴ)⁻¹ b, its small elements are right beside huge
/// ones, which reflections would mix. That squares the condition number, which is seldom large here.
Storage solve_graded(const Operand& a, const Operand& b) {
  const Factors gram = factor(FactorKind::cholesky, matmul(a, adjoint(a)).operand);
  if (value_of<double>(reduce(Reducer::max, leaf(rcond(gram)), all_axes)) > std::sqrt(epsilon(a.type))) {
    return solve_and_refine(a, b, [&](const Operand& c) { return matmul(adjoint(a), solve(gram, c).operand); });
  }
  const Factors qr = factor(FactorKind::qr, adjoint(a));
  return solve_and_refine(a, b, [&](const Operand& c) { return solve_wide(qr, c); });
}

/// The shortest of the best solutions, in the caller's units, where the `rank` is less than the number of columns.
Term shortest_solution(const UnitColumns& a, const Spectrum& parts, std::int64_t rank, double noise, const Operand& b,
                       const Term& b_peaks) {
  // With D the columns' lengths, the best solutions are those of S Vᴴ D x = Uᴴ b.
  const std::int64_t n = a.matrix.operand.cols();
  const Operand v = range_of(parts.right.operand, col_axis, 0, rank);
  Storage equations = allocate(describe(wide_type(b.type), 2, 1, rank, n + b.cols()), b.device);
  const auto unknowns = [&](const Operand& both) { return with_rank(range_of(both, col_axis, 0, n), 3); };
  const auto sides = [&](const Operand& both) { return with_rank(range_of(both, col_axis, n, b.cols()), 3); };
  assign(unknowns(equations.operand),
         product_of(widened(items_of(adjoint(v))),
                    items_of(transposed(range_of(parts.values.operand, col_axis, 0, rank)))));
  const Storage projected = matmul(adjoint(range_of(parts.left.operand, col_axis, 0, rank)), b);
  assign(sides(equations.operand), widened(items_of(projected.operand)));

  const Term peaks = items_of(a.peaks.operand), lengths = items_of(a.lengths.operand), zero = number(DType::float64, 0);
  const Term top = reduce_items(Reducer::max, where(cast(lengths, DType::boolean), peaks, zero));
  const Storage weights = allocate_zeros(describe(DType::float64, 2, 1, 1, n + b.cols()), b.device);
  assign(unknowns(weights.operand),
         where(cast(lengths, DType::boolean), product_of(quotient_of(peaks, top), lengths), zero));
  const Term own_weights = leaf(unknowns(weights.operand)), heaviest = reduce_items(Reducer::max, own_weights);
  const Term lightest = reduce_items(Reducer::min, where(cast(own_weights, DType::boolean), own_weights, heaviest));
  if (value_of<double>(quotient_of(heaviest, lightest)) > harmless_spread) {
    equations = graded_equations(std::move(equations), items_of(weights.operand), noise);
  }

  const Term weighted = product_of(leaf(unknowns(equations.operand)), own_weights);
  const Term row_sizes = reduce_items(Reducer::max, apply(Op::abs, weighted), Per::row);
  const Storage matrix = stored_matrix(quotient_of(weighted, row_sizes), equations.operand.type);
  const Storage given = stored_matrix(quotient_of(leaf(sides(equations.operand)), row_sizes), equations.operand.type);
  return product_of(owned_items(solve_graded(matrix.operand, given.operand)), quotient_of(b_peaks, top));
}

/// X, for the right-hand sides `b` that have been divided by `b_peaks`.
Term best_solution(const Operand& a, const Operand& b, const Term& b_peaks, std::optional<double> cutoff) {
  const bool wide = a.rows() < a.cols();
  if (cutoff || wide) {
    const Term peak = one_if_zero(largest_parts(a, Per::item));
    const Storage bounded = stored_matrix(quotient_of(widened(items_of(a)), peak), a.type);
    const auto unscaled = [&](Storage y) {
      return product_of(widened(owned_items(std::move(y))), quotient_of(b_peaks, peak));
    };
    if (cutoff) return unscaled(solve(singular_triplets(bounded.operand), b, cutoff));
    // Rows that are clearly independent in these units are so in any.
    const Factors qr = factor(FactorKind::qr, adjoint(bounded.operand));
    if (has_clear_rank(qr)) {
      return unscaled(solve_and_refine(bounded.operand, b, [&](const Operand& c) { return solve_wide(qr, c); }));
    }
  }

  const UnitColumns unit(a);
  const auto refined = [&](const auto& solver) {
    const Storage y = solve_and_refine(unit.matrix.operand, b, solver);
    return owned_items(stored_matrix(unit.unscaled(y.operand, b_peaks), a.type));
  };
  if (!wide) {
    const Factors qr = factor(FactorKind::qr, unit.matrix.operand);
    if (has_clear_rank(qr)) return refined([&](const Operand& c) { return solve(qr, c); });
  }
  const Spectrum parts = singular_triplets(unit.matrix.operand);
  const Operand& s = parts.values.operand;
  const double noise = default_cutoff(a.type, s.size()) * value_of<double>(reduce(Reducer::max, leaf(s), all_axes));
  const auto rank =
      value_of<std::int64_t>(reduce(Reducer::sum, apply(Op::less, number(s.type, noise), leaf(s)), all_axes));
  if (rank == a.cols()) return refined([&](const Operand& c) { return solve(parts, c, 0.0); });
  return rank == 0 ? number(a.type, 0) : shortest_solution(unit, parts, rank, 2 * noise, b, b_peaks);
}

}  // namespace

Storage fit_matrix(const Operand& a, const Operand& b, std::optional<double> cutoff) {
  Storage x = solution_for("least_squares", a, b, a.cols());
  const Operand columns = with_rank(as_matrix(x.operand), 3);
  const Call call("least_squares", a.device, a.bytes() + b.bytes());
  require_finite("least_squares", a, leaf(a));
  if (a.empty() || b.empty()) {
    assign(columns, number(a.type, 0));
    return x;
  }

  const Term b_peaks = one_if_zero(largest_parts(as_matrix(b), Per::col));
  const Storage bounded = stored_matrix(quotient_of(widened(items_of(as_matrix(b))), b_peaks), a.type);
  assign(columns, cast(best_solution(a, bounded.operand, b_peaks, cutoff), a.type));
  return x;
}

Factors refined_householder(const Operand& a) {
  Factors plain = factor(FactorKind::qr, a);
  if (a.empty() || a.rows() <= a.cols()) return plain;
  const Operand& r = plain.matrix.operand;
  if (!value_of<bool>(reduce(Reducer::all, is_finite(leaf(r)), all_axes))) return plain;
  Factors scaled{.kind = FactorKind::qr,
                 .matrix = UnitColumns(r).matrix,
                 .extra = {plain.extra.operand},
                 .status = {plain.status.operand}};
  if (has_clear_rank(scaled)) return plain;

  // A = U (S Vᴴ D), with D the columns' lengths, and the second factor is short.
  const UnitColumns unit(a);
  const Spectrum parts = singular_triplets(unit.matrix.operand);
  const Term turned =
      product_of(widened(items_of(adjoint(parts.right.operand))), items_of(transposed(parts.values.operand)));
  const Storage small = stored_matrix(
      product_of(product_of(turned, items_of(unit.lengths.operand)), items_of(unit.peaks.operand)), a.type);
  Factors refined = factor(FactorKind::qr, small.operand);
  refined.extra = matmul(parts.left.operand, refined.extra.operand);
  return refined;
}

}  // namespace gable::detail
