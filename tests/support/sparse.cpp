#include "support/sparse.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace gable::test {
namespace {

/// Never 0, so that a dense copy shows where the entries are.
double draw_entry(std::mt19937& generator) {
  const float size = std::uniform_real_distribution<float>(0.125F, 1)(generator);
  return generator() % 2 == 0 ? size : -size;
}

}  // namespace

SparseReference SparseReference::t() const {
  SparseReference result{cols, rows, entries};
  for (auto& entry : result.entries) std::swap(entry.row, entry.col);
  std::ranges::stable_sort(result.entries, {}, &Triplet<double>::row);
  return result;
}

Reference SparseReference::dense() const {
  Reference result(rows, cols);
  for (const auto& [row, col, value] : entries) result(row, col) = value;
  return result;
}

SparseReference random_sparse(int64_t rows, int64_t cols, const std::function<int64_t(int64_t)>& length) {
  std::mt19937 generator(rows * 31 + cols + length(0));
  std::vector<int64_t> columns(cols);
  std::iota(columns.begin(), columns.end(), 0);
  SparseReference a{rows, cols};
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t count = std::min(cols, length(i));
    for (int64_t k = 0; k < count; ++k) std::swap(columns[k], columns[k + generator() % (cols - k)]);
    std::sort(columns.begin(), columns.begin() + count);
    for (int64_t k = 0; k < count; ++k) a.entries.push_back({i, columns[k], draw_entry(generator)});
  }
  return a;
}

SparseReference banded_sparse(int64_t n, const std::vector<int64_t>& steps) {
  std::mt19937 generator(n);
  SparseReference a{n, n};
  for (int64_t i = 0; i < n; ++i) {
    for (const int64_t step : steps) {
      if (i + step >= 0 && i + step < n) a.entries.push_back({i, i + step, draw_entry(generator)});
    }
  }
  return a;
}

Expected product(Wide alpha, const SparseReference& a, const Reference& b, Wide beta, const Reference& c) {
  Expected result{Reference(a.rows, b.cols()), Reference(a.rows, b.cols())};
  for (int64_t i = 0; beta != 0 && i < c.size(); ++i) {
    result.value[i] = beta * c[i];
    result.magnitude[i] = std::abs(result.value[i]);
  }
  for (const auto& [row, col, value] : a.entries) {
    for (int64_t j = 0; j < b.cols(); ++j) {
      result.value(row, j) += alpha * value * b(col, j);
      result.magnitude(row, j) += std::abs(alpha * value * b(col, j));
    }
  }
  return result;
}

testing::AssertionResult holds(const CsrMatrix<float>& a, const Expected& expected) {
  const auto entries = a.to_triplets();
  const auto out_of_order = [](auto x, auto y) { return x.row == y.row && x.col >= y.col; };
  if (std::ranges::adjacent_find(entries, out_of_order) != entries.end())
    return testing::AssertionFailure() << "unsorted";
  if (a.entries() != std::ranges::count_if(expected.magnitude, [](Wide sum) { return sum != 0; })) {
    return testing::AssertionFailure() << a.entries() << " entries";
  }
  return matches(a.to_dense(), expected);
}

double residual_of(const SparseReference& a, const Reference& b, const Reference& x) {
  Wide left = 0, all = 0;
  for (const Wide r : product(-1, a, x.t(), 1, b).value) left += r * r;
  for (const Wide element : b) all += element * element;
  return static_cast<double>(std::sqrt(left / all));
}

}  // namespace gable::test
