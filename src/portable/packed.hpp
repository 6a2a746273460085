#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// Where row i of a packed matrix starts, and so the size of one with i rows.
GABLE_PORTABLE constexpr int64_t packed_offset(int64_t i) { return i * (i + 1) / 2; }

}  // namespace gable::detail
