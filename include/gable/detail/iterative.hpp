#pragma once

#include <gable/solve_options.hpp>

namespace gable::detail {

enum class IterativeMethod : std::uint8_t { cg, bicgstab, gmres, minres };

GABLE_API const char* name_of(IterativeMethod method);

/// The front of the iterative solvers. `b` and `x` are vectors, or matrices with one in each column.
GABLE_API SolveReport iterate(IterativeMethod method, const Operator& a, const Operand& b, const Operand& x,
                              const SolveOptions& options);

/// The operator of a map that takes vectors as long as those of `b`.
inline SharedOperator operator_beside(LinearMap map, const Operand& b) {
  const std::int64_t n = b.rank == 1 ? b.size() : b.rows();
  Operand shape = describe(b.type, 2, 1, n, n);
  shape.device = b.device;
  return operator_of(std::move(map), shape);
}

}  // namespace gable::detail
