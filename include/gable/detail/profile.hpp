#pragma once

#include <gable/detail/export.hpp>

#include <cstdint>

namespace gable::detail {

enum class Event : std::uint8_t {
  compilation,  ///< of a kernel, which the disk cache did not hold
  cache_load,   ///< of a kernel from the disk cache
  pass,         ///< of an expression over memory
  host_wait
};

/// How often the event has happened in this process, whether or not GABLE_PROFILE is set.
GABLE_API std::int64_t event_count(Event event);

/// `seconds` is time that the profile leaves out of the current operation.
GABLE_API void record_event(Event event, double seconds = 0);

}  // namespace gable::detail
