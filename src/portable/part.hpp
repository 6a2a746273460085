#pragma once

#include "portable/numbers.hpp"

namespace gable::detail {

/// The elements of an output that a routine writes. `above` is `upper` without the diagonal.
enum class Part : int { all, lower, upper, above };

GABLE_PORTABLE constexpr bool contains(Part part, int64_t i, int64_t j) {
  return part == Part::all || (part == Part::lower ? j <= i : part == Part::upper ? j >= i : j > i);
}

/// alpha x + beta old, rounded to the type of `old`. A beta of 0 does not read `old`.
template <class Sum, class T>
GABLE_PORTABLE T blend(Sum alpha, Sum x, Sum beta, const T* old) {
  return beta == Sum(0) ? alpha * x : alpha * x + beta * Sum(*old);
}

/// sum += a b, in the form that a compiler makes the fewest multiply-adds of.
template <class T>
GABLE_PORTABLE void accumulate(T& sum, T a, T b) {
  if constexpr (is_complex_number<T>) {
    sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
  } else {
    sum += a * b;
  }
}

}  // namespace gable::detail
