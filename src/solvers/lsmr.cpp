// Sparse least squares by LSMR (Fong and Saunders, 2011).
#include <cmath>

#include "ops/operands.hpp"
#include "runtime/fail.hpp"
#include "solvers/direct/factors.hpp"

namespace gable::detail {
namespace {

using krylov::Formula;

double norm_of(const Formula& x) { return reduced(Reducer::norm, x).value(); }

/// The shortest solutions for one matrix, whose largest line has a length of about 1.
class Lsmr {
 public:
  Lsmr(Csr a, const LeastSquaresOptions& options, std::int64_t& iterations)
      : a_(std::move(a)),
        tolerance_(options.tolerance.value_or(64 * epsilon(a_.type()))),
        most_(options.max_iterations.value_or(1000 + 10 * std::min(a_.rows(), a_.cols()))),
        iterations_(iterations) {}

  const Csr& matrix() const { return a_; }
  /// Whether the last solve left no residual.
  bool was_consistent() const { return was_consistent_; }

  Storage solve(const Formula& b) {
    const auto zeros = [&] { return allocate_zeros(describe(a_.type(), 1, 1, 1, a_.cols()), a_.device()); };
    Storage x = zeros();
    const double b_norm = norm_of(b);
    was_consistent_ = b_norm == 0;
    if (was_consistent_) return x;
    const Storage unit_b = evaluate(b / b.like(b_norm), 1), u = scratch_copy(unit_b.operand);
    const Storage v = zeros(), h = zeros(), h_bar = zeros();
    double alpha = next_vector(adjoint(a_), u, 0, v), a_norm = alpha;
    assign(h.operand, leaf(v.operand));
    double alpha_bar = alpha, zeta_bar = alpha, rho = 1, rho_bar = 1, cos_bar = 1, sin_bar = 0, r_norm = 1;
    for (std::int64_t step = 0, next_look = 0;; ++step) {
      const bool seems_done = r_norm <= tolerance_ || std::abs(zeta_bar) <= tolerance_ * a_norm * r_norm;
      if (seems_done && step >= next_look) {
        iterations_ = std::max(iterations_, step);
        if (is_solved(unit_b, x, a_norm)) return evaluate(Formula(x) * b.like(b_norm), 1);
        next_look = step + step / 32 + 1;
      }
      if (step == most_ || alpha == 0) {
        fail<NumericalError>(
            "least_squares: LSMR did not converge in {} iterations: |A^H r| / (|A| |r|) is {:.3g}, above the tolerance "
            "of {:.3g}",
            step, std::abs(zeta_bar) / (a_norm * r_norm), tolerance_);
      }
      const double beta = next_vector(a_, v, alpha, u);
      alpha = next_vector(adjoint(a_), u, beta, v);
      a_norm = std::max(a_norm, std::hypot(alpha, beta));

      const double old_product = rho * rho_bar;
      rho = std::hypot(alpha_bar, beta);
      const double theta = beta / rho * alpha, theta_bar = sin_bar * rho;
      r_norm *= beta / rho;  // that of LSQR, which is no larger
      alpha_bar *= alpha / rho;
      rho_bar = std::hypot(cos_bar * rho, theta);
      cos_bar *= rho / rho_bar;
      sin_bar = theta / rho_bar;
      const Formula direction = Formula(h) - b.like(theta_bar * rho / old_product) * h_bar;
      krylov::fused({{h_bar.operand, direction},
                     {x.operand, Formula(x) + b.like(cos_bar * zeta_bar / (rho * rho_bar)) * direction},
                     {h.operand, Formula(v) - b.like(theta / rho) * h}});
      zeta_bar *= -sin_bar;
      if (alpha == 0) next_look = 0;
    }
  }

 private:
  /// A step of Golub and Kahan's bidiagonalization. It gives the length that `to` had.
  static double next_vector(const SparseOperand& a, const Storage& from, double along, const Storage& to) {
    gemv({1}, a, from.operand, {-along}, to.operand);
    const double length = norm_of(to);
    if (length > 0) assign(to.operand, Formula(to) / Formula(to).like(length));
    return length;
  }

  /// By the true residual, for a `b` of length 1.
  bool is_solved(const Storage& b, const Storage& x, double a_norm) {
    const Storage r = evaluate(Formula(b) - leaf(matmul(a_, x.operand)), 1);
    const double r_norm = norm_of(r), rounding = 16 * epsilon(a_.type()) * (1 + a_norm * norm_of(x));
    was_consistent_ = r_norm <= 2 * tolerance_ + rounding;
    return was_consistent_ ||
           norm_of(leaf(matmul(adjoint(a_), r.operand))) <= a_norm * (2 * tolerance_ * r_norm + rounding);
  }

