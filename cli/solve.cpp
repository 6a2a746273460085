#include <gable/stream.hpp>

#include <fmt/core.h>

#include <limits>

#include "common/direct.hpp"
#include "common/files.hpp"
#include "system.hpp"

namespace gable::cli {
namespace {

Plan choose_methods(const System& system) {
  if (system.rows() != system.cols()) {
    Plan plan = rectangular_plan(system.rows(), system.cols());
    if (!system.is_sparse() || is_fitted_densely(system.sparse())) return plan;
    // A dense copy of up to 256 MiB is the last resort.
    const bool is_small = static_cast<double>(system.rows()) * static_cast<double>(system.cols()) <= 1 << 25;
    plan.methods.resize(is_small ? 1 : 0);
    plan.methods.emplace(plan.methods.begin(), "lsmr");
    return plan;
  }
  if (system.is_sparse()) return {{"auto"}};
  if (system.may_be_definite()) return {{"cholesky", "lu", "qr"}, definite_reason(false, system.type())};
  return {{"lu", "qr"}, "A is dense"};
}

Attempt fit_by_lsmr(const System& system, const Request& request) {
  if (!system.is_sparse()) throw UsageError("lsmr is for a sparse A; qr fits a dense one");
  Attempt attempt{.method = "lsmr"};
  const std::int64_t most = request.max_iterations.value_or(1000 + 10 * std::min(system.rows(), system.cols()));
  try {
    attempt.x = least_squares(system.sparse(), system.b(), {.max_iterations = most}, &attempt.iterations);
  } catch (const NumericalError& error) {
    return {
        "lsmr", {}, most, std::numeric_limits<double>::quiet_NaN(), error.what(), request.max_iterations.has_value()};
  }
  const detail::Storage r = allocate_copy(system.b(), system.b().device);
  gemm({-1}, system.sparse(), attempt.x.operand, {1}, r.operand);
  for (std::int64_t j = 0; j < r.operand.cols(); ++j)
    attempt.residual = worse_residual(attempt.residual, norm_of(column(r.operand, j)), norm_of(column(system.b(), j)));
  judge_residual(attempt, system.rows() == system.cols(), request);
  return attempt;
}

/// `method` is cholesky, lu or qr. The last takes a dense copy of a sparse A.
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
  if (method == "lsmr") return fit_by_lsmr(system, request);
  if (system.is_sparse() && method != "qr") return solve_sparse(system.sparse(), system.b(), request);
  if (!is_iterative(method)) return factor(system, method, request);
  return iterate(method, allocate_zeros(system.b(), {}), request,
                 [&](detail::IterativeMethod chosen, const detail::Operand& x, const SolveOptions& options) {
                   return detail::iterate(chosen, *operator_of(system.as_dense().operand), system.b(), x, options);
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
