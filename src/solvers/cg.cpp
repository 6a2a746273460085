#include "families/resident_cg.hpp"
#include "families/sparse.hpp"
#include "solvers/method.hpp"

// Preconditioned conjugate gradients. They stop if pᴴAp or rᴴM⁻¹r changes sign, which shows that A or M is not
// definite.
namespace gable::detail::krylov {
namespace {

/// A product and two or three passes an iteration.
class Cg final : public GuardedMethod {
 public:
  explicit Cg(const System& system) : GuardedMethod(system), p_(system.new_vector()), q_(system.new_vector()) {}

  void start(const Cycle& cycle) override {
    cycle_ = cycle;
    const Formula r = cycle.r;
    const Formula z = preconditioned_r();
    const auto [rr, rz] = system_.sums({{p_.operand, z}}, cycle.measure(r), real_inner(r, z));
    squared_norm_ = rr;
    rz_ = first_rz_ = rz;
    first_curvature_.reset();
  }

  void finish() override {
    if (const auto last = std::exchange(unfinished_, {})) assign(system_.x, moved_x(*last));
  }

  bool survives_breakdown() const override { return false; }
  bool needs_symmetry() const override { return true; }

 private:
  struct Step {
    Formula go, alpha;
  };

  /// M⁻¹ r, in q if it takes a pass of its own.
  Formula preconditioned_r() const {
    return system_.precondition ? system_.preconditioned(cycle_.r, q_) : system_.scaled(cycle_.r);
  }

  /// Sets q = A p, and returns pᴴq.
  Formula multiply_and_measure() const {
    Storage parts;
    if (const CsrState* a = system_.sparse; a != nullptr && a->pattern->entries() > 0) {
      const Call call("cg", system_.x.device, a->pattern->bytes() + a->values.operand.bytes() + 2 * p_.operand.bytes());
      call.routines<SparseRoutines>().multiply(
          call, {*a->pattern, a->values.operand, transposed(p_.operand), transposed(q_.operand), {1}, {0}, &parts});
    } else {
      system_.multiply(p_.operand, q_.operand);
    }
    return system_.sums({}, parts.operand.empty() ? real_inner(Formula(p_), q_) : real(Formula(parts)))[0];
  }

  Formula iterate() override {
    const Formula r = cycle_.r, q = q_;
    if (const auto last = std::exchange(unfinished_, {})) end_iteration(*last, {});
    divisor_ = multiply_and_measure();
    if (!first_curvature_) first_curvature_ = divisor_;
    const Formula go = ((squared_norm_ > cycle_.target * cycle_.target) & (divisor_ * sign(*first_curvature_) > 0) &
                        (rz_ * sign(first_rz_) > 0))
                           .settled();
    const Formula alpha = (rz_ / divisor_).settled();

    const Formula new_r = either(go, r - alpha * q, r);
    Formula new_rz;
    if (system_.has_diagonal() || cycle_.weights != nullptr) {
      const auto sums =
          system_.sums({{cycle_.r, new_r}}, cycle_.measure(new_r), real_inner(new_r, system_.scaled(new_r)));
      squared_norm_ = sums[0];
      new_rz = sums[1];
    } else {
      new_rz = squared_norm_ = system_.sums({{cycle_.r, new_r}}, squared(new_r))[0];
    }
    // The last iteration needs no new direction, and so no preconditioner.
    if (system_.precondition) {
      unfinished_ = {go, alpha};
    } else {
      end_iteration({go, alpha}, new_rz);
    }
    return go;
  }

  Formula moved_x(const Step& step) const {
    const Formula x = system_.x;
    return either(step.go, x + (step.alpha * x.like(cycle_.scale)).settled() * p_, x);
  }

  /// Moves x, and finds the next direction. `new_rz` is known if the preconditioner takes no pass of its own.
  void end_iteration(const Step& step, Formula new_rz) {
    const Formula z = preconditioned_r(), p = p_;
    if (system_.precondition) new_rz = system_.sums({}, real_inner(Formula(cycle_.r), z))[0];
    fused({{system_.x, moved_x(step)}, {p_.operand, either(step.go, z + (new_rz / rz_).settled() * p, p)}});
    rz_ = new_rz;
  }

  Storage p_, q_;
  Formula rz_, first_rz_;
  std::optional<Formula> first_curvature_;
  std::optional<Step> unfinished_;
};

/// All the iterations between two looks in one launch.
class ResidentCg final : public Method {
 public:
  explicit ResidentCg(const System& system) : system_(system), p_(system.new_vector()) {}

  void start(const Cycle& cycle) override {
    cycle_ = cycle;
    state_ = {};
  }

  Advance advance(std::int64_t count) override {
    const Call call("cg", system_.x.device);
    const CgJob job{*system_.sparse,
                    system_.inverse_diagonal.operand.data,
                    cycle_.weights != nullptr ? cycle_.weights->data : nullptr,
                    system_.x,
                    cycle_.r.data,
                    p_.operand.data,
                    cycle_.scale,
                    cycle_.target * cycle_.target,
                    count};
    state_ = call.routines<ResidentCgRoutines>().run(call, job, state_);
    return conclude(cycle_, count, state_.iterations, state_.squared_norm, state_.curvature);
  }

  bool stops_by_itself() const override { return true; }
  bool survives_breakdown() const override { return false; }
  bool needs_symmetry() const override { return true; }

 private:
  const System& system_;
  Storage p_;
  Cycle cycle_{};
  CgState state_{};
};

}  // namespace

std::unique_ptr<Method> make_cg(const System& system) {
  if (system.sparse != nullptr && system.sparse->pattern->entries() > 0 && !system.precondition &&
      is_real(system.x.type)) {
    const Call call("cg", system.x.device);
    const auto* resident = call.find_routines<ResidentCgRoutines>();
    if (resident != nullptr && resident->fits(call, *system.sparse)) return std::make_unique<ResidentCg>(system);
  }
  return std::make_unique<Cg>(system);
}

}  // namespace gable::detail::krylov
