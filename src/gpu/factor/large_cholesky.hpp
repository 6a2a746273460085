#pragma once

#include "runtime/call.hpp"

namespace gable::detail::gpu {

/// As `FactorKernels::try_large_cholesky`.
void large_cholesky(const Call& call, const Operand& l);

}  // namespace gable::detail::gpu
