#pragma once

#include <gable/detail/tuning.hpp>
#include <gable/sparse.hpp>

#include <functional>

#include "support/checks.hpp"
#include "support/tuning.hpp"

namespace gable::test {

/// A sparse matrix on the host, in higher precision. Its entries are in order, and float holds their values exactly.
struct SparseReference {
  int64_t rows = 0, cols = 0;
  std::vector<Triplet<double>> entries;

  SparseReference t() const;
  Reference dense() const;

  /// A copy on the default device.
  template <class T>
  CsrMatrix<T> as() const {
    std::vector<Triplet<T>> list;
    list.reserve(entries.size());
    for (const auto& [row, col, value] : entries) list.push_back({row, col, static_cast<T>(value)});
    return CsrMatrix<T>::from_triplets(rows, cols, list);
  }
};

/// Row i has `length(i)` entries, or `cols` if that is fewer, in random columns.
SparseReference random_sparse(int64_t rows, int64_t cols, const std::function<int64_t(int64_t)>& length);
/// Row i has i mod `period` entries, but for one that is full.
inline SparseReference lumpy(int64_t rows, int64_t cols, int64_t period) {
  return random_sparse(rows, cols, [=](int64_t i) { return i == period ? cols : i % period; });
}
/// Row i has entries in those of the columns i + `steps` that exist.
SparseReference banded_sparse(int64_t n, const std::vector<int64_t>& steps);

/// alpha a b + beta c by a plain loop; `c` is not read when beta is 0.
Expected product(Wide alpha, const SparseReference& a, const Reference& b, Wide beta = 0, const Reference& c = {});

/// Whether `a` has the expected values, in ascending columns, and an entry just where there is a term.
testing::AssertionResult holds(const CsrMatrix<float>& a, const Expected& expected);

/// ‖b − a x‖/‖b‖.
double residual_of(const SparseReference& a, const Reference& b, const Reference& x);

}  // namespace gable::test
