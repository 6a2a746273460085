#pragma once

#include "gpu/backend.hpp"

// What only the driver offers, and not the runtime.
namespace gable::detail::gpu {

/// `GpuBackend::write_word`, as one of the driver's stream memory operations.
bool write_through_stream(void* to, const void* value, std::size_t bytes, StreamHandle stream);

/// A launch that starts early, for a twentieth less of the host's time than the runtime takes. False, with nothing
/// done, if the driver refuses, as it does in a thread that has no context yet.
bool launch_early(Function function, const Grid& grid, void** parameters, StreamHandle stream);

/// Whether anything in this process has made the context of a device.
bool has_context(int device) noexcept;

/// `Backend::order_all` within the thread's context, with no wait on the host. False, with nothing done, if the driver
/// is too old for that.
bool order_after_context(StreamHandle later);

}  // namespace gable::detail::gpu
