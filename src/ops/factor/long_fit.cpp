// Least squares for one matrix that is very tall or very wide, by Cholesky QR with no Q.
#include "ops/factor/cholesky_qr.hpp"

namespace gable::detail {
namespace {

/// R X = Qᴴ B has the same solutions as A X = B, and R has A's singular values and the lengths of its columns. This
/// overwrites `projected`.
Term reduced_solution(const Call& call, const Operand& r, const Operand& projected, DType type, bool regular,
                      std::optional<double> cutoff) {
  if (regular) {
    solve_triangle(call, {r, Triangle::upper}, projected, true);
    return cast(leaf(projected), type);
  }
  // The length of a column of B may be past the range of floats.
  const Term largest = reduce_items(Reducer::max, apply(Op::abs, leaf(projected)), Per::col);
  const Term peaks = cast(where(cast(largest, DType::boolean), largest, number(DType::float64, 1)), r.type);
  assign(projected, apply(Op::divide, leaf(projected), peaks));
  Storage y = fit_matrix(stored_as(r, type).operand, stored_as(projected, type).operand, cutoff);
  return cast(apply(Op::multiply, cast(leaf(std::move(y)), r.type), peaks), type);
}

bool try_tall_fit(const Call& call, const Operand& a, const Operand& b, std::optional<double> cutoff,
                  const Operand& x) {
  const auto qr = CholeskyQr::of(call, a, CholeskyQr::Wanted::r, b);
  if (!qr) return false;
  const bool regular = !cutoff && qr->has_clear_rank(true);
  assign(x, reduced_solution(call, qr->r(), qr->projected(), a.type, regular, cutoff));
  // The long sums of doubles have no digits to spare, and the condition number multiplies their rounding.
  if (a.type == qr->r().type && !qr->took_one_pass()) {
    const Storage residual = qr->projected_residual(x);
    const Term change = reduced_solution(call, qr->r(), residual.operand, a.type, regular, cutoff);
    assign(x, where(is_finite(change), apply(Op::add, leaf(x), change), leaf(x)));
  }
  return true;
}

/// With Aᴴ = Q R, x = Q R⁻ᴴ b has no part in A's null space.
bool try_wide_fit(const Call& call, const Operand& a, const Operand& b, const Operand& x) {
  const auto qr = CholeskyQr::of(call, adjoint(a), CholeskyQr::Wanted::products);
  if (!qr || !qr->has_clear_rank(false)) return false;
  const Storage y = stored_as(b, qr->r().type);
  solve_triangle(call, {adjoint(qr->r()), Triangle::lower}, y.operand, true);
  return qr->try_multiply(y.operand, x);
}

}  // namespace

bool try_long_fit(const Call& call, const Operand& a, const Operand& b, std::optional<double> cutoff,
                  const Operand& x) {
  if (b.empty()) return false;
  if (CholeskyQr::suits(call, a)) return try_tall_fit(call, a, b, cutoff, x);
  return !cutoff && CholeskyQr::suits(call, adjoint(a)) && try_wide_fit(call, a, b, x);
}

}  // namespace gable::detail
