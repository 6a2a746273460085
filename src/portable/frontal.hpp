#pragma once

#include "portable/base.hpp"

// The lists by which a back end runs multifrontal Cholesky (Duff and Reid, 1983). Rows are counted in the order of
// elimination, or within their front where that is said.
namespace gable::detail {

/// A dense Hermitian matrix over a supernode's `pivots` rows, and then the rows that they touch. Its first `pivots`
/// columns become its panel of L, and the rest its update, which is added into its parent.
struct FrontalMatrix {
  int64_t panel;       ///< where that starts in L. It has `order` rows, and lies by columns
  int64_t update;      ///< where that starts among the updates
  int64_t first_rest;  ///< where the rows that are not pivots start, in the lists of all such
  int32_t first_pivot, pivots, order;
  int32_t first_strip;  ///< its first row of tiles, counted over all fronts
};

/// An entry of A, at a row and a column of its front. A `source` below 0 is the complement of one to be conjugated.
struct FrontalEntry {
  int32_t source, row, col;
};

/// The rectangle of a child's update that falls within one tile of its parent.
struct Contribution {
  int64_t update, first_rest;  ///< the child's
  int32_t order;               ///< of its update
  int32_t row, rows, col, cols;
};

/// A square of a front, on or below its diagonal, and what is added into it.
struct FrontalTile {
  int64_t first_entry, first_contribution;
  int32_t entries, contributions;
  int32_t front, row, col;
};

struct FrontalLists {
  const FrontalMatrix* fronts;
  const FrontalEntry* entries;
  const Contribution* contributions;
  const int32_t* rests;   ///< each front's rows that are not pivots
  const int32_t* places;  ///< and where they lie in its parent
};

/// Where column `col` of an update would have its row 0, if only the lower triangle is stored.
GABLE_PORTABLE int64_t packed_column(int64_t order, int64_t col) { return col * order - col * (col + 1) / 2; }

}  // namespace gable::detail
