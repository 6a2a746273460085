#include <gable/stream.hpp>

#include <fmt/core.h>

#include "common/direct.hpp"
#include "common/files.hpp"
#include "system.hpp"

namespace gable::cli {
namespace {

/// Up to here a dense factorization takes seconds, and unlike an iteration it is sure to end with an answer.
constexpr std::int64_t rows_to_factor_first = 10000;

/// A dense A, its factors, and as much again for the work.
bool fits_densely(const System& system) {
  const double elements = static_cast<double>(system.rows()) * static_cast<double>(system.cols());
  return 4 * elements * static_cast<double>(size_of(system.type())) <=
         static_cast<double>(default_device().total_memory());
}

Plan choose_methods(const System& system) {
  if (system.rows() != system.cols()) return rectangular_plan(system.rows(), system.cols());
  const bool definite = system.may_be_definite();
  std::vector<std::string> direct = {"lu", "qr"};
  if (definite) direct.insert(direct.begin(), "cholesky");
  if (!system.is_sparse()) return {direct, definite ? definite_reason(false, system.type()) : "A is dense"};

  const bool fits = fits_densely(system);
  if (!definite && fits && system.rows() <= rows_to_factor_first)
    return {direct, "A is small enough to factor, and not positive definite"};
  Plan plan = definite ? Plan{{"cg"}, definite_reason(true, system.type())}
                       : Plan{{}, "A is sparse, large, and not positive definite"};
  if (!definite || !fits) plan.methods.insert(plan.methods.end(), {"bicgstab", "gmres"});
  if (fits) plan.methods.insert(plan.methods.end(), direct.begin(), direct.end());
  return plan;
}

/// `method` is cholesky, lu or qr, on a dense copy of a sparse A.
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
  return solve_directly(system.as_dense().operand, system.b(), method, request);
}

Attempt try_method(const System& system, const std::string& method, const Request& request) {
  if (!is_iterative(method)) return factor(system, method, request);
  return iterate(
      method, allocate_zeros(system.b(), {}), request,
      [&](detail::IterativeMethod chosen, std::int64_t j, const detail::Operand& x, const SolveOptions& options) {
        return system.with_matrix(
            [&](const auto& a) { return detail::iterate(chosen, a, column(system.b(), j), x, options); });
      });
}

}  // namespace

void solve(const Request& request) {
  check_solve_options(request);
  std::optional<detail::Writer> writer;
  if (!request.output.empty()) writer.emplace(open_output(request));
  const System system(request);
  check_method_fits(request, system.rows(), system.cols());

  synchronize(default_device());
  Report report = {{"device", default_device().name()}};
  const Attempt attempt = follow(
      request.method == "auto" ? choose_methods(system) : Plan{{request.method}}, request,
      system.rows() == system.cols(), [&](const std::string& method) { return try_method(system, method, request); },
      report);
  const detail::Operand& x = attempt.x.operand;
  if (writer) write_result(request, *writer, contents_of(system.has_vector() ? column(x, 0) : x));
  print(request, report);
}

}  // namespace gable::cli
