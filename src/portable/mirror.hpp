#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// A reduction's result in pinned memory, where the host can watch for it. Each reduction has a ticket of its own, so
/// neither what the memory held before nor half of a write passes for the result.
struct alignas(16) Mirror {
  uint64_t bits;  ///< the value's bytes come first
  uint64_t seal;  ///< `bits` xor the ticket
};

struct MirrorTarget {
  Mirror* place = nullptr;
  uint64_t ticket = 0;
};

}  // namespace gable::detail
