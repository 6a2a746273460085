#pragma once

#include "portable/part.hpp"

namespace gable::detail {

/// LU that keeps only the entries which the matrix has (Meijerink and van der Vorst, 1977), row by row.
template <class T, class Index>
struct IncompleteRows {
  const Index *offsets, *columns;
  T* values;

  /// Takes the finished row that entry `k` names out of the row that `k` lies in, which ends at `end`.
  GABLE_PORTABLE void eliminate(Index k, Index end) const {
    const Index above = columns[k], last = offsets[above + 1];
    Index theirs = seek(offsets[above], last, above);
    const T factor = values[k] = values[k] / values[theirs++];
    // Each side leaps to the other's next column, so a long row costs a short one little.
    for (Index own = k + 1; own < end && theirs < last;) {
      if (columns[own] < columns[theirs]) {
        own = seek(own + 1, end, columns[theirs]);
      } else if (columns[theirs] < columns[own]) {
        theirs = seek(theirs + 1, last, columns[own]);
      } else {
        accumulate(values[own++], -factor, values[theirs++]);
      }
    }
  }

 private:
  /// The first entry from `first` on whose column is at least `column`, or `last`.
  GABLE_PORTABLE Index seek(Index first, Index last, Index column) const {
    if (first < last && columns[first] >= column) return first;
    while (first < last) {
      const Index middle = first + (last - first) / 2;
      (columns[middle] < column ? first = middle + 1 : last = middle);
    }
    return first;
  }
};

}  // namespace gable::detail
