#pragma once

#include <gable/detail/packed.hpp>
#include <gable/detail/sparse.hpp>
#include <gable/solve_options.hpp>

namespace gable::detail {

enum class IterativeMethod : std::uint8_t { cg, bicgstab, gmres };

// The front of the iterative solvers, for each kind of A. `b` and `x` are vectors.
GABLE_API SolveReport iterate(IterativeMethod method, const SparseOperand& a, const Operand& b, const Operand& x,
                              const SolveOptions& options);
GABLE_API SolveReport iterate(IterativeMethod method, const Operand& a, const Operand& b, const Operand& x,
                              const SolveOptions& options);
GABLE_API SolveReport iterate(IterativeMethod method, const PackedOperand& a, const Operand& b, const Operand& x,
                              const SolveOptions& options);
GABLE_API SolveReport iterate(IterativeMethod method, const LinearMap& a, const Operand& b, const Operand& x,
                              const SolveOptions& options);

}  // namespace gable::detail
