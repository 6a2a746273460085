#pragma once

#include <gable/detail/sparse_solvers.hpp>

#include <functional>

#include "common/report.hpp"

// What `solve` does alike in one process and on many ranks.
namespace gable::cli {

/// How far one method came.
struct Attempt {
  std::string method;
  detail::Storage x = {};
  /// The most that a column took. For a factorization, the steps of refinement.
  std::int64_t iterations = 0;
  double residual = 0;
  /// Why the method fell short, as a sentence; empty if it did not.
  std::string shortfall = {};
  /// Whether no other method is to be tried after a shortfall.
  bool conclusive = false;
  std::optional<double> rcond = {};
  /// Of an iteration.
  std::string preconditioner = {};
  /// For a method that the library chose.
  std::string reason = {};
};

/// The methods to try, in order, and the reason for the first.
struct Plan {
  std::vector<std::string> methods;
  std::string reason;
};

void check_solve_options(const Request& request);
/// Throws ShapeError unless B has A's rows. `b` is its shape as its file has it.
void check_right_side(std::int64_t rows, std::int64_t cols, std::int64_t b_rows, const detail::Operand& b);
void check_method_fits(const Request& request, std::int64_t rows, std::int64_t cols);
/// Throws NumericalError unless A times ones `is_finite`.
void check_default_right_side(bool is_finite);

/// For a matrix that is not square.
Plan rectangular_plan(std::int64_t rows, std::int64_t cols);
/// Such as "A is dense and symmetric, with a positive diagonal".
std::string definite_reason(bool sparse, detail::DType type);

bool is_iterative(const std::string& method);
using Iterate = std::function<SolveReport(detail::IterativeMethod, const detail::Operand& x, const SolveOptions&)>;
/// `x` is zeros.
Attempt iterate(const std::string& method, detail::Storage x, const Request& request, const Iterate& solve);
/// By the library's own choice of methods, or by the one that is asked for.
Attempt solve_sparse(const detail::SparseOperand& a, const detail::Operand& b, const Request& request);

/// Gives a factorization's attempt a shortfall if its residual is above the tolerance.
void judge_residual(Attempt& attempt, bool square, const Request& request);
/// The larger of `so_far` and ‖r‖/‖b‖, or ‖r‖ where b is 0. A NaN stays.
double worse_residual(double so_far, double r_norm, double b_norm);

/// Tries the plan's methods until one does not fall short, and adds what happened to `report`. Throws NumericalError
/// if all do.
Attempt follow(Plan plan, const Request& request, bool square,
               const std::function<Attempt(const std::string&)>& try_method, Report& report);

}  // namespace gable::cli
