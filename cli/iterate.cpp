#include "methods.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "terminal.hpp"

namespace gable::cli {
namespace {

const char* explanation(StopReason reason) {
  switch (reason) {
    case StopReason::max_iterations:
      return "it reached the limit on iterations";
    case StopReason::breakdown:
      return "the method broke down on this matrix";
    case StopReason::not_finite:
      return "its numbers overflowed";
    default:
      return "it stopped gaining";
  }
}

}  // namespace

Attempt iterate(const System& system, const std::string& method, const Request& request) {
  using enum detail::IterativeMethod;
  const detail::IterativeMethod chosen = method == "cg" ? cg : method == "gmres" ? gmres : bicgstab;
  ProgressLine progress(method);
  SolveOptions options{.tolerance = request.tolerance, .max_iterations = request.max_iterations};
  if (progress.is_visible()) {
    options.callback = [&](const SolveProgress& now) {
      if (progress.is_due()) progress.draw(fmt::format("iteration {}, residual {:.2e}", now.iterations, now.residual));
    };
  }

  Attempt attempt{method, Matrix<double>::zeros(system.cols(), system.b().cols())};
  for (std::int64_t j = 0; j < system.b().cols() && attempt.shortfall.empty(); ++j) {
    const SolveReport report = system.with_matrix([&](const auto& a) {
      return detail::iterate(chosen, operand_of(a), operand_of(system.b().col(j)), operand_of(attempt.x.col(j)),
                             options);
    });
    attempt.iterations = std::max(attempt.iterations, report.iterations);
    attempt.residual = report.converged ? std::max(attempt.residual, report.residual) : report.residual;
    if (report.converged) continue;
    // A limit that the user set bounds the work, which a factorization would go far beyond.
    attempt.conclusive = request.max_iterations && report.reason == StopReason::max_iterations;
    attempt.shortfall = fmt::format(
        "{} did not converge{}: after {} iterations the residual is {:.3g}, above the tolerance of {:g}; {}", method,
        system.b().cols() > 1 ? fmt::format(" for column {}", j + 1) : "", report.iterations, report.residual,
        request.tolerance, explanation(report.reason));
  }
  return attempt;
}

}  // namespace gable::cli
