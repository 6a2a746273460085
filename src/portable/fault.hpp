#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// An index out of range that a kernel met. It lies in pinned memory, and `operation` is null until there is one.
struct Fault {
  const char* operation;
  int64_t index;
  int64_t size;
};

struct FaultReport {
  volatile Fault* fault;
  const char* operation;

  /// Of one kernel's bad indices, any may be the one that is kept.
  GABLE_PORTABLE void bad_index(int64_t index, int64_t size) const {
    if (fault->operation != nullptr) return;
    fault->index = index;
    fault->size = size;
    fault->operation = operation;
#ifdef GABLE_KERNEL_SOURCE
    __threadfence_system();  // the host may learn that this kernel has ended from a later one's write
#endif
  }
};

}  // namespace gable::detail
