#include "solvers/method.hpp"

// MINRES (Paige and Saunders, 1975). Its own measure of the residual is in the preconditioner's norm, so it also keeps
// the residual itself, by the recurrence of Choi (2006).
namespace gable::detail::krylov {
namespace {

/// A product and three passes an iteration.
class Minres final : public GuardedMethod {
 public:
  explicit Minres(const System& system)
      : GuardedMethod(system),
        v_(system.new_vector()),
        q_(system.new_vector()),
        lanczos_{system.new_vector(), system.new_vector()},
        directions_{system.new_vector(), system.new_vector()} {}

  void start(const Cycle& cycle) override {
    cycle_ = cycle;
    const Formula r = cycle.r, z = preconditioned(cycle.r), zero = r.like(0);
    const auto [rr, rz] =
        system_.sums({{lanczos_[0].operand, zero}, {lanczos_[1].operand, r}}, cycle.measure(r), real_inner(r, z));
    const Formula beta = length_from(rz).settled();
    fused({{v_.operand, ratio(z, beta)}, {directions_[0].operand, zero}, {directions_[1].operand, zero}});
    squared_norm_ = rr;
    old_beta_ = zero;
    now_ = {.beta = beta, .cosine = r.like(-1), .sine = zero, .below = zero, .far = zero, .rest = beta};
  }

  bool survives_breakdown() const override { return false; }
  bool needs_symmetry() const override { return true; }

 private:
  /// What an iteration leaves of the Lanczos matrix's QR.
  struct Scalars {
    Formula beta;          ///< the length of the newest Lanczos vector, or 0 once the iterations have stopped
    Formula cosine, sine;  ///< of the last reflection
    Formula below, far;    ///< what it made of the next column's element above the diagonal, and above that
    Formula rest;          ///< of the right-hand side
    Formula near, pivot;   ///< the last column of R
  };

  /// 0 for a square that shows the preconditioner not to be positive definite.
  static Formula length_from(const Formula& square) { return sqrt(Formula(apply(Op::relu, square))); }

  /// M⁻¹ r, in q if it takes a pass of its own.
  Formula preconditioned(const Operand& r) const {
    return system_.precondition ? system_.preconditioned(r, q_) : system_.scaled(r);
  }

  /// On a GPU in one launch, so that no later formula holds all the earlier ones.
  Scalars worked_out(Scalars lazy) const {
    Formula* const all[] = {&lazy.beta, &lazy.cosine, &lazy.sine, &lazy.below,
                            &lazy.far,  &lazy.rest,   &lazy.near, &lazy.pivot};
    std::vector<Assignment> assignments;
    for (Formula* scalar : all) {
      if (system_.x.device.is_cpu()) {
        *scalar = scalar->settled();
      } else {
        const Formula value = *scalar;
        *scalar = allocated_scalar(real_type(system_.x.type), system_.x.device);
        assignments.push_back({stored(*scalar), value});
      }
    }
    if (!assignments.empty()) assign_together(assignments.data(), assignments.size());
    return lazy;
  }

  Formula iterate() override {
    const Formula v = v_, x = system_.x, r = cycle_.r;
    system_.multiply(v_.operand, q_.operand);
    const Formula product = Formula(q_) - ratio(now_.beta, old_beta_).settled() * lanczos_[0];
    const Formula alpha = system_.sums({{lanczos_[0].operand, product}}, real_inner(v, product))[0];
    std::swap(lanczos_[0], lanczos_[1]);
    const Operand& newest = lanczos_[1].operand;
    const Formula next = Formula(newest) - ratio(alpha, now_.beta).settled() * lanczos_[0];
    if (system_.precondition) assign(newest, next);
    const Formula z = preconditioned(newest);
    divisor_ = system_.precondition ? system_.sums({}, real_inner(Formula(newest), z))[0]
                                    : system_.sums({{newest, next}}, real_inner(next, system_.scaled(next)))[0];

    const Formula beta = length_from(divisor_), diagonal = now_.sine * now_.below - now_.cosine * alpha;
    const Formula pivot = sqrt(diagonal * diagonal + divisor_);
    const Formula sound = (squared_norm_ > cycle_.target * cycle_.target) & (now_.beta > 0) &
                          Formula(apply(Op::less_equal, r.like(0), divisor_));
    const Formula zero = r.like(0);
    const Scalars last = std::exchange(now_, worked_out({.beta = either(sound, beta, zero),
                                                         .cosine = diagonal / pivot,
                                                         .sine = beta / pivot,
                                                         .below = zero - now_.cosine * beta,
                                                         .far = now_.sine * beta,
                                                         .rest = now_.rest * beta / pivot,
                                                         .near = now_.cosine * now_.below + now_.sine * alpha,
                                                         .pivot = either(sound, pivot, zero)}));
    old_beta_ = last.beta;
    const Formula go = (now_.pivot > 0).settled(), step = (now_.cosine * last.rest).settled();
    const Formula direction = (v - last.far * directions_[0] - now_.near * directions_[1]) / now_.pivot;
    const Formula new_r = either(go, (now_.sine * now_.sine).settled() * r - (step / now_.pivot).settled() * newest, r);
    squared_norm_ = system_.sums({{directions_[0].operand, direction},
                                  {system_.x, either(go, x + (step * x.like(cycle_.scale)).settled() * direction, x)},
                                  {cycle_.r, new_r},
                                  {v_.operand, ratio(z, now_.beta)}},
                                 cycle_.measure(new_r))[0];
    std::swap(directions_[0], directions_[1]);
    return go;
  }

  Storage v_, q_;
  Storage lanczos_[2], directions_[2];  ///< the last but one, and the last
  Scalars now_;
  Formula old_beta_;
};

}  // namespace

std::unique_ptr<Method> make_minres(const System& system) { return std::make_unique<Minres>(system); }

}  // namespace gable::detail::krylov
