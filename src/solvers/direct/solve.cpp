// Solves a square sparse system by the method that promises to cost least, and by others if that falls short.
#include <algorithm>
#include <cmath>

#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "solvers/direct/factors.hpp"

namespace gable::detail {
namespace direct {
namespace {

using Kind = PreconditionerChoice::Kind;

Preconditioner preconditioner_of(Kind kind) {
  if (kind == Kind::multigrid) return Preconditioner::multigrid();
  return kind == Kind::incomplete_lu ? Preconditioner::incomplete_lu() : Preconditioner::jacobi();
}

class SparseSolve {
 public:
  SparseSolve(const SparseOperand& a, const Operand& b, const SparseSolveRequest& request)
      : a_(a),
        b_(b),
        request_(request),
        tuned_(backend_of(a.device()).tuning().direct),
        given_(choice_of(request.options.preconditioner).kind),
        tolerance_(request.options.tolerance.value_or(real_type(b.type) == DType::float32 ? 1e-6 : 1e-12)),
        magnitudes_(absolute(*a.state)),
        row_sums_(sum_lines(magnitudes_, Per::row)) {}

  SparseSolution run() && {
    if (request_.method && !request_.method->iteration) {
      factor(request_.method->is_lu);
      return std::move(found_);
    }
    const Formula diagonal_entries = leaf(diagonal(a_));
    const double share = reduced(Reducer::min, ratio(abs(diagonal_entries), row_sums_)).value();
    is_hermitian_ = is_hermitian(a_);
    may_be_definite_ = is_hermitian_ && value_of<bool>(reduced(Reducer::all, real(diagonal_entries) > 0));
    // Jacobi gains a digit in a few iterations where the diagonal dominates by a tenth.
    const bool is_dominant = share > 0.55, suits_multigrid = !is_dominant && (may_be_definite_ || share > 0.2);
    request_.method ? iterate_as_asked(*request_.method->iteration, suits_multigrid)
                    : choose(is_dominant, suits_multigrid);
    return std::move(found_);
  }

 private:
  bool is_settled() const { return found_.shortfall.empty() || is_final_; }

  void iterate_as_asked(IterativeMethod method, bool suits_multigrid) {
    const bool tries_multigrid = given_ == Kind::automatic && suits_multigrid && a_.rows() > 10 * tuned_.few_rows;
    if (tries_multigrid) iterate(method, Kind::multigrid, true);
    if (!tries_multigrid || !is_settled()) iterate(method, Kind::block_jacobi, false);
  }

  void choose(bool is_dominant, bool suits_multigrid) {
    using enum IterativeMethod;
    const char* const kind = may_be_definite_ ? (is_complex(a_.type()) ? "Hermitian, with a positive diagonal"
                                                                       : "symmetric, with a positive diagonal")
                                              : "not positive definite";
    const bool is_asked = given_ != Kind::automatic || request_.options.max_iterations;
    const bool iterates =
        given_ != Kind::automatic || ((is_dominant || suits_multigrid) && (is_asked || !is_cheap_to_factor()));
    found_.reason = fmt::format("A is sparse and {}, and {}", kind,
                                !iterates  ? "factoring it promises to cost least"
                                : is_asked ? "the options are those of an iteration"
                                           : "an iteration promises to cost least");
    if (iterates) {
      iterate(may_be_definite_ ? cg
              : is_dominant    ? bicgstab
                               : gmres,
              suits_multigrid ? Kind::multigrid : Kind::block_jacobi, true);
      if (is_settled()) return;
    }
    if (may_be_definite_) factor(false);
    if (!may_be_definite_ || (!is_settled() && !is_too_large_)) factor(true);
    const std::pair<IterativeMethod, Kind> last_resorts[] = {{cg, Kind::multigrid},
                                                             {minres, Kind::block_jacobi},
                                                             {bicgstab, Kind::incomplete_lu},
                                                             {gmres, Kind::incomplete_lu}};
    for (const auto& [method, preconditioner] : last_resorts) {
      if (is_settled() || !is_too_large_) return;
      if (method == cg ? may_be_definite_ : method != minres || is_hermitian_) iterate(method, preconditioner, false);
    }
  }

  double flops_for_each_entry() {
    // LU does twice the work of Cholesky, at a lower rate.
    if (!flops_)
      flops_ = flops_to_factor(*a_.state->pattern) * (may_be_definite_ ? 1 : 6) / static_cast<double>(a_.entries());
    return *flops_;
  }
  bool is_cheap_to_factor() {
    const std::int64_t sides = as_columns(b_).cols();
    return a_.rows() <= tuned_.few_rows || (a_.rows() / sides <= tuned_.most_analysed_rows &&
                                            flops_for_each_entry() <= static_cast<double>(tuned_.cheap_flops * sides));
  }

  /// Whether an iteration may go on, at its rate so far, before a factorization would have been quicker.
  bool is_promising(const SolveProgress& now) {
    constexpr double always_allowed = 150;
    const auto done = static_cast<double>(now.iterations);
    const double needed =
        now.residual < 1 ? done * std::max(1.0, std::log(tolerance_) / std::log(now.residual)) : HUGE_VAL;
    if (5 * done < always_allowed || needed <= always_allowed) return true;
    const double allowed =
        std::min(always_allowed + flops_for_each_entry() / static_cast<double>(tuned_.iteration_flops), 5000.0);
    return 5 * done < allowed || needed <= allowed;
  }

  void begin(const SparseMethod& method) {
    found_ = {allocate_zeros(b_, b_.device), method, found_.shortfall.empty() ? found_.reason : found_.shortfall};
  }

