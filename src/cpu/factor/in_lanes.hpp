#pragma once

#include "families/lapack.hpp"

// The code of portable/small, with an item in each SIMD lane. Each function is as the member of `Lapack` that it
// serves.
namespace gable::detail::cpu {

inline constexpr int most_lane_rows = 32, most_lane_cols = 12, most_lane_sides = 4;

/// One item leaves the other lanes idle, and so must be smaller.
inline bool suits_lanes(const Operand& a) {
  return a.rows() <= most_lane_rows && a.cols() <= (a.count() > 1 ? most_lane_cols : most_lane_cols / 2);
}

Factors qr_in_lanes(const Operand& a, Vectors q);
Spectrum eigh_in_lanes(const Operand& a, Vectors vectors);
Spectrum svd_in_lanes(const Operand& a, Vectors vectors);
void fit_in_lanes(DType type, const Fits& fits);

}  // namespace gable::detail::cpu
