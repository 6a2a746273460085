#pragma once

#include <optional>

#include "families/lapack.hpp"

namespace gable::detail::gpu {

/// The LU of one matrix, spread over the card, with its status unwritten. Nothing where the vendor's is to be taken.
std::optional<Factors> large_lu(const Call& call, const Operand& a);

}  // namespace gable::detail::gpu
