#include <complex>

#include "ranks.hpp"
#include "support/sparse.hpp"

namespace gable::test {
namespace {

using Sparse = OnRanks;
using Carrier = OnRanks;
using SplitCsr = Distributed<CsrMatrix<double>>;
using SplitVector = Distributed<Vector<double>>;

TEST_F(Carrier, ASparseProductSendsOnlyThePlanesThatNeighboursNeed) {
  const int64_t side = 12;
  const auto a = poisson<double>(side, world);
  const SampleVector<double> whole(a.rows());
  const auto x = split(whole, a.partition());
  auto y = zeros_like(x);
  const int64_t before = world.bytes_sent();
  gemv(1, a, x, 0, y);
  const int neighbours = (world.rank() > 0 ? 1 : 0) + (is_last() ? 0 : 1);
  if (side % world.size() == 0) {
    EXPECT_EQ(world.bytes_sent() - before, neighbours * side * side * 8);
  }
  EXPECT_TRUE(agrees(y.gathered(), matmul(poisson<double>(side), whole)));
  EXPECT_EQ(a.entries(), 7 * a.rows() - 6 * side * side);
}

TEST_F(Sparse, ProductsMatchAPlainLoopOnAnySplit) {
  const SparseReference same = random_sparse(41, 29, [](int64_t row) { return row % 7 == 0 ? 20 : row % 3; });
  const auto whole = same.as<double>();
  const SampleMatrix<double> b(29, 3), c(41, 3);
  for (const Partition& rows : splits(41)) {
    for (const Partition& cols : splits(29)) {
      const SplitCsr a(world, own_rows(whole, rows), cols);
      auto y = split(c, rows);
      const auto x = split(b, cols);
      gemm(2, a, x, -1, y);
      EXPECT_TRUE(matches(y.gathered(), product(2, same, b, -1, c)));
      y = NAN;
      gemv(1, a, x.col(1), 0, y.col(2));
      EXPECT_TRUE(matches(y.col(2).gathered(), product(1, same, b.col(1).as_column())));
      EXPECT_EQ(a.local_rows().to_triplets(), own_rows(whole, rows).to_triplets());
      EXPECT_EQ(transpose(a).local_rows().to_triplets(), own_rows(transpose(whole), cols).to_triplets());
      EXPECT_TRUE(
          agrees(matmul(transpose(a), a).local_rows().to_dense(), own_rows(matmul(whole.t(), whole), cols).to_dense()));
    }
  }
}

TEST_F(Sparse, AProductMayOverwriteItsOperand) {
  const auto a = poisson<double>(4, world);
  const SampleVector<double> whole(64);
  auto x = split(whole, a.partition());
  gemv(1, a, x, 0, x);
  EXPECT_TRUE(agrees(x.gathered(), matmul(poisson<double>(4), whole)));
}

class Solvers : public OnRanks {
 protected:
  /// The same iterations as one process takes, but for rounding, and a residual that one process confirms.
  template <class T, class Solve>
  void expect_as_one_process(const CsrMatrix<T>& whole, const Distributed<CsrMatrix<T>>& a, const Solve& solve,
                             double spread = 0.1) const {
    Vector<T> b = matmul(whole, Vector<T>::full(whole.rows(), 1));
    auto alone = zeros_like(b);
    const SolveReport expected = solve(whole, b, alone);
    auto x = Distributed<Vector<T>>::zeros(a.partition());
    const SolveReport report = solve(a, split(b, a.partition()), x);
    EXPECT_TRUE(report.converged && expected.converged) << to_string(report.reason);
    EXPECT_NEAR(report.iterations, expected.iterations, 1 + spread * expected.iterations);
    EXPECT_TRUE(agrees(matmul(whole, x.gathered()), b, 1.01e-8));
  }

  template <class T, class Solve>
  void expect_on_file(const std::string& name, const Solve& solve, double spread = 0.1) const {
    DATA_OR_SKIP(path, "mtx/" + name);
    SCOPED_TRACE(name);
    expect_as_one_process(load<CsrMatrix<T>>(path), load<Distributed<CsrMatrix<T>>>(path, world), solve, spread);
  }

