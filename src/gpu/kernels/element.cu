#include "portable/element.hpp"
#include "portable/fault.hpp"

namespace gable::detail::gpu {

// One thread updates one number. The launch is the whole cost, so one kernel serves every type and operator.
GABLE_KERNEL(update_element, ElementUpdate, 1) { perform(args); }

GABLE_KERNEL(report_overflow, OverflowCheck, 1) {
  if (*args.lost) args.report.overflow(args.type);
}

}  // namespace gable::detail::gpu
