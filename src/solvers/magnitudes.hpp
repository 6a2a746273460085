#pragma once

#include <gable/detail/iterative.hpp>

#include <functional>

namespace gable::detail {

namespace steps {
struct Square;
}

/// What the test of convergence on scaled rows needs of |A|, for this process's rows. A user's operator has neither.
struct Magnitudes {
  /// The largest in each row, as a new real vector.
  std::function<Storage()> row_maxima;
  /// |A| v as a new vector, for a real vector v.
  std::function<Storage(const Operand& v)> times;
};

// The matrix must outlive the result.
Magnitudes magnitudes_of(const CsrState& a);
Magnitudes magnitudes_of(const PackedOperand& a);
/// `whole(v)` gives all of v, if `a` is only some of the rows.
GABLE_API Magnitudes magnitudes_of(const Operand& a, std::function<Storage(const Operand&)> whole = {});

/// A packed matrix as steps read it.
steps::Square square_of(const PackedOperand& a);

/// Raises each of `maxima`, a contiguous vector of float64, to the largest magnitude in its row of `a`.
GABLE_API void raise_to_row_maxima(const CsrState& a, const Operand& maxima);
/// |A|, which shares the pattern.
GABLE_API Csr absolute(const CsrState& a);

}  // namespace gable::detail
