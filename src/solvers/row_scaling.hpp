#pragma once

#include "solvers/method.hpp"

namespace gable::detail::krylov {

/// A system with each row divided by its largest magnitude: D⁻¹A x = D⁻¹b. A few heavy rows, such as those of a penalty
/// method, can make ‖b − Ax‖/‖b‖ small while the other rows are not solved at all. Here all rows weigh alike.
class RowScaling {
 public:
  RowScaling(System& system, const Operand& b, double tolerance);

  struct Residual {
    double norm;     ///< ‖D⁻¹r‖
    double allowed;  ///< tolerance ‖D⁻¹b‖ + 8ε ‖D⁻¹ |A| |x|‖, whose last term is what rounding x may leave
    bool passes() const { return norm <= allowed; }
  };

  /// Of the true residual `r`. If it does not pass, its elements that are only rounding become 0: in a heavy row they
  /// would drown all else.
  Residual measure(const Operand& r) const;

  /// A cycle whose norm is that of the scaled rows, to bring ‖D⁻¹r‖ down to `goal`. It overwrites `r`. Unless the
  /// method needs symmetry, the system has scaled rows until `end_cycle`.
  Cycle begin_cycle(const Method& method, const Operand& r, double goal);
  void end_cycle();

 private:
  System& system_;
  Storage maxima_;  ///< D
  double tolerated_;
  Storage room_;  ///< a cycle's weights, or its preconditioner's input
  std::optional<System> unscaled_;
};

}  // namespace gable::detail::krylov
