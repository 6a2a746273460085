#include "support/sparse.hpp"
#include "support/support.hpp"

// Matrices from the SuiteSparse collection.
namespace gable::test {
namespace {

class RealMatrix : public testing::TestWithParam<const char*> {};

TEST_P(RealMatrix, CgReachesTheDefaultTolerance) {
  if (on_emulator()) GTEST_SKIP() << "too slow";
  DATA_OR_SKIP(path, std::string("mtx/") + GetParam());
  const auto a = load<CsrMatrix<double>>(path);
  const SparseReference same{a.rows(), a.cols(), a.to_triplets()};
  const auto b = matmul(a, Vector<double>::full(a.cols(), 1));
  auto x = zeros_like(b);
  const SolveReport report = cg(a, b, x);
  EXPECT_TRUE(report.converged) << to_string(report.reason);
  EXPECT_LE(residual_of(same, b, x), 1.001e-8);
}

INSTANTIATE_TEST_SUITE_P(Solvers, RealMatrix,
                         testing::Values("bcsstk16.mtx.gz", "bcsstk13.mtx.gz", "1138_bus.mtx", "ani4.mtx.gz"));

}  // namespace
}  // namespace gable::test
