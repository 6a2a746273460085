#include <complex>

#include "support/support.hpp"

namespace gable::test {
namespace {

using Number = std::complex<double>;
using Entries = std::vector<Triplet<Number>>;
constexpr int64_t order = 45;

/// A band whose rows differ in scale. It is Hermitian and definite, unless `twist` turns its diagonal.
Entries complex_band(double twist = 0) {
  Entries entries;
  const auto scale = [](int64_t i) { return static_cast<double>(1 + i % 3); };
  for (int64_t i = 0; i < order; ++i) {
    entries.push_back({i, i, Number(5, twist) * scale(i) * scale(i)});
    for (const int64_t j : {i + 1, i + 7}) {
      const Number value = Number(-0.5, j == i + 1 ? 1 : -0.75) * scale(i) * scale(j);
      if (j < order) entries.insert(entries.end(), {{i, j, value}, {j, i, std::conj(value)}});
    }
  }
  return entries;
}

Vector<Number> complex_right_side() {
  std::vector<Number> b(order);
  for (int64_t i = 0; i < order; ++i) b[i] = {static_cast<double>(i % 5) - 2, static_cast<double>(i % 3)};
  return Vector<Number>::from(b);
}

/// Runs `solve(b, x)` from zero, checks x with a plain loop, and gives the iterations.
template <class T = Number, class Solve>
int64_t iterations_to_solve(const Entries& a, const Solve& solve, double tolerance = 1e-8) {
  const Vector<T> b = cast<T>(complex_right_side());
  auto x = zeros_like(b);
  const SolveReport report = solve(b, x);
  std::vector<Number> r = complex_right_side().to_vector();
  double size = 0, remainder = 0;
  for (const Number element : r) size += std::norm(element);
  const std::vector<T> found = x.to_vector();
  for (const auto& [i, j, value] : a) r[i] -= value * Number(found[j]);
  for (const Number element : r) remainder += std::norm(element);
  EXPECT_TRUE(report.converged) << to_string(report.reason);
  EXPECT_LE(std::sqrt(remainder / size), 1.05 * tolerance);
  EXPECT_NEAR(report.residual, std::sqrt(remainder / size), 0.05 * tolerance);
  // With a conjugate missing, the restarts might still arrive, but far later.
  EXPECT_LT(report.iterations, order);
  return report.iterations;
}

TEST(ComplexSolvers, CgTakesHermitianMatricesAndNoOthers) {
  const auto a = CsrMatrix<Number>::from_triplets(order, order, complex_band());
  const auto with = [&](const Preconditioner& m) {
    return iterations_to_solve(complex_band(),
                               [&](const auto& b, auto& x) { return cg(a, b, x, {.preconditioner = m}); });
  };
  EXPECT_LT(with(Preconditioner::block_jacobi(16)), with(Preconditioner::jacobi()));
  const auto symmetric = CsrMatrix<Number>::from_triplets(2, 2, {{0, 0, 3}, {0, 1, {0, 1}}, {1, 0, {0, 1}}, {1, 1, 3}});
  auto x = Vector<Number>::zeros(2);
  EXPECT_ERROR(NumericalError, cg(symmetric, x, x), "not Hermitian");
  EXPECT_ERROR(NumericalError, cg(symmetric.to_dense(), x, x), "not Hermitian");
}

TEST(ComplexSolvers, BicgstabAndGmresTakeAnyMatrixAndItsAdjoint) {
  const Entries entries = complex_band(3);
  const auto a = CsrMatrix<Number>::from_triplets(order, order, entries);
  const auto dense = a.to_dense();
  const auto steps = iterations_to_solve(entries, [&](const auto& b, auto& x) { return gmres(a, b, x); });
  EXPECT_LT(iterations_to_solve(entries, [&](const auto& b, auto& x) { return bicgstab(a, b, x); }), steps);
  const auto sparse_steps =
      iterations_to_solve(complex_band(-3), [&](const auto& b, auto& x) { return gmres(a.adjoint(), b, x); });
  EXPECT_EQ(iterations_to_solve(complex_band(-3), [&](const auto& b, auto& x) { return gmres(dense.adjoint(), b, x); }),
            sparse_steps);
}

TEST(ComplexSolvers, SinglePrecisionTakesAnOperatorAndItsOwnPreconditioner) {
  if (on_emulator()) GTEST_SKIP() << "the tests in double precision cover the same kernels";
  using Single = std::complex<float>;
  const Matrix<Single> a = cast<Single>(CsrMatrix<Number>::from_triplets(order, order, complex_band()).to_dense());
  const auto apply = [&](auto in, auto out) { gemv(1, a, in, 0, out); };
  const SolveOptions options{.preconditioner =
                                 Preconditioner::custom<Single>([&](auto r, auto z) { z = r / a.diagonal(); })};
  iterations_to_solve<Single>(complex_band(), [&](const auto& b, auto& x) { return cg(apply, b, x, options); }, 1e-5);
  iterations_to_solve<Single>(
      complex_band(), [&](const auto& b, auto& x) { return bicgstab(apply, b, x, options); }, 1e-5);
  iterations_to_solve<Single>(
      complex_band(), [&](const auto& b, auto& x) { return gmres(apply, b, x, options); }, 1e-5);
}

}  // namespace
}  // namespace gable::test
