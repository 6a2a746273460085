#include <complex>

#include "solvers/problems.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(IncompleteFactors, MultiplyToTheMatrixAtItsEntries) {
  SparseReference same = plane(11);
  for (auto& [row, col, value] : same.entries) value *= col > row ? 0.75 : 1;
  const auto m = incomplete_lu(same.as<double>());
  Reference l = m.factors().to_dense(), u = l;
  for (int64_t i = 0; i < same.rows; ++i) {
    for (int64_t j = 0; j < same.cols; ++j) (j < i ? u : l)(i, j) = i == j;
  }
  const Reference whole = product(1, l, u).value;
  for (const auto& [row, col, value] : same.entries) ASSERT_NEAR(whole(row, col), value, 1e-14) << row << ' ' << col;
  EXPECT_EQ(m.factors().entries(), std::ssize(same.entries));
  EXPECT_EQ(m.shift(), 0);

  const SampleMatrix<double> r(same.rows, 2, Arrangement::padded), z(same.rows, 2, Arrangement::col_major);
  m.apply(r, z);
  EXPECT_TRUE(near(r, product(1, whole, z).value, 64, 1));
}

TEST(IncompleteFactors, HalveTheIterationsOfJacobiAndFollowNewValues) {
  const SparseReference same = plane(16, true, [](int64_t x, int64_t y, int) { return 1 + (x + y) % 5; });
  const auto a = same.as<double>();
  const auto b = right_side(same);
  auto x = zeros_like(b);
  const int64_t most = cg(a, b, x).iterations / 2;
  auto m = incomplete_cholesky(plane(16).as<double>());
  m.update(a);
  for (const Preconditioner& each :
       {Preconditioner(m), Preconditioner::incomplete_cholesky(), Preconditioner::incomplete_lu()}) {
    x = 0;
    EXPECT_TRUE(solved_within(most, cg(a, b, x, {.preconditioner = each}), same, b, x));
  }
}

TEST(IncompleteFactors, SurviveZeroAndNegativePivots) {
  // Kershaw's matrix is positive definite, and the last pivot of its IC(0) is negative.
  const auto kershaw = CsrMatrix<double>::from_dense(
      Matrix<double>::from_rows({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}}));
  const auto hollow = CsrMatrix<double>::from_dense(
      Matrix<double>::from_rows({{0, 1, 0, 0}, {2, 0, 1, 0}, {0, 3, 0, 1}, {0, 0, 4, 0}}));
  const auto b = Vector<double>::from({1, 2, 3, 4});
  auto x = zeros_like(b), y = zeros_like(b);
  const auto definite = incomplete_cholesky(kershaw), regular = incomplete_lu(hollow);
  EXPECT_GT(definite.shift(), 0);
  EXPECT_GT(min(definite.factors().diagonal()).value(), 0);
  EXPECT_TRUE(cg(kershaw, b, x, {.preconditioner = definite}).converged);
  EXPECT_TRUE(gmres(hollow, b, y, {.preconditioner = regular}).converged);
  EXPECT_ERROR(NumericalError, incomplete_cholesky(hollow), "not symmetric", "incomplete_lu");
}

TEST(IncompleteFactors, AreExactForAComplexTridiagonalMatrix) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  using Complex = std::complex<double>;
  std::vector<Triplet<Complex>> entries;
  for (const auto& [row, col, value] : banded_sparse(500, {-1, 0, 1}).entries)
    entries.push_back({row, col, {row == col ? 5 : value, 1}});
  const auto a = CsrMatrix<Complex>::from_triplets(500, 500, entries);
  const SampleVector<Complex> x(500);
  auto b = matmul(a.adjoint(), x);
  incomplete_lu(a.adjoint()).apply(b, b);
  EXPECT_TRUE(near(b, x, 16, 1));
}

}  // namespace
}  // namespace gable::test
