#pragma once

#include <gable/linear_operator.hpp>

#include <functional>
#include <optional>

// What the iterative solvers take and give.
namespace gable {

namespace detail {

struct PreconditionerChoice {
  enum class Kind : std::uint8_t {
    automatic,
    none,
    block_jacobi,
    multigrid,
    incomplete_lu,
    incomplete_cholesky,
    custom,
    given
  };

  Kind kind = Kind::automatic;
  std::int64_t block_size = 1;
  MultigridOptions multigrid = {};
  DType type = DType::opaque;  ///< that `apply` takes
  LinearMap apply;
  SharedOperator given;
};

}  // namespace detail

/// A cheap stand-in for A⁻¹. By default it is `jacobi` for a matrix, and `none` for a user's own operator.
class Preconditioner {
  using Kind = detail::PreconditionerChoice::Kind;

 public:
  Preconditioner() = default;
  /// One that is set up already, and which this shares.
  template <class T>
  Preconditioner(const LinearOperator<T>& m) : choice_{.kind = Kind::given, .given = state_of(m)} {}

  static Preconditioner none() { return Preconditioner({.kind = Kind::none}); }
  /// The inverse of the diagonal, in which a zero counts as 1.
  static Preconditioner jacobi() { return block_jacobi(1); }
  /// The inverses of the diagonal blocks of `size` rows, from 1 to 32. The last may be smaller. A singular block counts
  /// as the identity.
  static Preconditioner block_jacobi(std::int64_t size) {
    return Preconditioner({.kind = Kind::block_jacobi, .block_size = size});
  }
  /// As the functions of these names make them from a sparse A, for this solve alone.
  static Preconditioner multigrid(const MultigridOptions& options = {}) {
    return Preconditioner({.kind = Kind::multigrid, .multigrid = options});
  }
  static Preconditioner incomplete_lu() { return Preconditioner({.kind = Kind::incomplete_lu}); }
  static Preconditioner incomplete_cholesky() { return Preconditioner({.kind = Kind::incomplete_cholesky}); }
  /// A copy of `apply(VectorView<const T> r, VectorView<T> z)`, which writes z ≈ A⁻¹ r as a linear function of r.
  template <detail::Inexact T, detail::MapsVectors<T> F>
  static Preconditioner custom(F apply) {
    return Preconditioner(
        {.kind = Kind::custom, .type = detail::dtype_of<T>, .apply = detail::linear_map<T>(std::move(apply))});
  }

  friend const detail::PreconditionerChoice& choice_of(const Preconditioner& m) { return m.choice_; }

 private:
  explicit Preconditioner(detail::PreconditionerChoice choice) : choice_(std::move(choice)) {}
  detail::PreconditionerChoice choice_;
};

/// How far a solve has come.
struct SolveProgress {
  std::int64_t iterations;
  double residual;  ///< the method's own estimate of ‖b − Ax‖/‖b‖
};

/// Holds a function of `const SolveProgress&`. It returns nothing, or whether to go on.
class SolveCallback : public std::function<bool(const SolveProgress&)> {
 public:
  SolveCallback() = default;
  template <class F>
    requires(!std::is_same_v<F, SolveCallback> && std::is_invocable_v<F&, const SolveProgress&>)
  SolveCallback(F f)
      : function([f = std::move(f)](const SolveProgress& progress) mutable {
          if constexpr (std::is_void_v<decltype(f(progress))>) {
            f(progress);
            return true;
          } else {
            return static_cast<bool>(f(progress));
          }
        }) {}
};

/// When a solver stops, and what it uses on the way.
struct SolveOptions {
  /// The ‖b − Ax‖/‖b‖ to reach, and for a matrix also with its rows scaled to one size. By default 1e-8 for double, and
  /// 1e-5 for float.
  std::optional<double> tolerance = {};
  /// By default, 10 for each unknown.
  std::optional<std::int64_t> max_iterations = {};
  Preconditioner preconditioner = {};
  /// The iterations after which `gmres` starts again. It keeps a vector for each.
  std::int64_t restart = 30;
  /// Called each time that the host looks at the residual.
  SolveCallback callback = {};
  /// Iterations from one such look to the next. By default the solver chooses, so that looking costs little.
  std::optional<std::int64_t> check_every = {};
  /// Whether `cg` or `minres` refuses a matrix that is not symmetric within rounding.
  bool check_symmetry = true;
};

/// Why a solver stopped.
enum class StopReason : std::uint8_t {
  converged,
  max_iterations,
  stagnated,  ///< rounding, or too short a restart, keeps the true residual above the tolerance
  breakdown,  ///< the method cannot go on: for `cg`, A or the preconditioner is not definite
  not_finite,
  cancelled
};

/// The enumerator's name.
GABLE_API const char* to_string(StopReason reason);

/// How a solve ended. With several right-hand sides, it has the most iterations and the largest residual of any, and
/// the reason of the first that did not converge.
struct SolveReport {
  bool converged = false;  ///< whether the tolerance is reached
  StopReason reason = StopReason::max_iterations;
  std::int64_t iterations = 0;
  double residual = 0;  ///< the true ‖b − Ax‖/‖b‖, computed anew from x; 0 if b is 0
};

}  // namespace gable
