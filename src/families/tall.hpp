#pragma once

#include <optional>

#include "runtime/call.hpp"

namespace gable::detail {

/// The Cholesky factor of a Gram matrix, and its inverse. All three are n × n in double precision, and the two results
/// are contiguous, with zeros below the diagonal.
struct GramFactoring {
  Operand gram;  ///< its lower triangle
  Operand r, inverse;
  double least, most;  ///< of an element on the diagonal
};

/// Kernels for the steps of Cholesky QR, which ops/factor/cholesky_qr.hpp describes. Where a back end lacks them, or
/// they decline, a step is made of BLAS and expressions.
struct TallKernels : Routines {
  static constexpr const char* name = "kernels for tall matrices";

  /// The lower triangle of `gram` = (x, beside)ᵀ (x, beside), in one pass. False, with nothing done, if it declines.
  virtual bool try_joint_gram(const Call& call, const Operand& x, const Operand& beside, const Operand& gram) const = 0;

  /// Waits, and gives the gain, which is infinite after a bad pivot or a diagonal element out of range.
  virtual std::optional<double> try_factor(const Call& call, const GramFactoring& factoring) const = 0;

  virtual bool takes_transform(const Call& call, const Operand& x) const = 0;
  /// out = x w, with arithmetic in double. `w` is square and as `GramFactoring` has its results, but need not be
  /// `triangular`. If `r` has data, it is the inverse of `w`, and out r = x holds to rounding. `out` is `x`, or lies
  /// apart from it and in the same direction.
  virtual void transform(const Call& call, const Operand& x, const Operand& w, bool triangular, const Operand& r,
                         const Operand& out) const = 0;
};

}  // namespace gable::detail
