#pragma once

#include <gable/stream.hpp>

// For memory that is shared with another library, whose work runs on streams of its own. The host waits for none.
namespace gable::detail {

/// What is queued on `later` from now on waits for what has been queued on `earlier`, on the same device.
GABLE_API void order(const Stream& earlier, const Stream& later);

/// The current stream waits for what has been queued on every stream of the device, even one since destroyed.
GABLE_API void order_after_all(Device device);

}  // namespace gable::detail
