#pragma once

#include "portable/numbers.hpp"

// Sums that stay accurate however long they are, and running sums that can be taken in parallel pieces.
namespace gable::detail {

/// What a few numbers of type T add up in. Integers wrap around.
template <class T>
struct SumTraits {
  using type = uint64_t;
};
template <class T>
  requires is_floating<real_t<T>>
struct SumTraits<T> {
  using type = wide_t<T>;
};
template <class T>
using sum_t = typename SumTraits<T>::type;

/// A sum of any length of numbers of type T. Adding 0 leaves `value` as it is, and no other term moves it the wrong
/// way.
template <class T>
struct RunningSum {
  sum_t<T> value = 0;

  GABLE_PORTABLE void add(sum_t<T> term) { value += term; }
};

/// Doubles keep what rounding took in a second word: DWPlusFP of Joldes, Muller and Popescu (2017).
template <>
struct RunningSum<double> {
  double value = 0, lost = 0;

  GABLE_PORTABLE void add(double term) {
    const double sum = value + term, taken = sum - value;
    const double error = (value - (sum - taken)) + (term - taken) + lost;
    const double rounded = sum + error;
    const bool finite = op::math::fabs(rounded) <= 0x1.fffffffffffffp1023;
    lost = finite ? error - (rounded - sum) : 0;
    value = finite ? rounded : sum;
  }
};

/// How many numbers are added plainly before their sum goes into a RunningSum.
constexpr int plain_run = 16;

template <class T>
GABLE_PORTABLE sum_t<T> sum_of(const T* x, int64_t count, int64_t stride) {
  RunningSum<T> total;
  for (; count > 0; count -= plain_run, x += plain_run * stride) {
    const auto length = static_cast<int>(smaller<int64_t>(count, plain_run));
    sum_t<T> run = 0;
    for (int i = 0; i < length; ++i) run += static_cast<sum_t<T>>(static_cast<computing_t<T>>(x[i * stride]));
    total.add(run);
  }
  return total.value;
}

/// A piece of a line, whose own sums go from 0 to `total` while the line's go from `start` to `end`.
///
/// `start + total` need not round to `end`, which is where the next piece starts. So the piece's sums are pinned to
/// both ends, by a map that is monotonic. A running sum of terms that are not negative then never falls, and a term of
/// 0 repeats the last sum, also from one piece to the next. Pieces nest.
template <class Sum>
struct Piece {
  Sum total, start, end;

  /// The line's running sum where the piece's own is `local`.
  GABLE_PORTABLE Sum operator()(Sum local) const {
    const Sum sum = start + local;
    if constexpr (is_floating<Sum>) {
      const bool pinned = (local == total) | ((local < total) & (end < sum)) | ((local > total) & (end > sum));
      return pinned ? end : sum;
    } else {
      return sum;
    }
  }

  /// A piece of this one, as a piece of the line.
  GABLE_PORTABLE Piece holding(const Piece& inner) const {
    return {inner.total, (*this)(inner.start), (*this)(inner.end)};
  }
};

/// Adds `total` to `line`, as its next piece.
template <class T>
GABLE_PORTABLE Piece<sum_t<T>> next_piece(RunningSum<T>& line, sum_t<T> total) {
  const sum_t<T> start = line.value;
  line.add(total);
  return {total, start, line.value};
}

}  // namespace gable::detail
