#include "common/attempts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/arrays.hpp"
#include "common/files.hpp"
#include "common/terminal.hpp"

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

void check_solve_options(const Request& request) {
  if (!(request.tolerance > 0) || std::isinf(request.tolerance))
    throw UsageError("--tolerance takes a positive number");
  if (request.max_iterations.value_or(0) < 0) throw UsageError("--max-iterations cannot be negative");
}

void check_right_side(std::int64_t rows, std::int64_t cols, std::int64_t b_rows, const detail::Operand& b) {
  if (b_rows == rows) return;
  throw ShapeError(fmt::format("solve: A is {}x{} and B is {}, but they need the same number of rows", rows, cols,
                               b.rank < 2 ? std::to_string(b.cols()) : shape_text(b)));
}

void check_method_fits(const Request& request, std::int64_t rows, std::int64_t cols) {
  if (rows == cols || request.method == "auto" || request.method == "qr") return;
  throw ShapeError(
      fmt::format("solve: {} needs a square matrix, and A is {}x{}; qr takes any", request.method, rows, cols));
}

void check_default_right_side(bool is_finite) {
  if (!is_finite) throw NumericalError("solve: A times ones overflows, so it cannot be the right-hand side: give B");
}

Plan rectangular_plan(std::int64_t rows, std::int64_t cols) {
  if (rows > cols) return {{"qr"}, "A has more rows than columns, so this is least squares"};
  return {{"qr"}, "A has more columns than rows, so this is the shortest least-squares solution"};
}

std::string definite_reason(bool sparse, detail::DType type) {
  return fmt::format("A is {} and {}, with a positive diagonal", sparse ? "sparse" : "dense",
                     is_complex(type) ? "Hermitian" : "symmetric");
}

bool is_iterative(const std::string& method) { return method == "cg" || method == "bicgstab" || method == "gmres"; }

Attempt iterate(const std::string& method, detail::Storage x, const Request& request, const SolveColumn& solve_column) {
  using enum detail::IterativeMethod;
  const detail::IterativeMethod chosen = method == "cg" ? cg : method == "gmres" ? gmres : bicgstab;
  ProgressLine progress(method);
  SolveOptions options{.tolerance = request.tolerance, .max_iterations = request.max_iterations};
  if (progress.is_visible()) {
    options.callback = [&](const SolveProgress& now) {
      if (progress.is_due()) progress.draw(fmt::format("iteration {}, residual {:.2e}", now.iterations, now.residual));
    };
  }

  Attempt attempt{method, std::move(x)};
  const std::int64_t columns = attempt.x.operand.cols();
  for (std::int64_t j = 0; j < columns && attempt.shortfall.empty(); ++j) {
    const SolveReport report = solve_column(chosen, j, column(attempt.x.operand, j), options);
    attempt.iterations = std::max(attempt.iterations, report.iterations);
    attempt.residual = report.converged ? std::max(attempt.residual, report.residual) : report.residual;
    if (report.converged) continue;
    // A limit that the user set bounds the work, which a factorization would go far beyond.
    attempt.conclusive = request.max_iterations && report.reason == StopReason::max_iterations;
    attempt.shortfall = fmt::format(
        "{} did not converge{}: after {} iterations the residual is {:.3g}, above the tolerance of {:g}; {}", method,
        columns > 1 ? fmt::format(" for column {}", j + 1) : "", report.iterations, report.residual, request.tolerance,
        explanation(report.reason));
  }
  return attempt;
}

void judge_residual(Attempt& attempt, bool square, const Request& request) {
  // Least squares has no residual to reach.
  if (attempt.residual <= (square ? request.tolerance : std::numeric_limits<double>::max())) return;
  attempt.shortfall = fmt::format("{} left a residual of {:.3g}, above the tolerance of {:g}", attempt.method,
                                  attempt.residual, request.tolerance);
  if (attempt.rcond) attempt.shortfall += fmt::format("; rcond is {:.2g}", *attempt.rcond);
}

double worse_residual(double so_far, double r_norm, double b_norm) {
  const double relative = r_norm / (b_norm == 0 ? 1 : b_norm);
  return std::isnan(relative) ? relative : std::max(so_far, relative);
}

Attempt follow(Plan plan, const Request& request, bool square,
               const std::function<Attempt(const std::string&)>& try_method, Report& report) {
  const Stopwatch watch;
  Attempt attempt;
  for (const std::string& method : plan.methods) {
    if (!attempt.shortfall.empty()) plan.reason = attempt.shortfall;
    attempt = try_method(method);
    if (attempt.shortfall.empty() || attempt.conclusive) break;
  }
  report["rhs"] = request.inputs.size() > 1 ? input_name(request.inputs[1]) : "A times ones, since no B was given";
  report["method"] = attempt.method;
  if (!plan.reason.empty()) report["reason"] = plan.reason;
  if (request.json) report["converged"] = attempt.shortfall.empty();
  report["iterations"] = attempt.iterations;
  report["residual"] = number(attempt.residual);
  if (attempt.rcond) report["rcond"] = number(*attempt.rcond);
  report["seconds"] = watch.seconds();
  if (!attempt.shortfall.empty()) {
    if (request.json) print(request, report);
    throw NumericalError("solve: " + attempt.shortfall);
  }
  if (!square && !(attempt.rcond >= 4 * std::numeric_limits<double>::epsilon())) {
    warn("A lacks full rank to working precision, so X is the shortest of many solutions");
  }
  return attempt;
}

}  // namespace gable::cli
