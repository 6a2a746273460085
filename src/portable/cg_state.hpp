#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// The scalars of conjugate gradients between two launches. All are 0 before the first.
struct CgState {
  double first_curvature, first_rz;  ///< whose signs the later ones must have
  double curvature;                  ///< pᵀ A p
  double squared_norm;               ///< of r
  int64_t iterations;                ///< of the last launch
};

}  // namespace gable::detail
