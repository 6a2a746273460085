#include <algorithm>
#include <cmath>
#include <limits>

#include "solvers/row_scaling.hpp"

namespace gable::detail::krylov {
namespace {

using State = Advance::State;

class Cycles {
 public:
  Cycles(Method& method, System& system, const Operand& b, const SolveOptions& options)
      : method_(method),
        system_(system),
        b_(b),
        options_(options),
        r_(system.new_vector()),
        tolerance_(options.tolerance.value_or(real_type(b.type) == DType::float32 ? 1e-5 : 1e-8)),
        most_(options.max_iterations.value_or(10 * system.rows())),
        may_be_cancelled_elsewhere_(system.peers != nullptr && system.peers->any(static_cast<bool>(options.callback))) {
  }

  SolveReport run() {
    const Formula b_norm = system_.norm(b_);
    Formula r_norm = true_residual();
    b_norm_ = b_norm.value();
    if (b_norm_ == 0) {
      assign(system_.x, number(b_.type, 0));
      return {.converged = true, .reason = StopReason::converged};
    }
    double norm = r_norm.value();
    std::optional<StopReason> reason;
    while (!(reason = reason_to_stop(norm / b_norm_))) {
      cycle(norm);
      norm = true_residual().value();
    }
    return {*reason == StopReason::converged, *reason, iterations_, norm / b_norm_};
  }

 private:
  /// Puts b - A x in r, and returns its norm.
  Formula true_residual() const {
    system_.multiply(system_.x, r_.operand);
    assign(r_.operand, Formula(b_) - r_);
    return system_.norm(r_.operand);
  }

  /// Once the plain residual has been within the tolerance, the scaled one is measured too. While that fails, the
  /// cycles work on it.
  void measure_scaled_rows(double residual) {
    if (!scaling_ && residual <= tolerance_ && system_.magnitudes.row_maxima) scaling_.emplace(system_, b_, tolerance_);
    const bool was_scaled = scaled_.has_value();
    scaled_.reset();
    if (!scaling_ || !std::isfinite(residual)) return;
    if (const RowScaling::Residual found = scaling_->measure(r_.operand); !found.passes()) scaled_ = found;
    if (scaled_.has_value() == was_scaled) return;
    ++changes_of_norm_;
    best_ = std::numeric_limits<double>::infinity();
    state_ = State::going;
  }

  std::optional<StopReason> reason_to_stop(double plain_residual) {
    if (plain_residual == 0) return StopReason::converged;
    measure_scaled_rows(plain_residual);
    if (plain_residual <= tolerance_ && !scaled_) return StopReason::converged;
    const double residual = scaled_ ? scaled_->norm : plain_residual;
    if (!std::isfinite(residual) || state_ == State::not_finite) return StopReason::not_finite;
    if (cancelled_) return StopReason::cancelled;
    if (iterations_ >= most_) return StopReason::max_iterations;

    // A cycle that claimed success must show it. One that ran out of room need only have gained something.
    const bool gained = residual < best_ * (state_ == State::exhausted ? 1 - 1e-6 : 0.9);
    best_ = std::min(best_, residual);
    if (state_ == State::broken && !(gained && method_.survives_breakdown())) return StopReason::breakdown;
    idle_cycles_ = gained ? 0 : idle_cycles_ + 1;
    return idle_cycles_ < 3 && changes_of_norm_ < 8 ? std::nullopt : std::optional(StopReason::stagnated);
  }

  Cycle begin_cycle(double norm) {
    // Once the estimate has proved hopeful, aim lower.
    margin_ = state_ == State::arrived ? 0.5 : margin_;
    const double gain = tolerance_ * (b_norm_ / norm);
    if (scaled_)
      return scaling_->begin_cycle(method_, r_.operand, 0.5 * std::min(scaled_->allowed, gain * scaled_->norm));
    assign(r_.operand, Formula(r_) / Formula(real_type(b_.type), norm));
    return {r_.operand, norm, margin_ * gain};
  }

