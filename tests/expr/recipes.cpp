#include <algorithm>

#include "expr/common.hpp"

// What Kaldi has a kernel for, each in a line or two. docs/migrating.md lists the same recipes.
namespace gable::test {
namespace {

using Rows = std::initializer_list<std::initializer_list<Wide>>;

testing::AssertionResult gives(const Expr<double>& value, Rows expected) {
  return near(Matrix<double>(value), Reference::from_rows(expected), 8, 1);
}

class Recipes : public testing::Test {
 protected:
  void SetUp() override {
    if (on_emulator()) GTEST_SKIP() << "other tests cover these kernels, each of which is slow to compile here";
  }

  Matrix<double> a = Matrix<double>::from_rows({{1, -2, 3, 4}, {0, 6, -8, 2}});
  Matrix<double> b = Matrix<double>::from_rows({{1, 2, 1, 2}, {4, 6, 2, -1}});
  Matrix<double> s = Matrix<double>::from_rows({{1, 2}, {3, 4}});
  Vector<int64_t> labels = Vector<int64_t>::from({2, 1});
};

TEST_F(Recipes, ScaleSetAndAdd) {
  s *= 2;
  s += 1;
  s += 0.5 * s.t();
  EXPECT_TRUE(gives(s, {{4.5, 8.5}, {9.5, 13.5}}));
  s.row(0) = 0;
  s.block(1, 0, 1, 2) = a.block(0, 2, 1, 2);
  EXPECT_TRUE(gives(s, {{0, 0}, {3, 4}}));
}

TEST_F(Recipes, SumsAndProducts) {
  EXPECT_EQ(sum(a, Per::row).to_vector(), (std::vector<double>{6, 0}));
  EXPECT_EQ(sum(a, Per::col).to_vector(), (std::vector<double>{1, 4, -5, 6}));
  EXPECT_EQ(sum(s * s.t()).value(), trace(matmul(s, s)).value());
  EXPECT_EQ(sum(a * b, Per::row).to_vector(), (std::vector<double>{8, 18})) << "the diagonal of A Bᵀ";
}

TEST_F(Recipes, VectorsIntoRowsAndColumns) {
  EXPECT_TRUE(gives(a * b.row(0) + s.col(0).as_column(), {{2, -3, 4, 9}, {3, 15, -5, 7}}));
}

TEST_F(Recipes, ElementWise) {
  EXPECT_TRUE(gives(maximum(a, b) * minimum(a, b) / b + (a == b), {{2, -2, 3, 4}, {0, 7, -8, 2}}));
  EXPECT_TRUE(gives(log(exp(pow(s, 2))) + 1 / s, {{2, 4.5}, {9 + 1.0L / 3, 16.25}}));
  EXPECT_TRUE(gives(minimum(maximum(a, -1), 3), {{1, -1, 3, 3}, {0, 3, -1, 2}})) << "Kaldi's floor and ceiling";
  EXPECT_TRUE(gives(a > 0, {{1, 0, 1, 1}, {0, 1, 0, 1}})) << "Heaviside";
  EXPECT_TRUE(gives(where(b == 2, 9, b), {{1, 9, 1, 9}, {4, 6, 9, -1}}));
}

/// Whether `gradient` is that of sum(b f(a)), by central differences.
testing::AssertionResult is_gradient(const Expr<double>& gradient, const Matrix<double>& a, const Matrix<double>& b,
                                     const std::function<Expr<double>(const Matrix<double>&)>& f) {
  auto x = a.clone();
  return near(Matrix<double>(gradient),
              tabulated(a.rows(), a.cols(),
                        [&](int64_t i, int64_t j) {
                          const auto at = [&](double step) {
                            x(i, j) = a(i, j).value() + step;
                            return sum(b * f(x)).value();
                          };
                          const double slope = (at(1e-5) - at(-1e-5)) / 2e-5;
                          x(i, j) = a(i, j);
                          return slope;
                        }),
              1e8, 1);
}

TEST_F(Recipes, ActivationsAndTheirDerivatives) {
  a += 0.5;
  const auto slopes = b.row(0);
  const auto f = [&](const auto& x) { return sigmoid(x) + tanh(x) + softplus(x) + where(x > 0, x, slopes * x); };
  const auto derivative = sigmoid(a) * (1 - sigmoid(a)) + (1 - square(tanh(a))) + sigmoid(a) + where(a > 0, 1, slopes);
  EXPECT_TRUE(is_gradient(b * derivative, a, b, f));
}

TEST_F(Recipes, DerivativesOfSoftmax) {
  Matrix<double> y = softmax(a, Per::row);
  EXPECT_TRUE(is_gradient(y * (b - sum(b * y, Per::row)), a, b, [](const auto& x) { return softmax(x, Per::row); }));
  y = log_softmax(a, Per::row);
  EXPECT_TRUE(is_gradient(b - exp(y) * sum(b, Per::row), a, b, [](const auto& x) { return log_softmax(x, Per::row); }));
}

TEST_F(Recipes, CrossEntropyFromLabels) {
  const auto one_hot = Matrix<double>::from_rows({{0, 0, 1, 0}, {0, 1, 0, 0}});
  const auto loss = [](const auto& x) { return -log_softmax(x, Per::row); };
  EXPECT_TRUE(is_gradient(softmax(a, Per::row) - (col_index(a) == labels.as_column()), a, one_hot, loss));
  EXPECT_DOUBLE_EQ(sum(gather(loss(a), arange(2), labels)), sum(one_hot * loss(a)));
}

TEST_F(Recipes, NormalizeRowsAndPoolGroupsOfColumns) {
  const auto pairs = a.reshaped(4, 2);
  EXPECT_TRUE(gives(pairs.block(1, 0, 2, 2) / norm(pairs.block(1, 0, 2, 2), Per::row), {{0.6L, 0.8L}, {0, 1}}));
  auto pooled = Matrix<double>::uninitialized(2, 2);
  pooled.flat() = max(pairs, Per::row);
  EXPECT_TRUE(gives(pooled, {{1, 4}, {6, 2}}));
  pooled.flat() = pow(sum(pow(abs(pairs), 3), Per::row), 1.0 / 3);
  EXPECT_TRUE(gives(pooled, {{std::cbrt(9.0L), std::cbrt(91.0L)}, {6, std::cbrt(520.0L)}}));
}

TEST_F(Recipes, LookUpEachRowsMaximum) {
  const auto best = argmax(a, Per::row);
  EXPECT_EQ(best.to_vector(), (std::vector<int64_t>{3, 1}));
  EXPECT_EQ(gather(b, arange(2), best).to_vector(), (std::vector<double>{2, 6}));
}

TEST_F(Recipes, AddGatheredRows) {
  a += 2 * gather_rows(b, Vector<int32_t>::from({-1, 0}));
  EXPECT_TRUE(gives(a, {{1, -2, 3, 4}, {2, 10, -6, 6}}));
}

TEST_F(Recipes, SumRangesOfColumnsOrRows) {
  const auto first = Vector<int64_t>::from({0, 1, 2}), end = Vector<int64_t>::from({2, 4, 2});
  EXPECT_TRUE(gives(sum_ranges(a, first, end, Per::row), {{-1, 5, 0}, {6, 0, 0}}));
  auto sums = Matrix<double>::zeros(2, 2);
  scatter_add_rows(a.t(), arange(4) / 3, sums);
  EXPECT_TRUE(gives(sums, {{2, -2}, {4, 2}}));
}

TEST_F(Recipes, SpliceNeighbouringFrames) {
  const auto k = arange(2 * 3);
  const auto frames = gather_rows(s, clamp(k / 3 + k % 3 - 1, 0, 1));
  EXPECT_TRUE(gives(frames.reshaped(2, 6), {{1, 2, 1, 2, 3, 4}, {1, 2, 3, 4, 3, 4}}));
}

TEST_F(Recipes, ShuffleRows) {
  const Vector<double> x = arange<double>(100);
  const std::vector<double> shuffled = gather_rows(x.as_column(), Generator(1).permutation(100)).to_vector();
  EXPECT_TRUE(std::ranges::is_permutation(shuffled, x.to_vector()));
  EXPECT_FALSE(std::ranges::is_sorted(shuffled));
}

TEST_F(Recipes, DiagonalsAndTriangles) {
  s.diagonal() += 10;
  EXPECT_EQ(trace(s).value(), 25);
  s = where(row_index(s) >= col_index(s), s, s.t());
  EXPECT_TRUE(gives(s, {{11, 3}, {3, 14}}));
  EXPECT_TRUE(allclose(s, s.t()).value());
  s = where(row_index(s) >= col_index(s), s, 0);
  EXPECT_TRUE(gives(s, {{11, 0}, {3, 14}}));
  EXPECT_FALSE(allclose(s, s.t()).value());
}

}  // namespace
}  // namespace gable::test
