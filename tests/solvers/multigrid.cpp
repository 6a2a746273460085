#include <complex>

#include "solvers/problems.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

int64_t grid_side() { return on_emulator() ? 20 : 96; }

/// By `cg`, or by `gmres` if A is not symmetric.
testing::AssertionResult multigrid_solves(int64_t most, const SparseReference& same,
                                          const MultigridOptions& options = {}) {
  const auto a = same.as<double>();
  const auto b = right_side(same);
  auto x = zeros_like(b);
  const auto m = multigrid(a, options);
  const SolveOptions with_it{.max_iterations = most, .preconditioner = m};
  if (m.bytes() > 3 * (12 * a.entries() + 4 * a.rows()) + (1 << 20)) return testing::AssertionFailure() << m;
  return solved_within(most, is_symmetric(a) ? cg(a, b, x, with_it) : gmres(a, b, x, with_it), same, b, x) << '\n' << m;
}

TEST(Multigrid, TakesFewIterationsOnAnyGrid) {
  EXPECT_TRUE(multigrid_solves(12, plane(20)));
  EXPECT_TRUE(on_emulator() || multigrid_solves(14, plane(160)));
  const Tuning as_if_larger("multigrid.revisited_rows", 16);
  EXPECT_TRUE(on_emulator() || multigrid_solves(11, plane(160)));
}

TEST(Multigrid, CopesWithAnisotropyAndJumps) {
  EXPECT_TRUE(
      multigrid_solves(16, plane(grid_side(), true, [](auto, auto, int axis) { return axis == 0 ? 1e-3 : 1; })));
  const auto chequered = [](int64_t x, int64_t y, int) { return (x / 7 + y / 7) % 2 == 0 ? 1e6 : 1; };
  EXPECT_TRUE(multigrid_solves(25, plane(grid_side(), true, chequered)));
}

TEST(Multigrid, CopesWithPenaltiesAndRowsOfTheIdentity) {
  SparseReference penalized = plane(grid_side(), false), replaced = penalized;
  for (auto& [row, col, value] : penalized.entries) value = row == col && row < grid_side() ? 1e30 : value;
  for (auto& [row, col, value] : replaced.entries) value = row < grid_side() ? row == col : value;
  EXPECT_TRUE(multigrid_solves(20, penalized));
  EXPECT_TRUE(multigrid_solves(16, replaced));
}

TEST(Multigrid, SolvesSingularLaplacians) {
  EXPECT_TRUE(multigrid_solves(14, plane(grid_side(), false)));
  EXPECT_TRUE(multigrid_solves(14, power_law_laplacian(grid_side() * grid_side())));
}

TEST(Multigrid, CopesWithMildConvectionAndAnySignOrScale) {
  SparseReference drifting = plane(grid_side()), tiny = drifting;
  for (auto& [row, col, value] : drifting.entries) value += row == col ? 0.1 : col == row - 1 ? -0.1 : 0;
  for (auto& entry : tiny.entries) entry.value *= -1e-150;
  EXPECT_TRUE(multigrid_solves(25, drifting));
  EXPECT_TRUE(multigrid_solves(14, tiny));
}

TEST(Multigrid, SolvesElasticityWithItsRigidBodyModes) {
  const Truss truss(2 * grid_side(), grid_side() / 4);
  const Tuning bands("multigrid.band_entries", 500);
  EXPECT_TRUE(multigrid_solves(22, truss.stiffness, {.block_size = 2, .near_null_space = truss.rigid_modes}));
  EXPECT_TRUE(on_emulator() || !multigrid_solves(22, truss.stiffness, {.block_size = 2}));
}

TEST(Multigrid, StillPreconditionsWhatItCannotCoarsen) {
  SparseReference a = banded_sparse(400, {-3, 0, 3});
  for (auto& [row, col, value] : a.entries) value = row == col ? 4 : 1;
  EXPECT_EQ(multigrid(a.as<double>()).levels().size(), 1U);
  EXPECT_TRUE(multigrid_solves(10, a));
  const auto x = Vector<double>::full(300, 1);
  auto y = zeros_like(x);
  multigrid(CsrMatrix<double>::zeros(300, 300)).apply(x, y);
  EXPECT_TRUE(all(!isinf(y) && y > 0).value());
  EXPECT_EQ(multigrid(CsrMatrix<double>::zeros(0, 0)).rows(), 0);
}

