#pragma once

#include "portable/systems.hpp"

// How the SVD and least squares judge a rank.
namespace gable::detail {

/// Least squares for each item, whose A has `rows` rows and `n` columns.
struct Fits : Systems {
  int64_t rows;
  double least;  ///< the smallest singular value that the screen passes, with columns of length 1
};

/// As a share of the largest singular value, this is above what rounding leaves of a zero one, in a matrix whose
/// shorter side is `k`.
GABLE_PORTABLE double rank_cutoff(double epsilon, int64_t k) {
  return epsilon * larger(4.0, op::math::sqrt(static_cast<double>(k)) / 2);
}

/// With columns of length 1, a rough estimate of the smallest singular value that is above this leaves no doubt.
GABLE_PORTABLE double clear_rank_floor(double epsilon, int64_t k) {
  return rank_cutoff(epsilon, k) * (8 + op::math::sqrt(static_cast<double>(k)) / 2);
}

/// The shortest solution magnifies rounding by the square of the ratio between the columns' lengths. Up to this ratio
/// that does no harm.
constexpr double harmless_spread = 8;

/// As a share of the largest singular value, this is above what a vendor's QR or SVD leaves of a zero one, since its
/// sums over the rows may gather that much rounding.
GABLE_PORTABLE double long_sum_rounding(double epsilon, int64_t rows) {
  return epsilon * larger(2 * op::math::sqrt(static_cast<double>(rows)), static_cast<double>(rows) / 16);
}

}  // namespace gable::detail
