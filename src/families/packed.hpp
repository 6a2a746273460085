#pragma once

#include <gable/detail/packed.hpp>

#include "portable/coefficient.hpp"
#include "portable/packed.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// The packed elements are contiguous, n is at least 1, and all operands have one type. Vectors and dense matrices have
/// any strides. No output overlaps an input, except where that is said.
struct PackedRoutines : Routines {
  static constexpr const char* name = "packed";

  /// y = alpha P x + beta y. With `in_place`, the inputs may overlap y.
  virtual void multiply(const Call& call, Coefficient alpha, const PackedOperand& p, const Operand& x, Coefficient beta,
                        const Operand& y, bool in_place) const = 0;
  /// x = P⁻¹ x, for a triangular P.
  virtual void solve(const Call& call, const PackedOperand& p, const Operand& x) const = 0;
  /// P += alpha x xᵀ, or with `y` alpha (x yᵀ + y xᵀ).
  virtual void update(const Call& call, Coefficient alpha, const Operand& x, const Operand* y,
                      const PackedOperand& p) const = 0;

  // These take no notice of `transposed`.

  /// P = the lower triangle of A + beta P.
  virtual void pack(const Call& call, const Operand& a, Coefficient beta, const PackedOperand& p) const = 0;
  /// Writes all of A.
  virtual void unpack(const Call& call, const PackedOperand& p, const Operand& a) const = 0;
  virtual void read_diagonal(const Call& call, const PackedOperand& p, const Operand& x) const = 0;
  virtual void add_to_diagonal(const Call& call, const Operand& x, const PackedOperand& p) const = 0;
};

}  // namespace gable::detail
