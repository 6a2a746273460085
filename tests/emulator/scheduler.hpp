#pragma once

#include "gpu/backend.hpp"
#include "prelude/machine.hpp"

namespace gable::emulator {

/// Runs a launch to its end, with at most `resident` blocks begun and unfinished. One launch runs at a time, whichever
/// host thread asks. Throws DeviceError if threads wait for each other for ever; a bad access ends the process.
void run_grid(const KernelEntry& kernel, const detail::gpu::Grid& grid, const void* arguments, int warp_size,
              int resident);

}  // namespace gable::emulator
