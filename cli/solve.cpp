#include <gable/stream.hpp>

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "files.hpp"
#include "methods.hpp"
#include "report.hpp"

namespace gable::cli {
namespace {

/// Up to here a dense factorization takes seconds, and unlike an iteration it is sure to end with an answer.
constexpr std::int64_t rows_to_factor_first = 10000;

/// The methods to try, in order, and the reason for the first.
struct Plan {
  std::vector<std::string> methods;
  std::string reason;
};

/// A dense A, its factors, and as much again for the work.
bool fits_densely(const System& system) {
  const double bytes = static_cast<double>(system.rows()) * static_cast<double>(system.cols()) * sizeof(double);
  return 4 * bytes <= static_cast<double>(default_device().total_memory());
}

Plan choose_methods(const System& system) {
  if (system.rows() > system.cols()) return {{"qr"}, "A has more rows than columns, so this is least squares"};
  if (system.rows() < system.cols())
    return {{"qr"}, "A has more columns than rows, so this is the shortest least-squares solution"};
  const bool definite = system.may_be_definite();
  std::vector<std::string> direct = {"lu", "qr"};
  if (definite) direct.insert(direct.begin(), "cholesky");
  if (!system.is_sparse())
    return {direct, definite ? "A is dense and symmetric, with a positive diagonal" : "A is dense"};

  const bool fits = fits_densely(system);
  if (!definite && fits && system.rows() <= rows_to_factor_first)
    return {direct, "A is small enough to factor, and not positive definite"};
  Plan plan = definite ? Plan{{"cg"}, "A is sparse and symmetric, with a positive diagonal"}
                       : Plan{{}, "A is sparse, large, and not positive definite"};
  if (!definite || !fits) plan.methods.insert(plan.methods.end(), {"bicgstab", "gmres"});
  if (fits) plan.methods.insert(plan.methods.end(), direct.begin(), direct.end());
  return plan;
}

Attempt follow(Plan& plan, const System& system, const Request& request) {
  Attempt attempt;
  for (const std::string& method : plan.methods) {
    if (!attempt.shortfall.empty()) plan.reason = attempt.shortfall;
    const bool iterative = method == "cg" || method == "bicgstab" || method == "gmres";
    attempt = iterative ? iterate(system, method, request) : factor(system, method, request);
    if (attempt.shortfall.empty() || attempt.conclusive) break;
  }
  return attempt;
}

}  // namespace

void solve(const Request& request) {
  if (!(request.tolerance > 0) || std::isinf(request.tolerance))
    throw UsageError("--tolerance takes a positive number");
  if (request.max_iterations.value_or(0) < 0) throw UsageError("--max-iterations cannot be negative");
  std::optional<detail::Writer> writer;
  if (!request.output.empty()) writer.emplace(open_output(request));
  const System system(request);
  if (system.rows() != system.cols() && request.method != "auto" && request.method != "qr") {
    throw ShapeError(fmt::format("solve: {} needs a square matrix, and A is {}x{}; qr takes any", request.method,
                                 system.rows(), system.cols()));
  }

  synchronize(default_device());
  const Stopwatch watch;
  Plan plan = request.method == "auto" ? choose_methods(system) : Plan{{request.method}};
  const Attempt attempt = follow(plan, system, request);
  const double seconds = watch.seconds();

  Report report = {{"device", default_device().name()}, {"method", attempt.method}};
  if (!plan.reason.empty()) report["reason"] = plan.reason;
  if (request.json) report["converged"] = attempt.shortfall.empty();
  report["iterations"] = attempt.iterations;
  report["residual"] = number(attempt.residual);
  if (attempt.rcond) report["rcond"] = number(*attempt.rcond);
  report["seconds"] = seconds;
  if (!attempt.shortfall.empty()) {
    if (request.json) print(request, report);
    throw NumericalError("solve: " + attempt.shortfall);
  }
  if (attempt.rcond && !(*attempt.rcond >= std::numeric_limits<double>::epsilon())) {
    warn(fmt::format(
        "rcond is {:.2g}: A lacks full rank to working precision, so X {}", *attempt.rcond,
        system.rows() == system.cols() ? "may have no correct digit" : "is the shortest of many solutions"));
  }
  if (writer)
    write_result(request, *writer,
                 contents_of(system.has_vector() ? operand_of(attempt.x.col(0)) : operand_of(attempt.x)));
  print(request, report);
}

}  // namespace gable::cli
