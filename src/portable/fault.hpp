#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// A bad argument that only a kernel could see. It lies in pinned memory, and `operation` is null until there is one.
struct Fault {
  enum Kind : int { bad_index, bad_range, overflow };

  const char* operation;
  Kind kind;
  int64_t index, end, size;
  const char* type;  ///< that a Scalar overflows
};

/// Of one kernel's faults, any may be the one that is kept.
struct FaultReport {
  volatile Fault* fault;
  const char* operation;

  GABLE_PORTABLE void bad_index(int64_t index, int64_t size) const {
    keep({operation, Fault::bad_index, index, 0, size, nullptr});
  }
  GABLE_PORTABLE void bad_range(int64_t first, int64_t end, int64_t size) const {
    keep({operation, Fault::bad_range, first, end, size, nullptr});
  }
  GABLE_PORTABLE void overflow(const char* type) const { keep({operation, Fault::overflow, 0, 0, 0, type}); }

 private:
  GABLE_PORTABLE void keep(const Fault& met) const {
    if (fault->operation != nullptr) return;
    fault->kind = met.kind;
    fault->index = met.index;
    fault->end = met.end;
    fault->size = met.size;
    fault->type = met.type;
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
