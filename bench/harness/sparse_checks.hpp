#pragma once

#include "harness/data.hpp"

namespace gable::bench {

/// How far C x is from A (B x) for a random x; or 1 unless C has so many `entries`.
template <class T>
double product_error(const CsrMatrix<T>& a, const CsrMatrix<T>& b, const CsrMatrix<T>& c, std::int64_t entries) {
  const auto x = random_vector<T>(b.cols(), b.device());
  return c.entries() == entries ? relative_error(matmul(c, x), matmul(a, matmul(b, x))) : 1;
}

/// ‖b − A x‖/‖b‖.
inline double residual_of(const CsrMatrix<double>& a, const Vector<double>& b, const Vector<double>& x) {
  return norm(b - matmul(a, x)).value() / norm(b).value();
}

}  // namespace gable::bench
