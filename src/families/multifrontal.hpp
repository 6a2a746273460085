#pragma once

#include <vector>

#include "portable/frontal.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// The fronts at one depth of the tree. They need nothing of each other, and their children are the level before.
struct FrontalLevel {
  /// Each comes after those to its left, and after the diagonal one above it. The largest front's are first.
  Operand tiles;
  Operand diagonal_tiles;
};

/// All that a pattern settles, on the device.
struct FrontalPlan {
  std::int64_t rows = 0;
  std::int64_t factor_size = 0, update_size = 0;  ///< in elements
  std::int64_t strips = 0;
  Storage order;  ///< the row of A that each one of L is, as int32
  Storage fronts, entries, contributions, rests, places, tiles, diagonal_tiles;
  std::vector<FrontalLevel> levels;  ///< from the leaves to the roots

  FrontalLists lists() const {
    return {
        static_cast<const FrontalMatrix*>(fronts.operand.data), static_cast<const FrontalEntry*>(entries.operand.data),
        static_cast<const Contribution*>(contributions.operand.data),
        static_cast<const std::int32_t*>(rests.operand.data), static_cast<const std::int32_t*>(places.operand.data)};
  }
};

/// The dense work of sparse Cholesky, with each level's fronts as one batch. Nothing here waits.
struct MultifrontalRoutines : Routines {
  static constexpr const char* name = "multifrontal";

  struct Layout {
    std::int32_t tile;  ///< the side of one
    bool packs_updates;
  };
  virtual Layout layout(DType type) const = 0;

  /// `values` are those of A's entries. `pivots` gets the real diagonal of L, in which a bad pivot leaves no positive
  /// number.
  virtual void factor(const Call& call, const FrontalPlan& plan, const Operand& values, const Operand& l,
                      const Operand& pivots) const = 0;
  /// Overwrites each row of the contiguous matrix `sides` with (L Lᴴ)⁻¹ times it.
  virtual void solve(const Call& call, const FrontalPlan& plan, const Operand& l, const Operand& sides) const = 0;
};

}  // namespace gable::detail
