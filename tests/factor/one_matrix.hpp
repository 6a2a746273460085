#pragma once

#include "hard_items.hpp"

// Measures for the decompositions of one matrix. LAPACK's ratios allow an error in proportion to the longer side, which
// would hide nearly any fault in a tall matrix. These are in units of ε alone.
namespace gable::test {

/// On the CPU. A vector becomes a row.
inline Matrix<Exact> exact_matrix(const detail::Array& x) {
  const Batch<Exact> items = exact(x);
  return items.reshaped(items.count(), items.cols()).clone();
}

inline Matrix<Exact> normal_matrix(detail::DType type, int64_t rows, int64_t cols) {
  const Batch<Exact> items = normal_items(type, 1, rows, cols);
  return items[0].clone();
}

/// Whether no column of `difference` is longer than `units` ε times its entry of `lengths`.
inline testing::AssertionResult is_within(double units, detail::DType type, const Matrix<Exact>& difference,
                                          const Vector<double>& lengths) {
  const Vector<double> errors = norm(difference, Per::col);
  const double found = max(where(errors == 0, 0.0, errors / lengths)).value() / (2 * unit_roundoff(type));
  return found <= units ? testing::AssertionSuccess() : testing::AssertionFailure() << "the error is " << found << " ε";
}
inline testing::AssertionResult is_within(double units, detail::DType type, const Matrix<Exact>& difference,
                                          double length = 1) {
  return is_within(units, type, difference, Vector<double>::full(difference.cols(), length, Device::cpu()));
}

inline testing::AssertionResult has_orthonormal_columns(double units, detail::DType type, const Matrix<Exact>& q) {
  return is_within(units, type, matmul(q.adjoint(), q) - Matrix<Exact>::identity(q.cols(), Device::cpu()));
}

/// Gives the singular values.
template <class T>
Vector<double> expect_svd(double units, const MatrixView<T>& a, Basis basis = Basis::thin) {
  const Svd<T> found = svd(a, basis);
  const Matrix<Exact> given = exact_matrix(a), u = exact_matrix(found.u()), v = exact_matrix(found.v()),
                      s = exact_matrix(found.s());
  const int64_t k = s.cols();
  const double largest = s(0, 0).value().real();
  EXPECT_EQ(u.cols(), basis == Basis::thin ? k : a.rows());
  EXPECT_TRUE(has_orthonormal_columns(units, type_of<T>, u));
  EXPECT_TRUE(has_orthonormal_columns(units, type_of<T>, v));
  const Matrix<Exact> scaled = u.block(0, 0, u.rows(), k) * s;
  EXPECT_TRUE(is_within(units, type_of<T>, matmul(scaled, v.block(0, 0, v.rows(), k).adjoint()) - given, largest));
  EXPECT_TRUE(is_within(units, type_of<T>, exact_matrix(svdvals(a)) - s, largest));
  Vector<double> values = real(s.row(0));
  EXPECT_TRUE(all(values.segment(0, k - 1) >= values.segment(1, k - 1)) && values[k - 1] >= 0);
  return values;
}

}  // namespace gable::test
