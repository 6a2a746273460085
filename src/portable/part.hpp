#pragma once

#include "portable/base.hpp"

namespace gable::detail {

/// The elements of an output that a routine writes. `above` is `upper` without the diagonal.
enum class Part : int { all, lower, upper, above };

GABLE_PORTABLE constexpr bool contains(Part part, int64_t i, int64_t j) {
  return part == Part::all || (part == Part::lower ? j <= i : part == Part::upper ? j >= i : j > i);
}

/// alpha x + beta old. A beta of 0 does not read `old`.
template <class T>
GABLE_PORTABLE T blend(T alpha, T x, T beta, const T* old) {
  return beta == 0 ? alpha * x : alpha * x + beta * *old;
}

}  // namespace gable::detail
