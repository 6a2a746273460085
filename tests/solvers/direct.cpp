#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>

#include "solvers/problems.hpp"
#include "support/complex.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

/// Each element of B − A X is within 30 ε of |A| |X|'s largest.
testing::AssertionResult is_backward_stable(const SparseReference& a, const Reference& b, const Reference& x,
                                            Wide eps = epsilon(detail::DType::float64)) {
  const bool is_vector = b.rows() == 1 && a.rows > 1;
  const Expected rest = product(-1, a, is_vector ? x.t() : x, 1, is_vector ? b.t() : b);
  const Wide largest = std::ranges::max(rest.magnitude);
  for (const Wide left : rest.value) {
    if (!(std::abs(left) <= 30 * eps * largest))
      return testing::AssertionFailure() << left / (eps * largest) << " ε are left";
  }
  return testing::AssertionSuccess();
}

/// A + Aᵀ, with a diagonal that dominates it.
SparseReference definite_from(const SparseReference& a) {
  const Reference whole = a.dense();
  SparseReference made{a.rows, a.cols};
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.cols; ++j) {
      const auto value = static_cast<float>(i == j ? 2 * a.rows : whole(i, j) + whole(j, i));
      if (value != 0) made.entries.push_back({i, j, value});
    }
  }
  return made;
}

SparseReference diagonal_of(SparseReference a) {
  std::erase_if(a.entries, [](const auto& entry) { return entry.row != entry.col; });
  return a;
}

TEST(SparseCholesky, SolvesForFrontsOfEverySize) {
  const auto filled = [](int64_t n, int64_t length) {
    return definite_from(random_sparse(n, n, [=](int64_t) { return length; }));
  };
  for (const SparseReference& same : {plane(on_emulator() ? 24 : 150), filled(64, 64), filled(129, 129), filled(330, 5),
                                      definite_from(lumpy(100, 100, 2)), diagonal_of(plane(5)), plane(1)}) {
    SCOPED_TRACE(same.rows);
    const auto a = same.as<double>();
    const auto factors = cholesky(a);
    const SampleVector<double> b(same.rows, Arrangement::reversed);
    EXPECT_TRUE(is_backward_stable(same, b, factors.solve(b)));
    const SampleMatrix<double> many(same.rows, same.rows < 100 ? 35 : 3, Arrangement::strided);
    factors.solve_in_place(many);
    EXPECT_TRUE(is_backward_stable(same, many.initial(), many));
    if (same.rows > 330) continue;
    const double expected = cholesky(a.to(Device::cpu()).to_dense()).log_determinant().value();
    EXPECT_NEAR(factors.log_determinant().value(), expected, 1e-13 * std::abs(expected));
  }
}

TEST(SparseCholesky, FillsLessByDissectionAndLeavesTheUsersRandomNumbersAlone) {
  const auto a = poisson<double>(on_emulator() ? 6 : 24);
  const int64_t by_degree = cholesky(a).entries();
  std::srand(5);  // NOLINT(cert-msc51-cpp)
  const int expected = std::rand();
  std::srand(5);  // NOLINT(cert-msc51-cpp)
  const Tuning always("direct.dissection_flops", 0);
  const auto factors = cholesky(a);
  EXPECT_EQ(std::rand(), expected);
  EXPECT_TRUE(on_emulator() || factors.entries() < by_degree);
  const SampleVector<double> b(a.rows());
  EXPECT_TRUE(is_backward_stable({a.rows(), a.cols(), a.to_triplets()}, b, factors.solve(b)));
  EXPECT_TRUE(same_bits(factors.solve(b), cholesky(a).solve(b)));
}

