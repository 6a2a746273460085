#pragma once

#include "families/sparse_pattern.hpp"
#include "portable/cg_state.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// Iterations of conjugate gradients on a sparse matrix with a diagonal preconditioner, or none.
struct CgJob {
  const CsrState& a;
  const void* inverse_diagonal;
  const void* weights;  ///< of r in its norm, or null
  Operand x;
  void* r;
  void* p;
  double scale;      ///< of x's corrections
  double threshold;  ///< for the squared norm of r
  std::int64_t iterations;
};

/// A back end has this if it can do many iterations in one launch, which is the only fast way for a small matrix.
struct ResidentCgRoutines : Routines {
  static constexpr const char* name = "resident cg";

  virtual bool fits(const Call& call, const CsrState& a) const = 0;
  /// Goes on from `state`, and waits.
  virtual CgState run(const Call& call, const CgJob& job, const CgState& state) const = 0;
};

}  // namespace gable::detail
