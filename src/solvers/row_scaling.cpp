#include "solvers/row_scaling.hpp"

#include <cmath>

namespace gable::detail::krylov {
namespace {

/// An empty row counts as one of size 1.
Storage row_maxima(const System& system) {
  const Formula maxima = cast(leaf(system.magnitudes.row_maxima()), real_type(system.x.type));
  return evaluate(either(maxima > 0, maxima, maxima.like(1)), 1);
}

}  // namespace

RowScaling::RowScaling(System& system, const Operand& b, double tolerance)
    : system_(system), maxima_(row_maxima(system)), tolerated_(tolerance * system.norm(Formula(b) / maxima_).value()) {}

RowScaling::Residual RowScaling::measure(const Operand& r) const {
  Residual residual{system_.norm(Formula(r) / maxima_).value(), tolerated_};
  if (residual.passes()) return residual;
  const Formula sizes = leaf(system_.magnitudes.times(evaluate(abs(Formula(system_.x)), 1).operand));
  const double epsilon = detail::epsilon(r.type), rounding = 8 * epsilon * system_.norm(sizes / maxima_).value();
  if (!std::isfinite(rounding)) return residual;
  residual.allowed += rounding;
  if (!residual.passes()) assign(r, either(abs(Formula(r)) - sizes * sizes.like(2 * epsilon) > 0, r, sizes.like(0)));
  return residual;
}

Cycle RowScaling::begin_cycle(const Method& method, const Operand& r, double goal) {
  const Formula residual = r, maxima = maxima_;
  const double scaled_norm = system_.norm(residual / maxima).value();
  if (method.needs_symmetry()) {
    const double norm = system_.norm(r).value();
    assign(r, residual / residual.like(norm));
    room_ = evaluate(residual.like(norm / scaled_norm) / maxima, 1);
    return {r, norm, goal / scaled_norm, &room_.operand};
  }
  assign(r, residual / maxima / residual.like(scaled_norm));
  const System& plain = unscaled_.emplace(System{.multiply = system_.multiply,
                                                 .inverse_diagonal = std::move(system_.inverse_diagonal),
                                                 .precondition = system_.precondition});
  system_.multiply = [&plain, maxima](const Operand& in, const Operand& out) {
    plain.multiply(in, out);
    assign(out, Formula(out) / maxima);
  };
  // M stands for A, so D⁻¹M stands for D⁻¹A.
  if (plain.has_diagonal()) system_.inverse_diagonal = evaluate(plain.scaled(maxima), 1);
  if (plain.precondition) {
    room_ = system_.new_vector();
    system_.precondition = [&plain, maxima, room = room_.operand](const Operand& in, const Operand& out) {
      assign(room, Formula(in) * maxima);
      plain.precondition(room, out);
    };
  }
  return {r, scaled_norm, goal / scaled_norm};
}

void RowScaling::end_cycle() {
  if (!unscaled_) return;
  system_.multiply = std::move(unscaled_->multiply);
  system_.inverse_diagonal = std::move(unscaled_->inverse_diagonal);
  system_.precondition = std::move(unscaled_->precondition);
  unscaled_.reset();
}

}  // namespace gable::detail::krylov
