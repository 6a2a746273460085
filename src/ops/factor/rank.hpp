#pragma once

#include <algorithm>
#include <cmath>

#include "ops/factor/items.hpp"

// How the SVD and least squares judge a rank. Each size is a share of the largest singular value.
namespace gable::detail {

/// Above what rounding leaves of a zero singular value, in a matrix whose shorter side is `k`.
inline double default_cutoff(DType type, std::int64_t k) {
  return epsilon(type) * std::max(4.0, std::sqrt(static_cast<double>(k)) / 2);
}

/// Above what a vendor's QR or SVD leaves of one, since its sums over the rows of `a` may gather that much rounding.
inline double long_sum_rounding(const Operand& a) {
  const auto rows = static_cast<double>(a.rows());
  return epsilon(a.type) * std::max(2 * std::sqrt(rows), rows / 16);
}

inline void require_cutoff(const char* operation, std::optional<double> cutoff) {
  if (cutoff && !(*cutoff >= 0)) fail<ArgumentError>("{}: the cutoff is {}, not 0 or more", operation, *cutoff);
}

}  // namespace gable::detail
