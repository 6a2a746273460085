#include <gable/blas.hpp>
#include <gable/expression.hpp>
#include <gable/factor.hpp>
#include <gable/spectral.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "methods.hpp"
#include "terminal.hpp"

namespace gable::cli {
namespace {

/// The shortest solution of a system with more columns than rows: with Aᵀ = Q R, it is Q R⁻ᵀ B.
struct ShortestSolution {
  const Qr<double>& of_transpose;

  Matrix<double> solve(const Matrix<double>& b) const {
    Matrix<double> y = b.clone();
    trsm(1, upper(of_transpose.r()).t(), y);
    return matmul(of_transpose.q(), y);
  }
};

/// Solves, then corrects X by the remainder's solution for as long as that is needed and helps.
template <class Factors>
void solve_and_refine(const System& system, const Factors& factors, double tolerance, Attempt& attempt) {
  constexpr int most_steps = 5;
  if constexpr (requires { factors.rcond(); }) attempt.rcond = factors.rcond().value();
  attempt.x = factors.solve(system.b());
  attempt.residual = system.residual(attempt.x);
  while (attempt.residual > tolerance && attempt.iterations < most_steps && system.rows() <= system.cols()) {
    Matrix<double> refined = attempt.x + factors.solve(system.remainder(attempt.x));
    const double residual = system.residual(refined);
    if (!(residual < attempt.residual)) break;
    attempt.x = std::move(refined);
    attempt.residual = residual;
    ++attempt.iterations;
  }
}

void solve_by_lu(const System& system, MatrixView<const double> a, double tolerance, Attempt& attempt) {
  const Lu<double> factors = try_lu(a);
  if (const std::int32_t bad = factors.status().value(); bad != 0) {
    // A zero pivot shows that A is singular. One that overflowed shows only growth, which QR does not have.
    const Matrix<double> u = factors.u();
    attempt.conclusive = u(bad - 1, bad - 1).value() == 0;
    factors.check();
  }
  solve_and_refine(system, factors, tolerance, attempt);
}

void solve_rectangular(const System& system, MatrixView<const double> a, double tolerance, Attempt& attempt) {
  const bool tall = a.rows() > a.cols();
  const Qr<double> factors = try_qr(tall ? a : a.t());
  attempt.rcond = factors.rcond().value();
  if (*attempt.rcond > static_cast<double>(std::max(a.rows(), a.cols())) * std::numeric_limits<double>::epsilon()) {
    if (tall) return solve_and_refine(system, factors, tolerance, attempt);
    return solve_and_refine(system, ShortestSolution{factors}, tolerance, attempt);
  }
  // The rank may be deficient, which is for the SVD to settle.
  attempt.x = least_squares(a, system.b());
  attempt.residual = system.residual(attempt.x);
}

}  // namespace

Attempt factor(const System& system, const std::string& method, const Request& request) {
  if (method == "cholesky" && !system.may_be_definite()) {
    throw NumericalError("solve: cholesky needs a symmetric matrix with a positive diagonal; lu takes any square one");
  }
  ProgressLine progress(method);
  if (progress.is_visible() && system.rows() * system.cols() > 1000000) {
    progress.draw(fmt::format("factoring a {}x{} matrix", system.rows(), system.cols()));
  }
  Matrix<double> scratch;
  const MatrixView<const double> a = system.as_dense(scratch);
  Attempt attempt{method};
  try {
    if (method == "cholesky") {
      solve_and_refine(system, cholesky(a), request.tolerance, attempt);
    } else if (method == "lu") {
      solve_by_lu(system, a, request.tolerance, attempt);
    } else if (a.rows() == a.cols()) {
      solve_and_refine(system, qr(a), request.tolerance, attempt);
    } else {
      solve_rectangular(system, a, request.tolerance, attempt);
    }
  } catch (const NumericalError& bad_pivot) {
    attempt.residual = std::numeric_limits<double>::quiet_NaN();
    attempt.shortfall = bad_pivot.what();
    return attempt;
  }

  // Least squares has no residual to reach.
  const double allowed = a.rows() != a.cols() ? std::numeric_limits<double>::max() : request.tolerance;
  if (attempt.residual <= allowed) return attempt;
  attempt.shortfall = fmt::format("{} left a residual of {:.3g}, above the tolerance of {:g}; rcond is {:.2g}", method,
                                  attempt.residual, request.tolerance, *attempt.rcond);
  // A remainder that the rounding of A X accounts for is as small as any method can make it.
  const double rounding = 16 * std::numeric_limits<double>::epsilon() * nrm2(a).value() * nrm2(attempt.x).value();
  attempt.conclusive =
      nrm2(system.remainder(attempt.x)).value() <= rounding && rounding < std::numeric_limits<double>::max();
  return attempt;
}

}  // namespace gable::cli
