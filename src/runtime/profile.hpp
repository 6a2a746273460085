#pragma once

#include <gable/detail/profile.hpp>
#include <gable/device.hpp>

namespace gable::detail {

/// Whether GABLE_PROFILE is set.
bool profiling();

/// Has the profile say of the GPU operation under way that it computes on the host.
GABLE_API void note_work_on_host();

/// Adds a call to the table that is printed at exit.
void record_call(const char* operation, Device device, std::int64_t bytes, double seconds);

}  // namespace gable::detail
