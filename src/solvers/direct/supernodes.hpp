#pragma once

#include "families/multifrontal.hpp"
#include "solvers/direct/elimination.hpp"

namespace gable::detail::direct {

/// The tree of fronts, and the sizes of all that a factorization holds. It is small beside those.
struct Supernodes {
  Supernodes(const Elimination& tree, MultifrontalRoutines::Layout layout, const DirectTuning& tuned);

  /// About what a plan, a factor and its updates take.
  double bytes(std::size_t element_size, std::int64_t entries) const;

  std::int32_t tile;
  IndexList order;                    ///< the row of A that each one of L is
  std::vector<FrontalMatrix> fronts;  ///< level by level, from the leaves
  IndexList level_ends;
  Lists children;
  std::int64_t factor_size = 0, update_size = 0, rests = 0, strips = 0, tiles = 0;
};

/// `rows` are those of A, of which only the lower triangle counts.
FrontalPlan plan_fronts(const Supernodes& supernodes, const Lists& rows, Device device);

}  // namespace gable::detail::direct