TEST(SparseCholesky, TakesSingleAndComplexNumbersAndALowerTriangle) {
  const SparseReference same = definite_from(random_sparse(150, 150, [](int64_t) { return 9; }));
  SparseReference half = same;
  std::erase_if(half.entries, [](const auto& entry) { return entry.col > entry.row; });
  const SampleVector<float> b(150);
  EXPECT_TRUE(is_backward_stable(same, b, cholesky(half.as<float>()).solve(b), epsilon(detail::DType::float32)));
  EXPECT_ERROR(NumericalError, cholesky(half.t().as<float>()), "not symmetric");

  const auto expect_solved = [&]<class T>(T) {
    std::vector<Triplet<T>> entries;
    entries.reserve(same.entries.size());
    for (const auto& [row, col, value] : same.entries)
      entries.push_back({row, col, T(value, value * (row < col ? 1 : row > col ? -1 : 0))});
    const auto a = CsrMatrix<T>::from_triplets(150, 150, entries);
    const SampleMatrix<T> x(150, 2);
    EXPECT_TRUE(near(cholesky(a.t()).solve(matmul(a.t(), x)), x, 32, 1));
  };
  expect_solved(std::complex<double>());
  if (!on_emulator()) expect_solved(std::complex<float>());
}

TEST(SparseCholesky, RefactorsAndKeepsItsFactorsIfThatFails) {
  const SparseReference same = plane(9, true, [](int64_t x, int64_t y, int) { return 1 + x * y; });
  auto a = same.as<double>();
  auto factors = cholesky(plane(9).as<double>());
  factors.refactor(a);
  a.values()[a.entries() - 1] = -1;
  EXPECT_ERROR(NumericalError, factors.refactor(a), "row 80", "not positive definite");
  a.values()[1] = 5;
  EXPECT_ERROR(NumericalError, factors.refactor(a), "not symmetric");
  const auto other = CsrMatrix<double>::identity(81);
  EXPECT_ERROR(ArgumentError, factors.refactor(other), "pattern");
  const SampleVector<double> b(81);
  EXPECT_TRUE(is_backward_stable(same, b, factors.solve(b)));
  EXPECT_ERROR(ShapeError, factors.solve(Vector<double>::zeros(80)), "81x81", "80");
  EXPECT_EQ(cholesky(CsrMatrix<double>::zeros(0, 0)).log_determinant().value(), 0);
}

TEST(SparseCholesky, RefusesAtOnceWhatWillNotFitAndSolveIteratesInstead) {
  if (on_emulator()) GTEST_SKIP() << "too slow";
  const auto a = poisson<double>(36);
  const auto b = Vector<double>::full(a.rows(), 1);
  const Tuning prefers_to_factor("direct.cheap_flops", INT32_MAX);
  trim_memory();
  set_memory_limit(memory_usage().reserved + (48 << 20));
  EXPECT_ERROR(MemoryError, cholesky(a), "cholesky", "takes", "MiB");
  Vector<double> x;
  EXPECT_NO_THROW(x = solve(a, b));
  set_memory_limit(no_memory_limit);
  EXPECT_LE(max(abs(matmul(a, x) - b)).value(), 1e-10);
}

TEST(SparseLu, SolvesWithAWeakOrMissingDiagonalAndInAnyUnits) {
  for (const double diagonal : {0.0, 0.01}) {
    SparseReference same = random_sparse(100, 100, [](int64_t) { return 50; });
    for (auto& [row, col, value] : same.entries) value = row == col ? diagonal : value;
    const auto a = same.as<double>();
    const auto factors = lu(a);
    const SampleMatrix<double> b(100, 2, Arrangement::padded);
    EXPECT_TRUE(is_backward_stable(same, b, factors.solve(b)));
    const auto dense = lu(a.to(Device::cpu()).to_dense());
    EXPECT_NEAR(factors.log_determinant().value(), dense.log_determinant().value(), 1e-10);
    EXPECT_EQ(factors.determinant_sign().value(), dense.determinant_sign().value());

    auto scaled = a.clone();
    const Vector<double> by_row = exp(40 * SampleVector<double>(100)), by_col = exp(40 * SampleVector<double>(100));
    scaled.scale_rows(by_row);
    scaled.scale_cols(by_col);
    const Vector<double> x = by_col * solve(scaled, Vector<double>(by_row * b.col(0)));
    EXPECT_TRUE(near(x, factors.solve(b.col(0)), 1e5, 1));
  }
}