  static constexpr auto by_cg = [](const auto& a, const auto& b, auto& x) { return cg(a, b, x); };
  static constexpr auto by_bicgstab = [](const auto& a, const auto& b, auto& x) { return bicgstab(a, b, x); };
  static constexpr auto by_gmres = [](const auto& a, const auto& b, auto& x) {
    return gmres(a, b, x, {.restart = 40});
  };
};

TEST_F(Solvers, TakeTheStepsOfOneProcessOnAnySplit) {
  const auto whole = poisson<double>(5);
  for (const Partition& rows : splits(125)) {
    const SplitCsr a(world, own_rows(whole, rows));
    expect_as_one_process(whole, a, by_cg, 0);
    expect_as_one_process(whole, a, by_bicgstab, 0);
    expect_as_one_process(whole, a, by_gmres, 0);
  }
}

TEST_F(Solvers, MatchOneProcessOnPublicMatrices) {
  for (const char* name : {"bcsstk01.mtx", "bcsstk16.mtx.gz", "ani4.mtx.gz", "1138_bus.mtx"})
    expect_on_file<double>(name, by_cg);
  expect_on_file<double>("add32.mtx.gz", by_bicgstab, 0.25);
  expect_on_file<double>("add32.mtx.gz", by_gmres);
  expect_on_file<std::complex<double>>("mhd1280b.mtx.gz", by_cg);
  expect_on_file<std::complex<double>>("young1c.mtx", by_bicgstab, 0.5);
}

TEST_F(Solvers, TakeADenseMatrixAnOperatorAndBlocks) {
  const auto whole = poisson<double>(3);
  auto dense = whole.to_dense();
  const SampleVector<double> b(27);
  for (const Partition& rows : splits(27)) {
    const auto a = split(dense, rows);
    const auto right = split(b, rows);
    auto x = zeros_like(right);
    EXPECT_TRUE(cg(a, right, x, {.preconditioner = Preconditioner::block_jacobi(4)}).converged);
    EXPECT_TRUE(agrees(matmul(whole, x.gathered()), b, 1e-8));
    x = 0;
    EXPECT_TRUE(gmres([&](const auto& in, auto&& out) { gemv(1, a, in, 0, out); }, right, x).converged);
    EXPECT_TRUE(agrees(matmul(whole, x.gathered()), b, 1e-8));
  }
}

TEST_F(Solvers, PreconditionEachRanksOwnBlock) {
  const auto whole = poisson<double>(9);
  const SampleMatrix<double> b(729, 2);
  for (const Partition& rows : splits(729)) {
    const SplitCsr a(world, own_rows(whole, rows));
    const auto right = split(b, rows);
    auto x = zeros_like(right);
    const int64_t plain = minres(a, right, x).iterations;
    for (const auto& m : {Preconditioner::multigrid(), Preconditioner::incomplete_cholesky()}) {
      x = 0;
      EXPECT_LT(cg(a, right, x, {.preconditioner = m}).iterations, 0.75 * static_cast<double>(plain));
      EXPECT_TRUE(agrees(matmul(whole, x.gathered()), b, 1e-7));
    }
  }
}

TEST_F(Solvers, AreNotMisledByAPenalty) {
  auto dense = Matrix<double>::zeros(20, 20);
  auto b = Vector<double>::zeros(20);
  dense = where(abs(row_index(dense) - col_index(dense)) == 1, -1, dense);
  dense.diagonal() = 2;
  dense(0, 0) = dense(19, 19) = b[0] = 1e20;
  b[19] = 2e20;
  const Vector<double> line = 1 + arange<double>(20) / 19;
  for (const Partition& rows : splits(20)) {
    const auto right = split(b, rows);
    const auto expect_line = [&](const auto& solve) {
      auto x = zeros_like(right);
      EXPECT_TRUE(solve(x).converged);
      EXPECT_TRUE(agrees(x.gathered(), line, 1e-6));
    };
    const SplitCsr sparse(world, own_rows(CsrMatrix<double>::from_dense(dense), rows));
    expect_line([&](auto& x) { return cg(sparse, right, x); });
    expect_line([&](auto& x) { return gmres(sparse, right, x); });
    expect_line([&](auto& x) { return bicgstab(split(dense, rows), right, x); });
  }
}

TEST_F(Solvers, CgSeesAsymmetryBetweenRanks) {
  for (const double mirror : {0.0, 2.0}) {
    auto dense = Matrix<double>::from_rows({{9, 0, 0, 1}, {0, 9, 0, 0}, {0, 0, 9, 0}, {mirror, 0, 0, 9}});
    const Partition rows(world, 4);
    auto x = SplitVector::zeros(rows);
    EXPECT_ERROR(NumericalError, cg(SplitCsr(world, own_rows(CsrMatrix<double>::from_dense(dense), rows)), x, x),
                 "not symmetric");
    EXPECT_ERROR(NumericalError, cg(split(dense, rows), x, x), "not symmetric");
  }
}

TEST_F(Solvers, OneRanksCallbackCancelsAll) {
  const auto a = poisson<double>(6, world);
  auto x = SplitVector::zeros(a.partition());
  const SplitVector b = row_index<double>(x);
  SolveOptions options{.check_every = 1};
  if (is_last()) options.callback = [](const SolveProgress& now) { return now.iterations < 3; };
  const SolveReport report = cg(a, b, x, options);
  EXPECT_EQ(report.reason, StopReason::cancelled);
  EXPECT_EQ(report.iterations, 3);
}

}  // namespace
}  // namespace gable::test