  void iterate(IterativeMethod method, Kind kind, bool is_on_trial) {
    begin({method, given_ == Kind::automatic ? kind : given_});
    SolveOptions options = request_.options;
    options.tolerance = tolerance_;
    if (given_ == Kind::automatic) options.preconditioner = preconditioner_of(kind);
    if (is_on_trial) {
      options.callback = [&, users = options.callback](const SolveProgress& now) {
        is_final_ = users && !users(now);
        return !is_final_ && is_promising(now);
      };
    }
    const SolveReport report = detail::iterate(method, *operator_of(a_), b_, found_.x.operand, options);
    found_.iterations = report.iterations;
    found_.residual = report.residual;
    if (report.converged || is_at_floor(false)) return;
    // A limit that the user set bounds the work, which a factorization would go far beyond.
    is_final_ |= options.max_iterations && report.reason == StopReason::max_iterations;
    found_.shortfall = shortfall_of(method, report, tolerance_);
  }

  void factor(bool is_lu) {
    begin({.is_lu = is_lu});
    found_.residual = NAN;
    try {
      const auto factors = is_lu ? new_lu(a_) : new_cholesky(a_);
      if (!is_lu && request_.method && !is_hermitian(a_))
        fail<NumericalError>("cholesky: the {} matrix is not symmetric or Hermitian; lu takes any", shape_text(a_));
      factors->update(a_);
      found_.rcond = factors->rcond(a_);
      if (!is_lu && is_singular(*found_.rcond, a_.type()))
        fail<NumericalError>("cholesky: the matrix is singular to working precision");
      const Operand b = as_columns(b_), x = as_columns(found_.x.operand);
      const InPlaceSolve solve = [&](const Operand& sides, bool /*adjoint*/) { factors->apply(sides, sides); };
      is_lu ? apply_operator(*factors, b, x) : void(found_.iterations = solve_and_refine(a_, magnitudes_, solve, b, x));
    } catch (const TooLarge& error) {
      if (request_.method) throw;
      is_too_large_ = true;
      return void(found_.shortfall = error.what());
    } catch (const NumericalError& error) {
      return void(found_.shortfall = error.what());
    }
    if (is_at_floor(real_type(b_.type) == DType::float32)) return;
    found_.shortfall = fmt::format("{} left a residual of {:.3g}, since the matrix is too nearly singular",
                                   is_lu ? "lu" : "cholesky", found_.residual);
  }

  /// Whether each column's residual, on rows of one size, is within the tolerance or is what rounding x may leave.
  /// Unless x `is_trusted`, that must also be well below b.
  bool is_at_floor(bool is_trusted) {
    const Operand b = as_columns(b_), x = as_columns(found_.x.operand);
    const Formula r = abs(Formula(b) - leaf(matmul(a_, x))), sums = transposed(row_sums_.operand);
    const Formula terms = leaf(matmul(magnitudes_, evaluate(abs(Formula(x)), 2).operand));
    const auto norms = [](const Formula& columns) -> Formula {
      return reduce(Reducer::norm, columns, reduced_axes(Per::col));
    };
    const auto scaled = [&](const Formula& columns) { return norms(columns / either(sums > 0, sums, sums.like(1))); };
    const Formula b_norms = norms(b), left = scaled(r), whole = scaled(abs(Formula(b)));
    found_.residual = reduced(Reducer::max, norms(r) / either(b_norms > 0, b_norms, b_norms.like(1))).value();
    Formula floor = (scaled(terms) + whole) * left.like(8 * epsilon(b.type));
    if (!is_trusted) floor = apply(Op::minimum, floor, whole * left.like(0.01));
    const Formula allowed = floor + whole * left.like(found_.residual <= tolerance_ ? tolerance_ : 0);
    return value_of<bool>(reduced(Reducer::all, apply(Op::less_equal, left, allowed)));
  }

  const SparseOperand& a_;
  const Operand& b_;
  const SparseSolveRequest& request_;
  const DirectTuning& tuned_;
  Kind given_;
  double tolerance_;
  Csr magnitudes_;
  Storage row_sums_;
  bool is_hermitian_ = false, may_be_definite_ = false;
  std::optional<double> flops_;
  bool is_too_large_ = false, is_final_ = false;
  SparseSolution found_;
};

}  // namespace
}  // namespace direct

std::string shortfall_of(IterativeMethod method, const SolveReport& report, double tolerance) {
  constexpr const char* causes[] = {"",
                                    "it reached the limit on iterations",
                                    "it stopped gaining",
                                    "the method broke down on this matrix",
                                    "its numbers overflowed",
                                    "it gained too slowly"};
  return fmt::format("{} did not converge: after {} iterations the residual is {:.3g}, above the tolerance of {:g}; {}",
                     name_of(method), report.iterations, report.residual, tolerance,
                     causes[static_cast<int>(report.reason)]);
}

SparseSolution try_solve(const SparseOperand& a, const Operand& b, const SparseSolveRequest& request) {
  if (a.rows() != a.cols())
    fail<ShapeError>("solve: needs a square matrix, not {}; least_squares takes any", shape_text(a));
  direct::check_sides("solve", operator_of(a)->shape(), b);
  const Call call("solve", a.device(), a.state->pattern->bytes() + a.state->values.operand.bytes() + 2 * b.bytes());
  call.require_waitable();
  if (b.empty()) return {allocate(b, b.device), request.method.value_or(SparseMethod{})};
  require_finite("solve", "the matrix", a.state->values.operand);
  require_finite("solve", "B", b);
  return direct::SparseSolve(in_plain_rows(call, a), scratch_copy(b).operand, request).run();
}

Storage solve(const SparseOperand& a, const Operand& b) {
  SparseSolution found = try_solve(a, b);
  if (!found.shortfall.empty()) fail<NumericalError>("solve: {}", found.shortfall);
  return std::move(found.x);
}

}  // namespace gable::detail
