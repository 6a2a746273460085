#pragma once

#include "runtime/memory/pool.hpp"
#include "runtime/memory/staging_pages.hpp"

namespace gable::detail {

/// All that Gable keeps for one device. It is never destroyed, so arrays in static objects may outlive `main`.
struct DeviceState {
  explicit DeviceState(Backend& device_backend);

  /// On the CPU the three kinds are one.
  Pool& pool(Memory memory) { return pools[backend.device().is_cpu() ? 0 : static_cast<int>(memory)]; }

  Backend& backend;
  Streams streams;
  Pool pools[3];
  StagingPages staging_pages;
  std::once_flag legacy_zeros_made;
  void* legacy_zeros = nullptr;  ///< of `stream_zeros`
};

/// Throws DeviceError where `lost_to_fork`.
DeviceState& state_of(Device device);

/// Whether this is a GPU that was opened before the process forked. No runtime survives that.
bool lost_to_fork(Device device) noexcept;

/// Defined by the CPU back end.
Backend* make_cpu_backend();

/// The back ends of the plug-in `name`, which lies beside the library or in GABLE_PLUGIN_DIR. Throws DeviceError,
/// saying why, if it gives none.
OpenedDevices open_plugin(const char* name);
/// Whether that plug-in is installed, and the system has a driver with cards that nobody has hidden.
bool is_gpu_expected(const char* name);

}  // namespace gable::detail
