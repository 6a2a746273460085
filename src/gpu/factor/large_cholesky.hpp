#pragma once

#include "families/factor.hpp"

namespace gable::detail::gpu {

/// Of one real matrix.
Factors large_cholesky(const Call& call, const Operand& a);

}  // namespace gable::detail::gpu
