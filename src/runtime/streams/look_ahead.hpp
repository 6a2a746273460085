#pragma once

#include <functional>

#include "runtime/call.hpp"

namespace gable::detail {

/// Queues `urgent` on the device's priority stream and `bulk` on the call's own, so that a chain of short kernels runs
/// beside a long one. Later work waits for both. Each gets the call to queue it with.
GABLE_API void look_ahead(const Call& call, const std::function<void(const Call&)>& urgent,
                          const std::function<void(const Call&)>& bulk);

/// Whether the calling thread is inside such an `urgent`.
GABLE_API bool is_looking_ahead();

}  // namespace gable::detail
