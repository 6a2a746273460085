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

using detail::IterativeMethod;

std::optional<IterativeMethod> iteration_named(const std::string& name) {
  using enum IterativeMethod;
  for (const IterativeMethod method : {cg, minres, bicgstab, gmres}) {
    if (name == name_of(method)) return method;
  }
  return {};
}

std::vector<std::pair<std::string, Preconditioner>> preconditioners() {
  return {{"none", Preconditioner::none()},
          {"jacobi", Preconditioner::jacobi()},
          {"multigrid", Preconditioner::multigrid()},
          {"ilu", Preconditioner::incomplete_lu()},
          {"ic", Preconditioner::incomplete_cholesky()}};
}

std::string name_of(detail::PreconditionerChoice::Kind kind) {
  for (const auto& [name, preconditioner] : preconditioners()) {
    if (choice_of(preconditioner).kind == kind) return name;
  }
  return "jacobi";
}

SolveOptions options_for(const Request& request, ProgressLine& progress) {
  SolveOptions options{.tolerance = request.tolerance, .max_iterations = request.max_iterations};
  for (const auto& [name, preconditioner] : preconditioners()) {
    if (name == request.preconditioner) options.preconditioner = preconditioner;
  }
  if (progress.is_visible()) {
    options.callback = [&](const SolveProgress& now) {
      if (progress.is_due()) progress.draw(fmt::format("iteration {}, residual {:.2e}", now.iterations, now.residual));
    };
  }
  return options;
}

}  // namespace

void check_solve_options(const Request& request) {
  if (!(request.tolerance > 0) || std::isinf(request.tolerance))
    throw UsageError("--tolerance takes a positive number");
  if (request.max_iterations.value_or(0) < 0) throw UsageError("--max-iterations cannot be negative");
  if (request.preconditioner != "auto" && request.method != "auto" && !is_iterative(request.method))
    throw UsageError(request.method + " takes no --preconditioner");
}

void check_right_side(std::int64_t rows, std::int64_t cols, std::int64_t b_rows, const detail::Operand& b) {
  if (b_rows == rows) return;
  throw ShapeError(fmt::format("solve: A is {}x{} and B is {}, but they need the same number of rows", rows, cols,
                               b.rank < 2 ? std::to_string(b.cols()) : shape_text(b)));
}

void check_method_fits(const Request& request, std::int64_t rows, std::int64_t cols) {
  if (rows == cols || request.method == "auto" || request.method == "qr" || request.method == "lsmr") return;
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

bool is_iterative(const std::string& method) { return iteration_named(method).has_value(); }

Attempt iterate(const std::string& method, detail::Storage x, const Request& request, const Iterate& solve) {
  const IterativeMethod chosen = iteration_named(method).value_or(IterativeMethod::gmres);
  ProgressLine progress(method);
  const SolveOptions options = options_for(request, progress);
  const SolveReport report = solve(chosen, x.operand, options);
  // A limit that the user set bounds the work, which a factorization would go far beyond.
  return {.method = method,
          .x = std::move(x),
          .iterations = report.iterations,
          .residual = report.residual,
          .shortfall = report.converged ? "" : shortfall_of(chosen, report, request.tolerance),
          .conclusive = request.max_iterations && report.reason == StopReason::max_iterations,
          .preconditioner = name_of(choice_of(options.preconditioner).kind)};
}

Attempt solve_sparse(const detail::SparseOperand& a, const detail::Operand& b, const Request& request) {
  ProgressLine progress("solve");
  detail::SparseSolveRequest wanted{.options = options_for(request, progress)};
  if (request.method != "auto")
    wanted.method = {.iteration = iteration_named(request.method), .is_lu = request.method == "lu"};
  detail::SparseSolution found = try_solve(a, b, wanted);
  const auto& [iteration, preconditioner, is_lu] = found.method;
  return {iteration ? name_of(*iteration)
          : is_lu   ? "lu"
                    : "cholesky",
          std::move(found.x),
          found.iterations,
          found.residual,
          found.shortfall,
          true,
          found.rcond,
          iteration ? name_of(preconditioner) : "",
          found.reason};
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
  if (!attempt.preconditioner.empty()) report["preconditioner"] = attempt.preconditioner;
  if (!attempt.reason.empty()) plan.reason = attempt.reason;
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
  if (!square && attempt.method == "qr" && !(attempt.rcond >= 4 * std::numeric_limits<double>::epsilon())) {
    warn("A lacks full rank to working precision, so X is the shortest of many solutions");
  }
  return attempt;
}

}  // namespace gable::cli
