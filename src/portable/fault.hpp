#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// An index out of range that a kernel met, or a Scalar too large for a type. It lies in pinned memory, and `operation`
/// is null until there is one.
struct Fault {
  const char* operation;
  const char* type;  ///< that the Scalar does not fit; null for an index
  int64_t index;
  int64_t size;
};

struct FaultReport {
  volatile Fault* fault;
  const char* operation;

  /// Of one kernel's bad indices, any may be the one that is kept.
  GABLE_PORTABLE void bad_index(int64_t index, int64_t size) const { report(nullptr, index, size); }
  GABLE_PORTABLE void overflow(const char* type) const { report(type, 0, 0); }

 private:
  GABLE_PORTABLE void report(const char* type, int64_t index, int64_t size) const {
    if (fault->operation != nullptr) return;
    fault->type = type;
    fault->index = index;
    fault->size = size;
    fault->operation = operation;
#ifdef GABLE_KERNEL_SOURCE
    __threadfence_system();  // the host may learn that this kernel has ended from a later one's write
#endif
  }
};

/// The arguments of the kernel that reports a Scalar as too large for `type`, if `*lost` says so.
struct OverflowCheck {
  const bool* lost;
  const char* type;
  FaultReport report;
};

}  // namespace gable::detail