  void cycle(double norm) {
    Cycle cycle = begin_cycle(norm);
    // No cycle gains more than the precision.
    const double target = cycle.target = std::max(cycle.target, epsilon(b_.type) / 16);
    method_.start(cycle);

    std::int64_t done = 0;
    double estimate = 1;
    do {
      const Advance advance = method_.advance(std::min(most_ - iterations_, interval(done, estimate, target)));
      done += advance.iterations;
      iterations_ += advance.iterations;
      estimate = advance.residual;
      state_ = advance.state;
      cancelled_ =
          options_.callback && advance.iterations > 0 && !options_.callback({iterations_, estimate * (norm / b_norm_)});
      if (may_be_cancelled_elsewhere_) cancelled_ = system_.peers->any(cancelled_);
    } while (state_ == State::going && !cancelled_ && iterations_ < most_);
    method_.finish();
    if (scaling_) scaling_->end_cycle();
  }

  /// Iterations until the next look: about half of those that the rate so far says are left.
  std::int64_t interval(std::int64_t done, double estimate, double target) const {
    if (options_.check_every) return *options_.check_every;
    if (b_.device.is_cpu()) return 1;
    if (method_.stops_by_itself()) return options_.callback ? 64 : 4096;
    // A preconditioner that takes a pass of its own makes an iteration in vain dearer than a look.
    const double least = system_.precondition ? 1 : 4;
    const double most = std::clamp<double>(static_cast<double>(done), system_.precondition ? 4 : 8, 64);
    if (estimate >= 1) return static_cast<std::int64_t>(most);
    const double left = static_cast<double>(done) * std::log(target / estimate) / std::log(estimate);
    return static_cast<std::int64_t>(std::clamp(left / 2, least, most));
  }

  Method& method_;
  System& system_;
  const Operand& b_;
  const SolveOptions& options_;
  Storage r_;
  double tolerance_;
  std::int64_t most_;
  bool may_be_cancelled_elsewhere_;

  std::optional<RowScaling> scaling_;
  std::optional<RowScaling::Residual> scaled_;  ///< if it fails its test
  int changes_of_norm_ = 0;
  double b_norm_ = 0;
  double margin_ = 1;
  double best_ = std::numeric_limits<double>::infinity();
  std::int64_t iterations_ = 0;
  int idle_cycles_ = 0;
  State state_ = State::going;
  bool cancelled_ = false;
};

}  // namespace

Advance conclude(const Cycle& cycle, std::int64_t asked, std::int64_t iterations, double squared_norm, double divisor) {
  const double threshold = Formula(real_type(cycle.r.type), cycle.target * cycle.target).value();
  State state = iterations < asked ? State::broken : State::going;
  if (!std::isfinite(squared_norm) || !std::isfinite(divisor)) state = State::not_finite;
  if (squared_norm <= threshold) state = State::arrived;
  return {iterations, std::sqrt(squared_norm), state};
}

Advance GuardedMethod::advance(std::int64_t count) {
  // Each keeps a few scalars alive, so there is a limit to how many are queued.
  std::vector<Formula> took_effect(std::min<std::int64_t>(count, 1024));
  for (Formula& went : took_effect) went = iterate();
  const auto went = [](const Formula& condition) { return condition.value() != 0; };
  const std::int64_t asked = std::ssize(took_effect);
  if (went(took_effect.back())) return conclude(cycle_, asked, asked, squared_norm_.value(), 1);
  const std::int64_t done = std::ranges::partition_point(took_effect, went) - took_effect.begin();
  return conclude(cycle_, asked, done, squared_norm_.value(), real(divisor_).value());
}

SolveReport run_cycles(Method& method, System& system, const Operand& b, const SolveOptions& options) {
  return Cycles(method, system, b, options).run();
}

}  // namespace gable::detail::krylov