TEST(SparseLu, CallsASingularMatrixSo) {
  const auto dense = [](std::initializer_list<std::initializer_list<double>> rows) {
    return CsrMatrix<double>::from_dense(Matrix<double>::from_rows(rows));
  };
  EXPECT_ERROR(NumericalError, lu(dense({{1, 2, 3}, {4, 0, 0}, {5, 0, 0}})), "singular", "whatever values");
  EXPECT_ERROR(NumericalError, lu(CsrMatrix<double>::zeros(5, 5)), "singular");
  EXPECT_ERROR(NumericalError, lu(dense({{1, 1, 1}, {1, 1, 1}, {1, 1, 1}})), "singular");
  EXPECT_ERROR(NumericalError, lu(dense({{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}})), "singular");
  const auto free = plane(20, false, [](int64_t x, int64_t y, int) { return 1 / (3.0 + x + y); }).as<double>();
  EXPECT_ERROR(NumericalError, solve(free, Vector<double>::full(400, 1)), "solve", "singular");
  EXPECT_NO_THROW(lu(dense({{1, 1}, {1, 1 + 1e-13}})));
  EXPECT_ERROR(NumericalError, lu(dense({{1, NAN}, {1, 2}})), "NaN");
}

TEST(SparseSolve, GoesOnFromMethodToMethod) {
  const Tuning iterates_first{{"direct.few_rows", 0}, {"direct.cheap_flops", 0}};
  const int64_t side = on_emulator() ? 14 : 60;
  SparseReference drifting = plane(side), indefinite = drifting, dominant = drifting;
  for (auto& [row, col, value] : drifting.entries) value += col == row + 1 ? 0.25 : 0;
  for (auto& [row, col, value] : indefinite.entries) value -= row == col ? 1.7 : 0;
  for (auto& [row, col, value] : dominant.entries) value *= row == col ? 2 : 1;
  for (const SparseReference& same : {plane(side), drifting, indefinite, dominant}) {
    const SampleVector<double> b(same.rows);
    EXPECT_LE(residual_of(same, b, solve(same.as<double>(), b)), 1e-11);
  }
  EXPECT_ERROR(ShapeError, solve(CsrMatrix<double>::zeros(3, 2), Vector<double>::zeros(3)), "3x2", "least_squares");
}

TEST(SparseSolve, AcceptsTheResidualThatRoundingLeaves) {
  SparseReference line = banded_sparse(on_emulator() ? 300 : 30000, {-1, 0, 1});
  for (auto& [row, col, value] : line.entries) value = row == col ? 2 : -1;
  const auto n = static_cast<double>(line.rows);
  const auto x = solve(line.as<double>(), Vector<double>::full(line.rows, 1));
  EXPECT_NEAR(x[line.rows / 2 - 1], n / 4 * (n / 2 + 1), 1e-7 * n * n);
  const auto single = solve(line.as<float>(), Vector<float>::full(line.rows, 1));
  EXPECT_NEAR(single[line.rows / 2 - 1], n / 4 * (n / 2 + 1), 1e-3 * n * n);
}

TEST(SparseLeastSquares, FindsTheShortestBestFit) {
  SparseReference tall = random_sparse(120, 20, [](int64_t) { return 4; }), twins = tall;
  for (auto& [row, col, value] : tall.entries) value *= std::pow(4, col);
  for (auto& [row, col, value] : twins.entries) value *= col < 3 ? 16 : 1;
  for (const auto& [row, col, value] : SparseReference(twins).entries) {
    if (col == 1) twins.entries.push_back({row, 20, value / 8});
  }
  twins.cols = 22;
  for (const SparseReference& same : {tall, twins, twins.t()}) {
    const auto a = same.as<double>();
    const SampleMatrix<double> b(same.rows, 2);
    const auto expected = least_squares(a.to(Device::cpu()).to_dense(), b.to(Device::cpu()));
    const Reference x = least_squares(a, b, {.max_iterations = 500}), exact = expected;
    for (int64_t k = 0; k < x.size(); ++k) ASSERT_NEAR(x[k], exact[k], 1e-8 * std::abs(exact[k]) + 1e-24) << k;
    EXPECT_ERROR(NumericalError, least_squares(a, b, {.max_iterations = 2}), "LSMR", "2 iterations");
  }
}

}  // namespace
}  // namespace gable::test
