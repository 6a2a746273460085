#include "portable/element.hpp"

namespace gable::detail::gpu {

// One thread updates one number. The launch is the whole cost, so one kernel serves every type and operator.
GABLE_KERNEL(update_element, ElementUpdate, 1) { perform(args); }

}  // namespace gable::detail::gpu
