#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>

namespace gable::detail::gpu {

/// What NVRTC compiles for.
struct CudaTarget {
  std::string architecture;
  int compute_capability;
};

/// For a card of `capability`, given those that NVRTC knows. A card that it does not know gets the PTX of the newest
/// one before it, which the driver compiles. None if the card is older than all of them.
inline std::optional<CudaTarget> target_for(int capability, std::span<const int> known) {
  int newest = 0;
  for (const int each : known) newest = each <= capability ? std::max(newest, each) : newest;
  if (newest == 0) return std::nullopt;
  if (newest != capability) return CudaTarget{"compute_" + std::to_string(newest), newest};
  // Hopper's warpgroup products exist only in its own target.
  return CudaTarget{"sm_" + std::to_string(capability) + (capability == 90 ? "a" : ""), capability};
}

}  // namespace gable::detail::gpu
