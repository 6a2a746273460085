#pragma once

#include <gable/detail/profile.hpp>
#include <gable/device.hpp>

namespace gable::detail {

/// Whether GABLE_PROFILE is set.
bool profiling();

/// Adds a call to the table that is printed at exit.
void record_call(const char* operation, Device device, std::int64_t bytes, double seconds);

}  // namespace gable::detail
