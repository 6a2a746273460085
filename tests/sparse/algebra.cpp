#include <algorithm>
#include <cmath>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

Reference identity_reference(int64_t n) {
  Reference identity(n, n);
  for (int64_t i = 0; i < n; ++i) identity(i, i) = 1;
  return identity;
}

TEST(SparseAlgebra, AddsMatricesOfAnyPatterns) {
  const SparseReference first = lumpy(40, 50, 9);
  const auto a = first.as<float>();
  const Reference identity = identity_reference(50);
  for (const SparseReference& second : {lumpy(40, 50, 13), first, SparseReference{40, 50}}) {
    const auto b = second.as<float>();
    const auto flipped = second.t().as<float>();
    EXPECT_TRUE(holds(add(2, a, sum(Vector<float>::from({1, 2})), b), product(2, first, identity, 3, second.dense())));
    EXPECT_TRUE(holds(flipped.t() - a, product(1, second, identity, -1, first.dense())));
  }
  const auto spoilt = a.with_values(Vector<float>::full(a.entries(), NAN));
  EXPECT_TRUE(equals(add(0, spoilt, 1, a).to_dense(), first.dense()));
  EXPECT_ERROR(ShapeError, a + a.t(), "add", "40x50", "50x40");
}

TEST(SparseAlgebra, AddsIntoAnyDenseView) {
  const SparseReference same = lumpy(12, 17, 5);
  const auto a = same.as<double>();
  for (const Arrangement how : arrangements) {
    const SampleMatrix<double> y(17, 12, how);
    axpy(-3, a.t(), y);
    EXPECT_TRUE(matches(y, product(-3, same.t(), identity_reference(12), 1, y.initial())));
  }
  EXPECT_ERROR(ShapeError, axpy(1, a, Matrix<double>::zeros(17, 12)), "axpy", "12x17", "17x12");
}

TEST(SparseAlgebra, ScalesRowsColumnsAndAll) {
  SparseReference same = lumpy(12, 17, 5);
  auto a = same.as<float>();
  const SampleVector<float> by_row(12, Arrangement::padded), by_col(17);
  a.scale_rows(by_row);
  a.scale_cols(by_col);
  scal(4, a);
  for (auto& [row, col, value] : same.entries) value *= 4 * by_row.initial()[row] * by_col.initial()[col];
  EXPECT_TRUE(near(a.to_dense(), same.dense(), 2));
  EXPECT_ERROR(ShapeError, a.scale_rows(by_col), "scale_rows", "17", "12x17");
}

/// Whether products with `a` and its transpose are `factor` times those with `same`.
testing::AssertionResult acts_as(const CsrMatrix<float>& a, const SparseReference& same, double factor) {
  const SampleVector<float> x(same.rows), y(same.cols);
  const auto plain = matches(matmul(a, y), product(factor, same, y.initial().t()));
  return plain ? matches(matmul(a.t(), x), product(factor, same.t(), x.initial().t())) : plain;
}

TEST(SparseValues, NothingKeptGoesStale) {
  for (const SparseReference& same : {lumpy(20, 30, 6), banded_sparse(30, {-1, 0, 1})}) {
    auto a = same.as<float>();
    EXPECT_TRUE(acts_as(a, same, 1));
    scal(2, a);
    EXPECT_TRUE(acts_as(a, same, 2));
    a.scale_rows(Vector<float>::full(same.rows, 2));
    EXPECT_TRUE(acts_as(a, same, 4));
    EXPECT_TRUE(acts_as(a.with_values(Vector<float>(std::as_const(a).values() * 8)), same, 32));
    auto values = a.values();
    for (const double factor : {8, 16}) {
      values *= 2;
      EXPECT_TRUE(acts_as(a, same, factor));
    }
  }
}

TEST(SparseValues, WrappedValuesMayChangeAndNeedNoAlignment) {
  for (const SparseReference& same : {lumpy(20, 30, 6), banded_sparse(300, {-1, 0, 1})}) {
    const auto arrays = same.as<float>().to_csr<int>();
    SampleVector<int> columns(arrays.indices, Arrangement::offset);
    SampleVector<float> values(arrays.values, Arrangement::offset);
    const auto a = CsrMatrix<float>::wrap(same.rows, same.cols, values.size(), arrays.offsets.data(), columns.data(),
                                          values.data());
    EXPECT_TRUE(acts_as(a, same, 1));
    values *= 2;
    EXPECT_TRUE(acts_as(a, same, 2));
  }
}

TEST(SparseValues, NewValuesShareThePattern) {
  const auto a = poisson<float>(2);
  const auto wide = a.with_values(Vector<double>(cast<double>(a.values())));
  EXPECT_EQ(wide.col_indices().data(), a.col_indices().data());
  EXPECT_EQ(wide.to_triplets(), poisson<double>(2).to_triplets());
  EXPECT_ERROR(ShapeError, a.with_values(Vector<float>::zeros(5)), "with_values", "32", "5");
}

TEST(SparseValues, AGraphSeesThemAsTheyAreAtEachReplay) {
  const SparseReference same = lumpy(20, 30, 6);
  auto a = same.as<float>();
  const SampleVector<float> x(20), y(30);
  const Graph multiply = Graph::record([&] { gemv(1, a.t(), x, 0, y); });
  const Graph twice = Graph::record([&] { scal(2, a); });
  for (const double factor : {2, 4}) {
    twice.replay();
    multiply.replay();
    EXPECT_TRUE(matches(y, product(factor, same.t(), x.initial().t())));
    EXPECT_TRUE(acts_as(a, same, factor));
  }
}

TEST(SparseAlgebra, SymmetryAllowsForRoundingAlone) {
  const auto with = [](double above, double below, double corner = 1) {
    return is_symmetric(CsrMatrix<double>::from_triplets(
        3, 3, {{0, 0, corner}, {0, 1, above}, {1, 0, below}, {1, 1, corner}, {2, 0, 0}}));
  };
  EXPECT_TRUE(with(0.1, std::nextafter(0.1, 1)));
  EXPECT_TRUE(with(1e-17, -1e-17));
  EXPECT_TRUE(with(0.1, std::nextafter(0.1, 1), 0));
  EXPECT_FALSE(with(1e-17, -1e-17, 1e-12));
  EXPECT_FALSE(with(0.1, 0.1 + 1e-9));
  EXPECT_FALSE(with(1e200, 2e200, 1e200));
  EXPECT_FALSE(is_symmetric(CsrMatrix<double>::from_triplets(2, 2, {{0, 1, 1}})));
  EXPECT_FALSE(is_symmetric(CsrMatrix<double>::zeros(2, 3)));
}

}  // namespace
}  // namespace gable::test