  Csr a_;
  double tolerance_;
  std::int64_t most_;
  std::int64_t& iterations_;
  bool was_consistent_ = false;
};

/// Scaling the lines of the shorter side speeds LSMR, and keeps their units from deciding when it stops. It changes the
/// answer only where A lacks full rank, and then the matrix serves as it is.
class SparseFit {
 public:
  SparseFit(const Csr& a, const LeastSquaresOptions& options, std::int64_t& iterations)
      : is_tall_(a.rows() >= a.cols()),
        peak_(std::max(reduced(Reducer::max, abs(Formula(a.values()))).value(),
                       real_type(a.type()) == DType::float32 ? 0x1p-126 : 0x1p-1022)),
        plain_(on_pattern(a, evaluate(Formula(a.values()) / Formula(real_type(a.type()), peak_), 1)), options,
               iterations) {
    const Csr& unit = plain_.matrix();
    const Csr squares = on_pattern(a, evaluate(squared(Formula(cast(abs(Formula(unit.values())), DType::float64))), 1));
    const Formula lengths = sqrt(Formula(leaf(sum_lines(squares, is_tall_ ? Per::col : Per::row))));
    const Formula longest = reduced(Reducer::max, lengths), divisors = either(lengths > 0, lengths, longest);
    if (!(longest.value() > 4 * reduced(Reducer::min, divisors).value())) return;
    scales_ = evaluate(cast(lengths.like(1) / divisors, a.type()), 1);
    Csr scaled = with_values(a, unit.values());
    scale_lines(scaled, is_tall_ ? col_axis : row_axis, scales_.operand);
    scaled_.emplace(std::move(scaled), options, iterations);
    if (is_tall_ && !has_full_rank(*scaled_, lengths > 0)) scaled_.reset();
  }

  Formula solve(const Operand& b) {
    const Formula peak(real_type(b.type), peak_);
    if (scaled_ && is_tall_) return Formula(leaf(scaled_->solve(b))) * scales_ / peak;
    if (scaled_) {
      Storage x = scaled_->solve(Formula(b) * scales_);
      if (scaled_->was_consistent()) return Formula(leaf(std::move(x))) / peak;
    }
    return Formula(leaf(plain_.solve(b))) / peak;
  }

 private:
  /// But for columns that are not `used`: whether a random vector comes back from its product.
  static bool has_full_rank(Lsmr& lsmr, const Formula& used) {
    const DType type = lsmr.matrix().type();
    const Formula noise = random(Op::normal, real_type(type), flat_index(used), constant(std::int64_t{1}));
    const Storage probe = evaluate(cast(either(used, noise, noise.like(0)), type), 1);
    return norm_of(Formula(probe) - leaf(lsmr.solve(leaf(matmul(lsmr.matrix(), probe.operand))))) <
           std::cbrt(epsilon(type));
  }

  bool is_tall_;
  double peak_;
  Lsmr plain_;
  std::optional<Lsmr> scaled_;
  Storage scales_;
};

}  // namespace

Storage least_squares(const SparseOperand& a, const Operand& b, const LeastSquaresOptions& options,
                      std::int64_t* iterations) {
  direct::check_sides("least_squares", operator_of(a)->shape(), b);
  if (!(options.tolerance.value_or(0) >= 0) || options.max_iterations.value_or(0) < 0)
    fail<ArgumentError>("least_squares: the tolerance and max_iterations must be 0 or more");
  const Call call("least_squares", a.device(), a.state->pattern->bytes() + a.state->values.operand.bytes() + b.bytes());
  call.require_waitable();
  require_finite("least_squares", "the matrix", a.state->values.operand);
  require_finite("least_squares", "B", b);
  if (is_fitted_densely(a) && !options.tolerance && !options.max_iterations)
    return least_squares(to_dense(a).operand, b);

  Storage x = allocate_zeros(
      b.rank == 1 ? describe(b.type, 1, 1, 1, a.cols()) : describe(b.type, 2, 1, a.cols(), b.cols()), b.device);
  if (a.entries() == 0) return x;
  std::int64_t most = 0;
  const Csr rows = in_plain_rows(call, a);
  SparseFit fit(rows, options, most);
  for (std::int64_t j = 0; j < as_columns(b).cols(); ++j) {
    const auto column = [&](const Operand& all) { return select("least_squares", as_columns(all), col_axis, j); };
    assign(column(x.operand), fit.solve(column(b)));
  }
  if (iterations != nullptr) *iterations = most;
  return x;
}

}  // namespace gable::detail
