#pragma once

#include <functional>

#include "families/sparse_pattern.hpp"
#include "portable/steps/lists.hpp"

namespace gable::detail {

/// The contiguous arrays of a matrix in compressed rows. Only a factor's values may be conjugated.
struct CsrArrays {
  std::int64_t rows, cols;
  Operand offsets, columns, values;
  int alike_rows = 1;  ///< in each run of so many, the rows are known to have the same columns
};

/// SpGEMM, C = A B. The factors have entries, one type of index and one of value. Each sum is made in double precision,
/// in an order that depends on the patterns alone.
struct SpgemmRoutines : Routines {
  static constexpr const char* name = "spgemm";

  /// Takes the entries of each row of C, as int64 and with one 0 more. Gives C with its offsets, or null if it is not
  /// wanted.
  using Allocate = std::function<const CsrArrays*(Storage counts)>;

  /// It may stop with no call of `allocate` once it has found more than `most_entries`.
  virtual void multiply(const Call& call, const CsrArrays& a, const CsrArrays& b, std::int64_t most_entries,
                        const Allocate& allocate) const = 0;
  /// Writes the values of C, with no wait. A row with a term that has no entry goes to `misfit`, if that has a place.
  virtual void refill(const Call& call, const CsrArrays& a, const CsrArrays& b, const CsrArrays& c,
                      steps::Finding misfit) const = 0;
};

}  // namespace gable::detail
