#pragma once

#include "gpu/backend.hpp"

namespace gable::detail::gpu {

std::string nvrtc_identity();

/// A cubin for the card. It needs no driver.
std::string nvrtc_compile(const Card& card, const Source& source);

}  // namespace gable::detail::gpu
