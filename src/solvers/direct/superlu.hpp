#pragma once

#include <complex>

#include "solvers/direct/elimination.hpp"

namespace gable::detail::direct {

/// SuperLU's factors (Demmel and others, 1999) of a matrix of float64 or complex128 on the host. SuperLU checks
/// nothing, so the matrix must be finite, have full structural rank, and be within these limits, which its counts of
/// bytes set.
class SuperLu {
 public:
  static constexpr std::int64_t most_rows = 6'000'000, most_entries = 1 << 26, most_factor_entries = 1 << 30;

  /// It takes the columns in `order`. A diagonal entry is the pivot if it is at least `threshold` times the largest.
  SuperLu(Lists columns, const Operand& values, const IndexList& order, double threshold);
  SuperLu(const SuperLu&) = delete;
  ~SuperLu();

  bool has_zero_pivot() const;
  std::int64_t entries() const;
  std::complex<double> pivot(std::int32_t j) const;
  /// Where each row and each column has gone.
  const IndexList& row_places() const;
  const IndexList& col_places() const;

  /// Overwrites each row of the contiguous matrix `sides` with A⁻¹ or A⁻ᴴ times it.
  void solve(const Operand& sides, bool adjoint) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gable::detail::direct
