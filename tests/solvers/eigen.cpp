#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "solvers/problems.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

/// Of `poisson(side)`, ascending. Most come three or six times.
std::vector<double> poisson_spectrum(int side) {
  const auto wave = [&](int k) { return 2 - 2 * std::cos(std::numbers::pi * (k % side + 1) / (side + 1)); };
  std::vector<double> values(side * side * side);
  for (int k = 0; k < std::ssize(values); ++k) values[k] = wave(k) + wave(k / side) + wave(k / side / side);
  std::ranges::sort(values);
  return values;
}

/// The values are those expected, and the vectors are orthonormal in B and go with them.
template <class T, class A, class B>
testing::AssertionResult are_pairs(const Eigh<T>& found, std::span<const double> expected, const A& a, const B& b,
                                   double tolerance = 1e-9) {
  const Reference values = found.values();
  const double size = std::max(std::abs(expected.front()), std::abs(expected.back()));
  for (std::size_t k = 0; k < expected.size(); ++k) {
    if (!(std::abs(values[k] - expected[k]) <= tolerance * size))
      return testing::AssertionFailure() << "value " << k << " is " << values[k] << ", not " << expected[k];
  }
  const Matrix<T> weighted = matmul(b, found.vectors());
  const double residual = max(abs(matmul(a, found.vectors()) - weighted * cast<T>(found.values()))).value();
  Matrix<T> gram = matmul(found.vectors().adjoint(), weighted);
  gram.diagonal() -= 1;
  if (residual <= tolerance * size && max(abs(gram)).value() <= tolerance / 100) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the residual is " << residual << ", and the Gram matrix off by "
                                     << max(abs(gram)).value();
}

class Eigsh : public testing::Test {
 protected:
  const int side = on_emulator() ? 5 : 14;
  const CsrMatrix<double> a = poisson<double>(side), ones = CsrMatrix<double>::identity(a.rows());
  const std::vector<double> all = poisson_spectrum(side);
  const std::span<const double> spectrum = all;
};

TEST_F(Eigsh, FindsEachCopyAtBothEnds) {
  EXPECT_TRUE(are_pairs(eigsh(a, 9, {.which = Which::smallest}), spectrum.first(9), a, ones));
  EXPECT_TRUE(are_pairs(eigsh(a, 9), spectrum.last(9), a, ones));
  if (on_emulator()) return;
  const Tuning by_multigrid{{"direct.few_rows", 0}, {"direct.cheap_flops", 0}};
  EXPECT_TRUE(are_pairs(eigsh(a, 10, {.which = Which::smallest}), spectrum.first(10), a, ones));
}

TEST_F(Eigsh, FindsThoseNearestAShiftEvenIfItIsOne) {
  // The seventh to the tenth are equally far from the eigenvalue, on both sides of it.
  for (const auto& asked : {std::pair{all[5] + 0.01, 7}, {all[5], 10}}) {
    const double shift = asked.first;
    std::vector<double> nearest = all;
    std::ranges::stable_sort(nearest, {}, [&](double value) { return std::abs(value - shift); });
    nearest.resize(asked.second);
    std::ranges::sort(nearest);
    EXPECT_TRUE(are_pairs(eigsh(a, asked.second, {.shift = shift}), nearest, a, ones, 1e-8));
  }
}

TEST_F(Eigsh, TakesAMassMatrixADenseMatrixAndAnOperator) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  const auto mass = add(1, ones, 0.1, a);
  std::vector<double> damped = all;
  for (double& value : damped) value /= 1 + 0.1 * value;
  const auto product = linear_operator<double>(a.rows(), [&](auto x, auto y) { gemv(1, a, x, 0, y); });
  EXPECT_TRUE(are_pairs(eigsh(a, 4, {.which = Which::smallest, .mass = &mass}), std::span(damped).first(4), a, mass));
  EXPECT_TRUE(are_pairs(eigsh(a, 4, {.mass = &mass}), std::span(damped).last(4), a, mass));
  EXPECT_TRUE(
      are_pairs(eigsh(product, 4, {.which = Which::smallest, .mass = &mass}), std::span(damped).first(4), a, mass));
  EXPECT_TRUE(are_pairs(eigsh(product, 4, {.shift = all[0] - 0.01}), spectrum.first(4), a, ones));
  const auto small = poisson<double>(7);
  const auto identity = CsrMatrix<double>::identity(343);
  const std::vector<double> its = poisson_spectrum(7);
  for (const int count : {1, 343})
    EXPECT_TRUE(are_pairs(eigsh(small.to_dense(), count), std::span(its).last(count), small, identity));
}

