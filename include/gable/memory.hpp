#pragma once

#include <gable/device.hpp>

namespace gable {

/// What a device's pool holds, in bytes.
struct MemoryUsage {
  std::size_t used;      ///< by live arrays
  std::size_t reserved;  ///< taken from the device: `used`, and free blocks kept for reuse
  std::size_t peak;      ///< the most that was ever `used`
  std::size_t limit;     ///< the cap on `reserved`
};

/// The `limit` of a pool that has none.
inline constexpr std::size_t no_memory_limit = static_cast<std::size_t>(-1);

/// The state of the device's pool now.
GABLE_API MemoryUsage memory_usage(Device device = default_device());

/// Caps what the pool takes from the device. An allocation that does not fit under it throws MemoryError.
GABLE_API void set_memory_limit(std::size_t bytes, Device device = default_device());

/// Gives the pool's free blocks back to the device, after waiting for the work that may still use them.
GABLE_API void trim_memory(Device device = default_device());

/// Whether the process runs in checking mode, which GABLE_CHECK=1 turns on.
GABLE_API bool checking_mode();

/// In checking mode, waits for the device and inspects the guards around each of its arrays and in their padding.
/// Throws MemoryError, naming the array and the side, if any was overwritten, or an array was released in that state
/// since the last call. Otherwise it does nothing.
GABLE_API void check_memory(Device device = default_device());

}  // namespace gable
