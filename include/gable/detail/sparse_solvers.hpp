#pragma once

#include <gable/detail/factor.hpp>
#include <gable/detail/iterative.hpp>

namespace gable {

/// When sparse `least_squares` stops.
struct LeastSquaresOptions {
  /// The ‖Aᴴr‖/(‖A‖‖r‖) or the ‖r‖/‖b‖ to reach, for the scaled A. By default 64 ε.
  std::optional<double> tolerance = {};
  /// By default, 1000 and 10 for each line of the shorter side.
  std::optional<std::int64_t> max_iterations = {};
};

/// An end of the spectrum, by sign; or the eigenvalues nearest a shift.
enum class Which : std::uint8_t { smallest, largest, nearest };

struct EigshOptions {
  /// The address of a matrix or a LinearOperator, which must outlive the call.
  struct Mass {
    Mass(std::nullptr_t = nullptr) {}
    template <class B>
    Mass(const B* b) : state(b != nullptr ? detail::any_operator(*b) : nullptr) {}
    detail::SharedOperator state;
  };

  /// By default `nearest` if there is a shift, and else `largest`.
  std::optional<Which> which = {};
  std::optional<double> shift = {};
  /// The positive definite B of A x = λ B x.
  Mass mass = {};
  /// The ‖A x − λ B x‖/(|λ| ‖B x‖) to reach where rounding allows. By default 1e-10 for double, and 1e-5 for float.
  std::optional<double> tolerance = {};
  std::int64_t max_iterations = 2000;
};

struct SvdsOptions {
  /// The ‖Aᴴu − σ v‖/σ to reach, likewise.
  std::optional<double> tolerance = {};
  std::int64_t max_iterations = 2000;
};

}  // namespace gable

// The fronts of sparse factorizations and solves, and of the eigensolvers for a few pairs.
namespace gable::detail {

/// These apply A⁻¹, and take `update`.
GABLE_API SharedOperator sparse_cholesky(const SparseOperand& a);
GABLE_API SharedOperator sparse_lu(const SparseOperand& a);
GABLE_API Storage solve(const Operator& factors, const Operand& b);
GABLE_API std::int64_t entries_of(const Operator& factors);
/// Vectors of one element.
GABLE_API Storage log_determinant(const Operator& factors);
GABLE_API Storage determinant_sign(const Operator& factors);

/// A way to solve a square system. With no `iteration` it is a factorization.
struct SparseMethod {
  std::optional<IterativeMethod> iteration = {};
  PreconditionerChoice::Kind preconditioner = PreconditionerChoice::Kind::automatic;
  bool is_lu = false;
};

struct SparseSolveRequest {
  std::optional<SparseMethod> method = {};  ///< if it is not to be chosen
  SolveOptions options = {};                ///< whose preconditioner serves wherever there is an iteration
};

/// How the last method that was tried ended.
struct SparseSolution {
  Storage x;
  SparseMethod method = {};
  std::string reason = {};     ///< for the choice
  std::string shortfall = {};  ///< empty if the system is solved
  std::int64_t iterations = 0;
  double residual = 0;
  std::optional<double> rcond = {};
};

/// `b` is a vector or a matrix.
GABLE_API SparseSolution try_solve(const SparseOperand& a, const Operand& b, const SparseSolveRequest& request = {});
GABLE_API Storage solve(const SparseOperand& a, const Operand& b);
/// Why an iteration fell short, as a sentence.
GABLE_API std::string shortfall_of(IterativeMethod method, const SolveReport& report, double tolerance);

/// Whether `least_squares` with no options factors a dense copy.
inline bool is_fitted_densely(const SparseOperand& a) {
  return static_cast<double>(a.rows()) * static_cast<double>(a.cols()) <= 1 << 20;
}
GABLE_API Storage least_squares(const SparseOperand& a, const Operand& b, const LeastSquaresOptions& options = {},
                                std::int64_t* iterations = nullptr);

GABLE_API Spectrum eigsh(const Operator& a, std::int64_t count, const EigshOptions& options);
GABLE_API Spectrum svds(const Operator& a, std::int64_t count, const SvdsOptions& options);

}  // namespace gable::detail
