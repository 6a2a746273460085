#pragma once

#include <span>

#include "ops/factor/items.hpp"

namespace gable::detail {

/// What a pass of LU over large items leaves for a closer look. `LargeSystems` says what each is. All are batches, and
/// those with n numbers an item hold them as a column.
struct ScaledLu {
  Storage a;  ///< as the caller gave it
  Storage factors, permutation, col_scales, row_scales, weights, peaks;
  const Verdict* screened = nullptr;  ///< the verdicts of the screen, or null to take every item as doubtful

  /// A view of one item.
  ScaledLu item(std::int64_t k) const;
  /// A copy of some items.
  ScaledLu gathered(std::span<const std::int64_t> items) const;
};

/// Scales, factors, screens and solves. `col_scales` may have data, and then takes the place of those that make each
/// column's largest element 1. It never waits.
ScaledLu solve_and_screen(const Call& call, const Operand& a, const Systems& systems, Storage col_scales = {});

/// The scales of the columns that a closer look judges by.
Term better_col_scales(const ScaledLu& lu);

/// The verdict on each item, by a better estimate than the screen's. It stays `doubtful` for one that is regular, but
/// whose solution is to be refined. It never waits.
Term closer_look(const Call& call, const ScaledLu& lu);

/// Refines X where `wanted`, a mask with a value for each item. That makes up for pivots which were chosen in poor
/// scales (Skeel, Iterative refinement implies numerical stability for Gaussian elimination, 1980).
void refine(const Call& call, const ScaledLu& lu, const Operand& b, const Operand& x, const Term& wanted);

}  // namespace gable::detail
