#include <gable/detail/factor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "common/terminal.hpp"
#include "system.hpp"

namespace gable::cli {
namespace {

using detail::Factored;
using detail::FactorKind;
using detail::Operand;
using detail::Storage;

double rcond_of(const Factored& factors) { return reduced(detail::Reducer::max, leaf(rcond(factors))); }

/// Solves, then corrects X by the remainder's solution for as long as that is needed and helps.
void solve_and_refine(const System& system, const std::function<Storage(const Operand&)>& solve_for, double tolerance,
                      Attempt& attempt) {
  constexpr int most_steps = 5;
  attempt.x = solve_for(system.b());
  attempt.residual = system.residual(attempt.x.operand);
  while (attempt.residual > tolerance && attempt.iterations < most_steps && system.rows() <= system.cols()) {
    Storage correction = solve_for(system.remainder(attempt.x.operand).operand);
    Storage refined = evaluate(apply(detail::Op::add, leaf(attempt.x.operand), leaf(std::move(correction))), 2);
    const double residual = system.residual(refined.operand);
    if (!(residual < attempt.residual)) break;
    attempt.x = std::move(refined);
    attempt.residual = residual;
    ++attempt.iterations;
  }
}

void solve_square(const System& system, FactorKind kind, const Operand& a, double tolerance, Attempt& attempt) {
  const Factored factors = factor(kind, a);
  const auto bad = static_cast<std::int64_t>(reduced(detail::Reducer::max, leaf(factors.status.operand)));
  // A zero pivot of LU shows that A is singular. One that overflowed shows only growth, which QR does not have.
  if (kind == FactorKind::lu && bad != 0)
    attempt.conclusive = norm_of(block(factors.matrix.operand, bad - 1, bad - 1, 1, 1)) == 0;
  require_pivots(factors);
  attempt.rcond = rcond_of(factors);
  solve_and_refine(system, [&](const Operand& b) { return detail::solve(factors, b); }, tolerance, attempt);
}

void solve_rectangular(const System& system, const Operand& a, double tolerance, Attempt& attempt) {
  const bool tall = a.rows() > a.cols();
  const Factored factors = factor(FactorKind::qr, tall ? a : adjoint(a));
  attempt.rcond = rcond_of(factors);
  const auto solve_for = [&](const Operand& b) {
    if (tall) return detail::solve(factors, b);
    // With Aᴴ = Q R, the shortest solution is Q R⁻ᴴ B.
    const Storage y = allocate_copy(b, {});
    trsm({1}, {adjoint(factors.matrix.operand), detail::Triangle::lower}, y.operand);
    return matmul(factors.extra.operand, y.operand);
  };
  if (*attempt.rcond > static_cast<double>(std::max(a.rows(), a.cols())) * std::numeric_limits<double>::epsilon()) {
    return solve_and_refine(system, solve_for, tolerance, attempt);
  }
  // The rank may be deficient, which is for the SVD to settle.
  attempt.x = least_squares(a, system.b());
  attempt.residual = system.residual(attempt.x.operand);
}

}  // namespace

Attempt factor(const System& system, const std::string& method, const Request& request) {
  if (method == "cholesky" && !system.may_be_definite()) {
    throw NumericalError(
        fmt::format("solve: cholesky needs a {} matrix with a positive diagonal; lu takes any square one",
                    is_complex(system.type()) ? "Hermitian" : "symmetric"));
  }
  ProgressLine progress(method);
  if (progress.is_visible() && system.rows() * system.cols() > 1000000) {
    progress.draw(fmt::format("factoring a {}x{} matrix", system.rows(), system.cols()));
  }
  const Storage dense = system.as_dense();
  const Operand& a = dense.operand;
  Attempt attempt{method};
  try {
    if (a.rows() == a.cols()) {
      const FactorKind kind = method == "cholesky" ? FactorKind::cholesky
                              : method == "lu"     ? FactorKind::lu
                                                   : FactorKind::qr;
      solve_square(system, kind, a, request.tolerance, attempt);
    } else {
      solve_rectangular(system, a, request.tolerance, attempt);
    }
  } catch (const NumericalError& bad_pivot) {
    attempt.residual = std::numeric_limits<double>::quiet_NaN();
    attempt.shortfall = bad_pivot.what();
    return attempt;
  }

  judge_residual(attempt, a.rows() == a.cols(), request);
  if (attempt.shortfall.empty()) return attempt;
  // A remainder that the rounding of A X accounts for is as small as any method can make it.
  const double rounding = 16 * std::numeric_limits<double>::epsilon() * norm_of(a) * norm_of(attempt.x.operand);
  attempt.conclusive =
      norm_of(system.remainder(attempt.x.operand).operand) <= rounding && rounding < std::numeric_limits<double>::max();
  return attempt;
}

}  // namespace gable::cli
