#include <gable/complex.hpp>

#include "support/sparse.hpp"
#include "support/support.hpp"

// All numbers here are small Gaussian integers, so every sum is exact in any order.
namespace gable::test {
namespace {

using Gaussian = std::complex<double>;

Gaussian gaussian(int64_t i, int64_t j) {
  return {static_cast<double>((3 * i + 5 * j) % 7 - 3), static_cast<double>((2 * i + j) % 5 - 2)};
}

/// A sparse matrix on the host, and the loops that give what is expected of it.
template <class Z>
struct ComplexEntries {
  int64_t rows, cols;
  std::vector<Triplet<Z>> list;

  explicit ComplexEntries(const SparseReference& pattern) : rows(pattern.rows), cols(pattern.cols) {
    for (const auto& entry : pattern.entries) list.push_back({entry.row, entry.col, Z(gaussian(entry.row, entry.col))});
  }
  CsrMatrix<Z> matrix() const { return CsrMatrix<Z>::from_triplets(rows, cols, list); }

  ComplexEntries flipped(bool conjugate) const {
    ComplexEntries result = *this;
    std::swap(result.rows, result.cols);
    for (auto& entry : result.list) entry = {entry.col, entry.row, conjugate ? std::conj(entry.value) : entry.value};
    return result;
  }
  /// c + alpha A b, where both have `width` columns.
  std::vector<Z> added_to(std::vector<Z> c, Z alpha, const std::vector<Z>& b, int64_t width) const {
    for (const auto& [i, k, value] : list) {
      for (int64_t j = 0; j < width; ++j) c[i * width + j] += alpha * value * b[k * width + j];
    }
    return c;
  }
  std::vector<Z> dense(Z alpha = 1, std::vector<Z> sum = {}) const {
    sum.resize(rows * cols);
    for (const auto& [i, j, value] : list) sum[i * cols + j] += alpha * value;
    return sum;
  }
};

template <class Z>
std::vector<Z> gaussians(int64_t count, Z factor = 1) {
  std::vector<Z> values(count);
  for (int64_t k = 0; k < count; ++k) values[k] = factor * Z(gaussian(k / 11, k));
  return values;
}

template <class Z>
void check_complex_product(SparseView<Z> a, const ComplexEntries<Z>& same, int64_t width) {
  const Z alpha(2, -1), beta(0, 1);
  const std::vector<Z> b = gaussians<Z>(a.cols() * width);
  auto c = Matrix<Z>::from(a.rows(), width, gaussians<Z>(a.rows() * width));
  if (width == 1) {
    gemv(alpha, a, Vector<Z>::from(b), beta, c.flat());
  } else {
    gemm(alpha, a, Matrix<Z>::from(a.cols(), width, b), beta, c);
  }
  EXPECT_TRUE(c.to_vector() == same.added_to(gaussians(c.size(), beta), alpha, b, width)) << width << " columns";
}

template <class Z>
void check_complex_products(const SparseReference& pattern, std::initializer_list<int64_t> widths) {
  const ComplexEntries<Z> same(pattern), flipped = same.flipped(false), adjoint = same.flipped(true);
  const auto a = same.matrix();
  for (const int64_t width : widths) {
    check_complex_product<Z>(a, same, width);
    check_complex_product<Z>(a.adjoint().t(), adjoint.flipped(false), width);
  }
  check_complex_product<Z>(a.t(), flipped, 1);
  check_complex_product<Z>(a.adjoint(), adjoint, 1);
}

TEST(ComplexSparse, ProductsWithEvenAndSkewedRows) {
  const SparseReference even = banded_sparse(203, {-11, -10, -9, -1, 0, 1, 9, 10, 11});
  const SparseReference skewed = random_sparse(40, 1500, [](int64_t i) { return i == 7 ? 1500 : i == 9 ? 40 : i % 5; });
  for (const SparseReference& pattern : {even, skewed}) {
    check_complex_products<std::complex<float>>(pattern, {1, 18});
    check_complex_products<Gaussian>(pattern, {1, 7});
  }
  const Tuning merged("sparse.large_rows", 0);
  check_complex_products<std::complex<float>>(even, {18});
}

TEST(ComplexSparse, ADenseAdjointOnTheLeftAndFactorsOnTheDevice) {
  const ComplexEntries<Gaussian> same(random_sparse(9, 6, [](int64_t i) { return i % 4; }));
  const auto a = same.matrix();
  const std::vector<Gaussian> b = gaussians<Gaussian>(9);
  const auto column = Matrix<Gaussian>::from(9, 1, b);
  auto c = Matrix<Gaussian>::full(1, 6, NAN);
  gemm(Gaussian(0, 1) + sum(Vector<Gaussian>::zeros(1)), column.adjoint(), a, 0, c);
  EXPECT_EQ(c.adjoint().to_vector(), same.flipped(true).added_to(std::vector<Gaussian>(6), {0, -1}, b, 1));
}

TEST(ComplexSparse, AlgebraAndConversionsHonourTheAdjoint) {
  const ComplexEntries<Gaussian> same(random_sparse(12, 12, [](int64_t i) { return 2 + i % 6; }));
  const ComplexEntries<Gaussian> adjoint = same.flipped(true);
  const Gaussian alpha(1, 2);
  auto a = same.matrix();
  const auto dense = [](const auto& sparse) { return sparse.to_dense().to_vector(); };
  EXPECT_EQ(dense(a.adjoint()), adjoint.dense());
  EXPECT_EQ(dense(transpose(a.adjoint())), adjoint.flipped(false).dense());
  EXPECT_EQ(dense(transpose(a.adjoint().t())), adjoint.dense());
  EXPECT_EQ(a.adjoint().diagonal().to_vector(), adjoint.matrix().diagonal().to_vector());
  EXPECT_EQ(dense(add(alpha, a, -3, a.adjoint())), same.dense(alpha, adjoint.dense(-3)));
  EXPECT_EQ(dense(matmul(a.adjoint(), a)), adjoint.added_to(std::vector<Gaussian>(144), 1, same.dense(), 12));
  auto y = a.to_dense();
  axpy(alpha, a.adjoint(), y);
  EXPECT_EQ(y.to_vector(), adjoint.dense(alpha, same.dense()));

  EXPECT_TRUE(is_hermitian(a + a.adjoint()) && !is_symmetric(a + a.adjoint()));
  EXPECT_TRUE(is_symmetric(a + a.t()) && !is_hermitian(a + a.t()));

  scal(alpha, a);
  a.scale_rows(Vector<Gaussian>::full(12, {0, 1}));
  EXPECT_EQ(dense(a), same.dense({-2, 1}));
}

}  // namespace
}  // namespace gable::test
