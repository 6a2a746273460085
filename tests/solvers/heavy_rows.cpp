// Systems whose rows differ so much in size that the plain residual says nothing of the light ones.
#include <gable/complex.hpp>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

constexpr int64_t unknowns = 100;

/// The 1-D Laplacian, whose end values 1 and 2 are fixed by a penalty.
template <class T>
struct Rod {
  explicit Rod(double penalty) {
    a.diagonal() = 2;
    a.block(1, 0, unknowns - 1, unknowns - 1).diagonal() = -1;
    a.block(0, 1, unknowns - 1, unknowns - 1).diagonal() = -1;
    a(0, 0) = a(unknowns - 1, unknowns - 1) = static_cast<T>(2 + penalty);
    b[0] = static_cast<T>(penalty);
    b[unknowns - 1] = static_cast<T>(2 * penalty);
  }

  template <class Solve>
  void expect_line(const Solve& solve, double error) const {
    auto x = zeros_like(b);
    const SolveReport report = solve(b, x);
    EXPECT_TRUE(report.converged) << to_string(report.reason) << " after " << report.iterations;
    EXPECT_LT(max(abs(x - (1 + arange<detail::RealOf<T>>(unknowns) / (unknowns - 1)))), error);
  }

  template <class A>
  void expect_lines(const A& matrix, double error, const SolveOptions& options = {}) const {
    expect_line([&](auto& b, auto& x) { return cg(matrix, b, x, options); }, error);
    expect_line([&](auto& b, auto& x) { return bicgstab(matrix, b, x, options); }, error);
    if (!on_emulator()) expect_line([&](auto& b, auto& x) { return gmres(matrix, b, x, options); }, error);
  }

  Matrix<T> a = Matrix<T>::zeros(unknowns, unknowns);
  Vector<T> b = Vector<T>::zeros(unknowns);
};

TEST(HeavyRows, APenaltyDoesNotHideTheOtherRows) {
  for (const double penalty : {1e12, 1e30}) {
    SCOPED_TRACE(penalty);
    const Rod<double> rod(penalty);
    const auto sparse = CsrMatrix<double>::from_dense(rod.a);
    rod.expect_lines(sparse, 2e-5);
    const Tuning passes("cg.resident", 0);
    rod.expect_line([&](auto& b, auto& x) { return cg(sparse, b, x); }, 2e-5);
  }
}

TEST(HeavyRows, WhateverTheTypeTheStorageAndThePreconditioner) {
  const Rod<double> rod(1e12);
  const auto packed = SymmetricPacked<double>::from_dense(rod.a);
  rod.expect_line([&](auto& b, auto& x) { return cg(packed, b, x); }, 2e-5);
  if (on_emulator()) return;
  rod.expect_lines(rod.a, 2e-5);
  rod.expect_lines(packed, 2e-5, {.preconditioner = Preconditioner::block_jacobi(4)});
  rod.expect_lines(CsrMatrix<double>::from_dense(rod.a), 2e-5, {.preconditioner = Preconditioner::none()});
  for (const double penalty : {1e8, 1e12, 1e30}) {
    SCOPED_TRACE(penalty);
    const Rod<float> single(penalty);
    single.expect_lines(CsrMatrix<float>::from_dense(single.a), 0.04);
  }
  const Rod<std::complex<double>> complex(1e12);
  complex.expect_lines(CsrMatrix<std::complex<double>>::from_dense(complex.a), 2e-5);
}

TEST(HeavyRows, RowsOfEverySizeAreAllSolved) {
  auto a = poisson<double>(5);
  const Vector<double> sizes = pow(10.0, cast<double>(arange(a.rows()) / 25 * 4));
  a.scale_rows(sizes);
  const SampleVector<double> expected(a.rows());
  const auto b = matmul(a, expected);
  for (const bool by_gmres : {false, true}) {
    auto x = zeros_like(b);
    const SolveReport report = by_gmres ? gmres(a, b, x) : bicgstab(a, b, x);
    EXPECT_TRUE(report.converged) << to_string(report.reason);
    EXPECT_LT(max(abs(x - expected)), 1e-6);
  }
}

TEST(HeavyRows, ASolveThatIsCutShortHasNotConverged) {
  const Rod<double> rod(1e12);
  auto x = zeros_like(rod.b);
  const SolveReport report = cg(CsrMatrix<double>::from_dense(rod.a), rod.b, x, {.max_iterations = 5});
  EXPECT_LT(report.residual, 1e-8);
  EXPECT_FALSE(report.converged);
  EXPECT_EQ(report.reason, StopReason::max_iterations);
}

TEST(HeavyRows, AUnitLoadOnTheStiffestRowIsWithinReach) {
  if (on_emulator()) GTEST_SKIP() << "too slow";
  DATA_OR_SKIP(path, "mtx/bcsstk13.mtx.gz");
  const auto a = load<CsrMatrix<double>>(path);
  auto b = Vector<double>::zeros(a.rows()), x = zeros_like(b);
  b[argmax(a.diagonal()).value()] = 1;
  const SolveReport report = cg(a, b, x);
  EXPECT_TRUE(report.converged) << to_string(report.reason);
  EXPECT_LE(residual_of({a.rows(), a.cols(), a.to_triplets()}, b, x), 1.001e-8);
}

TEST(HeavyRows, ASolveThatThrowsLeavesTheFirstGuess) {
  const auto a = poisson<double>(4);
  auto x = Vector<double>::full(a.rows(), 1);
  const auto give_up = [](const SolveProgress&) { throw std::runtime_error("enough"); };
  EXPECT_ERROR(std::runtime_error, cg(a, x, x, {.callback = give_up, .check_every = 2}), "enough");
  EXPECT_EQ(x.to_vector(), std::vector<double>(a.rows(), 1));
}

}  // namespace
}  // namespace gable::test