TEST(Multigrid, IsSymmetricAndGivesTheSameBitsEachTime) {
  const auto a = plane(20).as<double>();
  const SampleMatrix<double> r(400, 3, Arrangement::strided);
  auto z = Matrix<double>::zeros(400, 3), again = r.to(a.device());
  multigrid(a).apply(r, z);
  multigrid(a).apply(again, again);
  EXPECT_TRUE(same_bits(z, again));
  const Matrix<double> gram = matmul(r.t(), z);
  EXPECT_LE(max(abs(gram - gram.t())).value(), 1e-5 * min(gram.diagonal()).value());
}

TEST(Multigrid, FollowsNewValuesInItsPattern) {
  auto m = multigrid(plane(grid_side()).as<double>());
  for (const double across : {1.05, 1e-3}) {
    const SparseReference same =
        plane(grid_side(), true, [=](auto, auto, int axis) { return axis == 0 ? 7 * across : 7; });
    const auto a = same.as<double>();
    const auto b = right_side(same);
    auto x = zeros_like(b);
    m.update(a);
    EXPECT_TRUE(solved_within(16, cg(a, b, x, {.preconditioner = m}), same, b, x));
  }
  const auto other = CsrMatrix<double>::identity(m.rows());
  EXPECT_ERROR(ArgumentError, m.update(other), "multigrid", "pattern");
  EXPECT_GT(m.levels().size(), 1U);
}

TEST(Multigrid, TakesSinglePrecisionAndComplexNumbers) {
  if (on_emulator()) GTEST_SKIP() << "too many kernels to compile";
  using Complex = std::complex<float>;
  const SparseReference same = plane(40);
  std::vector<Triplet<Complex>> entries;
  entries.reserve(same.entries.size());
  for (const auto& [row, col, value] : same.entries)
    entries.push_back({row, col, Complex(value * std::polar(1.0, 0.02 * static_cast<double>(row % 40 - col % 40)))});
  const auto expect_solved = []<class T>(const CsrMatrix<T>& a) {
    const auto b = matmul(a, SampleVector<T>(a.rows()));
    auto x = zeros_like(b);
    EXPECT_TRUE(cg(a, b, x, {.max_iterations = 12, .preconditioner = Preconditioner::multigrid()}).converged);
  };
  expect_solved(same.as<float>());
  expect_solved(CsrMatrix<Complex>::from_triplets(1600, 1600, entries));
}

TEST(Multigrid, RefusesBadArguments) {
  auto a = plane(4).as<double>();
  EXPECT_ERROR(ShapeError, multigrid(CsrMatrix<double>::zeros(3, 4)), "multigrid", "3x4");
  EXPECT_ERROR(ShapeError, multigrid(a, {.block_size = 3}), "16 rows", "blocks of 3");
  EXPECT_ERROR(ArgumentError, multigrid(a, {.block_size = 0}), "block_size");
  EXPECT_ERROR(ShapeError, multigrid(a, {.near_null_space = Matrix<double>::zeros(15, 2)}), "15x2");
  EXPECT_ERROR(NumericalError, multigrid(a, {.near_null_space = Vector<double>::full(16, NAN)}), "null space");
  a.values()[5] = INFINITY;
  EXPECT_ERROR(NumericalError, multigrid(a), "infinity");
  auto x = Vector<double>::zeros(16);
  EXPECT_ERROR(ArgumentError, cg(a.to_dense(), x, x, {.preconditioner = Preconditioner::multigrid()}), "sparse");
  EXPECT_ERROR(ArgumentError, Multigrid<double>().apply(x, x), "no operator");
}

}  // namespace
}  // namespace gable::test