TEST_F(Eigsh, CopesWithSingularIndefiniteAndPenalizedMatrices) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  constexpr int n = 3000;
  const auto expect_waves = [&](double end, double less, Which which, int first, double denominator) {
    SparseReference line = banded_sparse(n, {-1, 0, 1});
    for (auto& [row, col, value] : line.entries) value = row != col ? -1 : (row % (n - 1) == 0 ? end : 2) - less;
    const Reference found = eigsh(line.as<double>(), 5, {.which = which}).values();
    for (int k = 0; k < 5; ++k)
      EXPECT_NEAR(found[k], 4 * std::pow(std::sin(std::numbers::pi * (first + k) / (2 * denominator)), 2) - less, 1e-13)
          << end << ' ' << less;
  };
  expect_waves(1, 0, Which::smallest, 0, n);
  expect_waves(2, 1, Which::smallest, 1, n + 1);
  expect_waves(2, 0, Which::largest, n - 4, n + 1);
  expect_waves(1e30, 0, Which::smallest, 1, n - 1);
  EXPECT_TRUE(near(eigsh(CsrMatrix<double>::zeros(99, 99), 3).values(), Reference(3), 1, 1e-4));
  EXPECT_TRUE(are_pairs(eigsh(ones, 3, {.which = Which::smallest}), std::vector<double>(3, 1), ones, ones));
}

TEST_F(Eigsh, TakesComplexSinglePrecision) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  using Complex = std::complex<float>;
  std::vector<Triplet<Complex>> entries;
  for (const auto& [row, col, value] : a.to_triplets())
    entries.push_back({row, col, Complex(value * std::polar(1.0, 0.3 * static_cast<double>(row - col)))});
  const auto turned = CsrMatrix<Complex>::from_triplets(a.rows(), a.cols(), entries),
             identity = CsrMatrix<Complex>::identity(a.rows());
  EXPECT_TRUE(are_pairs(eigsh(turned, 4, {.which = Which::smallest}), spectrum.first(4), turned, identity, 2e-4));
  EXPECT_TRUE(are_pairs(eigsh(turned, 4), spectrum.last(4), turned, identity, 2e-4));
}

TEST_F(Eigsh, IsNeverSilentlyWrong) {
  EXPECT_ERROR(NumericalError, eigsh(a, 9, {.max_iterations = 1}), "eigsh", "did not converge");
  EXPECT_ERROR(NumericalError, eigsh(lumpy(9, 9, 4).as<double>(), 1), "not symmetric");
  EXPECT_ERROR(ArgumentError, eigsh(a, a.rows() + 1), "asked for");
  EXPECT_ERROR(ArgumentError, eigsh(a, 1, {.which = Which::largest, .shift = 1}), "shift");
  const auto negative = add(-1, ones, 0, ones);
  EXPECT_ERROR(NumericalError, eigsh(a, 9, {.mass = &negative}), "mass matrix", "positive definite");
  EXPECT_EQ(eigsh(a, 0).vectors().rows(), a.rows());
}

TEST(Svds, KeepsTheDigitsOfSmallValues) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  const Matrix<double> left = qr(SampleMatrix<double>(300, 12)).q(), right = qr(SampleMatrix<double>(90, 12)).q();
  const Vector<double> sizes = 1e200 * pow(0.1, arange<double>(12));
  const Matrix<double> a = matmul(Matrix<double>(left * sizes), right.t());
  const auto sparse = CsrMatrix<double>::from_dense(a);
  const auto callable = linear_operator<double>(
      300, 90, [&](auto x, auto y) { gemv(1, a, x, 0, y); }, [&](auto x, auto y) { gemv(1, a.t(), x, 0, y); });
  const auto expect_triplets = [&](const Svd<double>& found, MatrixView<const double> same) {
    EXPECT_LE(max(abs(found.s().segment(0, 12) - sizes)).value(), 1e186);
    EXPECT_LE(max(abs(matmul(Matrix<double>(found.u() * found.s()), found.v().t()) - same)).value(), 1e186);
    EXPECT_NEAR(norm(matmul(found.u().t(), found.u())).value(), std::sqrt(14), 1e-13);
  };
  expect_triplets(svds(a, 14), a);
  expect_triplets(svds(sparse.t(), 14), a.t());
  expect_triplets(svds(callable, 14), a);
  EXPECT_ERROR(ArgumentError, svds(linear_operator<double>(90, [](auto x, auto y) { y = x; }), 2),
               "conjugate transpose");
}

TEST(Svds, FindsCloseAndRepeatedValues) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  const std::vector<double> all = poisson_spectrum(12);
  const auto a = poisson<float>(12);
  const Reference found = svds(a, 6).s();
  for (int k = 0; k < 6; ++k) EXPECT_NEAR(found[k], all.rbegin()[k], 2e-5);
  EXPECT_ERROR(NumericalError, svds(a, 6, {.max_iterations = 1}), "svds", "did not converge");
}

}  // namespace
}  // namespace gable::test
