#include <cmath>

#include "solvers/method.hpp"

namespace gable::detail::krylov {
namespace {

/// Van der Vorst's method, preconditioned on the right: two products and five passes an iteration.
class Bicgstab final : public GuardedMethod {
 public:
  explicit Bicgstab(const System& system)
      : GuardedMethod(system),
        shadow_(system.new_vector()),
        p_(system.new_vector()),
        v_(system.new_vector()),
        t_(system.new_vector()) {
    if (system.is_preconditioned()) y_ = system.new_vector(), z_ = system.new_vector();
  }

  void start(const Cycle& cycle) override {
    cycle_ = cycle;
    const Formula r = cycle.r;
    // A shadow that differs from r keeps the first steps from breaking down where rᴴAr is 0, or r is sparse.
    const Term row = apply(Op::add, flat_index(r), constant(system_.first_row()));
    const Formula noise = random(Op::uniform, real_type(cycle.r.type), row, constant(++cycles_));
    const Formula shadow = r + (noise - r.like(0.5)) * r.like(0.5 / std::sqrt(static_cast<double>(system_.rows())));
    const auto [rr, rho] = system_.sums({{shadow_.operand, shadow}, {p_.operand, r}}, squared(r), inner(shadow, r));
    squared_norm_ = rr;
    rho_ = rho;
  }

 private:
  /// Writes `value` to `to`, and returns M⁻¹ of it.
  Operand update_and_precondition(const Operand& to, const Formula& value, const Storage& room) const {
    if (!system_.has_diagonal()) return assign(to, value), system_.preconditioned(to, room);
    fused({{to, value}, {room.operand, system_.scaled(value)}});
    return room.operand;
  }

  Formula iterate() override {
    const Formula x = system_.x, r = cycle_.r, p = p_, v = v_, t = t_, shadow = shadow_;
    const Operand y = update_and_precondition(p_.operand, next_p_ ? *next_p_ : p, y_);
    system_.multiply(y, v_.operand);
    divisor_ = system_.sums({}, inner(shadow, v))[0];
    const Formula go =
        ((squared_norm_ > cycle_.target * cycle_.target) & (abs(divisor_) > 0) & (abs(rho_) > 0)).settled();
    const Formula alpha = (rho_ / divisor_).settled();

    // r holds s from here.
    const Operand z = update_and_precondition(cycle_.r, either(go, r - alpha * v, r), z_);
    system_.multiply(z, t_.operand);
    // alpha cancels in omega. It undoes the scale of A, whose square might not fit the type.
    const Formula step = alpha * t;
    const auto [ts, tt] = system_.sums({}, inner(step, r), inner(step, t));
    const Formula omega = ratio(ts, tt).settled();

    const Formula new_r = either(go, r - omega * t, r);
    const Formula new_x = either(go, x + x.like(cycle_.scale) * (alpha * y + omega * z), x);
    const auto [rr, rho] = system_.sums({{cycle_.r, new_r}, {system_.x, new_x}}, squared(new_r), inner(shadow, new_r));
    next_p_ = either(go, r + ratio(rho / divisor_, omega).settled() * (p - omega * v), p);
    squared_norm_ = rr;
    rho_ = rho;
    return go;
  }

  void finish() override { next_p_.reset(); }

  Storage shadow_, p_, v_, t_, y_, z_;
  Formula rho_;
  std::optional<Formula> next_p_;
  std::int64_t cycles_ = 0;
};

}  // namespace

std::unique_ptr<Method> make_bicgstab(const System& system) { return std::make_unique<Bicgstab>(system); }

}  // namespace gable::detail::krylov
