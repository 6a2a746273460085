#pragma once

#include <gable/detail/blas.hpp>

#include "families/sparse_pattern.hpp"

namespace gable::detail {

/// Work on the rows of a square pattern, each of which needs the results of those that its entries in a triangle name.
/// The pattern has rows. On a GPU, the first call with a triangle finds its levels, and waits.
struct SparseTriangleRoutines : Routines {
  static constexpr const char* name = "sparse triangle";

  /// X = A⁻¹ B, for matrices. Unless it is `unit`, each row has its diagonal entry. X is contiguous, and apart from B.
  virtual void solve(const Call& call, const SparsePattern& pattern, const Operand& values, Triangle triangle,
                     bool unit, const Operand& b, const Operand& x) const = 0;
  /// Overwrites a matrix that has all its diagonal entries with L and U of its ILU(0).
  virtual void factor(const Call& call, const SparsePattern& pattern, const Operand& values) const = 0;
};

}  // namespace gable::detail
