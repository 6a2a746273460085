#pragma once

#include "runtime/call.hpp"

namespace gable::detail::gpu {

/// As `FactorKernels::try_large_cholesky`.
bool try_large_cholesky(const Call& call, const Operand& l);

}  // namespace gable::detail::gpu
