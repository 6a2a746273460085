#include <gable/distributed.hpp>

#include <cstdlib>

#include "formulas.hpp"
#include "support/machine.hpp"

// One rank is enough for names and meanings. tests/distributed has several.
namespace user {

class OneRank : public testing::Environment {
  void SetUp() override {
    // Open MPI then starts no daemon and opens no port.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    MPI_Init(nullptr, nullptr);
  }
  void TearDown() override { MPI_Finalize(); }
};
const testing::Environment* const one_rank = testing::AddGlobalTestEnvironment(new OneRank);

using SplitMat = gb::Distributed<Mat>;
using SplitVec = gb::Distributed<Vec>;
using SplitCsr = gb::Distributed<gb::CsrMatrix<double>>;

class DistributedApi : public testing::Test {
 protected:
  const gb::Communicator world{
      MPI_COMM_SELF, gb::CommunicatorOptions{.device = gb::default_device(), .transport = gb::Transport::mpi}};
  const gb::Partition two{world, 2};
  SplitMat a{world, counting()};
  SplitVec x{world, one_two()};
};

TEST_F(DistributedApi, Ranks) {
  EXPECT(world.rank() == 0 && world.size() == 1 && world.local_rank() == 0 && world.local_size() == 1);
  EXPECT(world.device() == gb::default_device() && world.transport() != gb::Transport::nccl && world.bytes_sent() >= 0);
  EXPECT_THROW(world.together([] { throw gb::FileError("on one rank"); }), gb::FileError);
  EXPECT(!gb::CommunicatorOptions().device && !gb::CommunicatorOptions().transport);
  EXPECT(two == gb::Partition::from_local_rows(world, 2) && two.communicator() == world && two.rows() == 2);
  EXPECT(two.first() == 0 && two.count() == 2 && two.first(0) == 0 && two.count(0) == 2 && two.owner(1) == 0);
}

template <class A, class X>
void expect_distributed_parts(A& a, X& x) {
  EXPECT_HOLDS(a.local(), 1, 2, 3, 4);
  EXPECT_HOLDS(a.view(), 1, 2, 3, 4);
  EXPECT_HOLDS(a.col(1), 2, 4);
  EXPECT(x.as_column().cols() == 1);
}

TEST_F(DistributedApi, Arrays) {
  static_assert(SplitMat::rank == 2 && same<SplitMat::value_type, double> && same<SplitMat::Owner, Mat>);
  EXPECT(a.partition() == two && a.rows() == 2 && a.cols() == 2 && a.size() == 4 && a.device() == world.device());
  expect_distributed_parts(a, x), expect_distributed_parts(std::as_const(a), std::as_const(x));
  EXPECT_HOLDS(a.to(two).clone(), 1, 2, 3, 4);
  EXPECT_HOLDS(gb::transpose(a), 1, 3, 2, 4);
  EXPECT_HOLDS(SplitVec::zeros(two), 0, 0);
  EXPECT_ALIKE(SplitMat::zeros(two, 2), gb::zeros_like(a));

  const auto column = a.col(1);
  a.col(0) = decltype(column)(column);
  EXPECT_HOLDS(a, 2, 2, 4, 4);
  using Lazy = gb::DistributedExpr<double, 2>;
  static_assert(Lazy::rank == 2 && same<Lazy::value_type, double>);
  const Lazy e = 2 * gb::row_index<double>(a) + gb::col_index<double>(a);
  EXPECT(e.partition() == two);
  a = e;
  SplitMat moved(std::move(a));
  a = std::move(moved);
  EXPECT_HOLDS(a, 0, 1, 2, 3);
}

TEST_F(DistributedApi, Expressions) {
  expect_formulas(SplitVec(world, Vec::from(xs)), gb::Distributed<gb::Vector<int>>(world, gb::Vector<int>::from(ns)));
  expect_whole_reductions(a);
  expect_reductions_of_rows(a);
  EXPECT_HOLDS(gb::dot(x, x), 5);
}

TEST_F(DistributedApi, Products) {
  const gb::DistributedTranspose<double> turned = a.t();
  static_assert(same<gb::DistributedTranspose<double>::value_type, double>);
  EXPECT_HOLDS(gb::matmul(turned, a), 10, 14, 14, 20);
  auto c = gb::zeros_like(a);
  gb::gemm(1, a, counting(), 0, c);
  EXPECT_HOLDS(c, 7, 10, 15, 22);
  auto y = one_two();
  gb::gemv(1, a.adjoint(), x, 1, y);
  EXPECT_HOLDS(y, 8, 12);
  auto gram = Mat::identity(2);
  gb::syrk(1, turned, 1, gram);
  EXPECT_HOLDS(gram, 11, 14, 14, 21);
  gb::scal(2, x);
  gb::axpy(-0.5, a.col(1), x);
  EXPECT_HOLDS(gb::nrm2(x), std::sqrt(5.0));
}

TEST_F(DistributedApi, SparseMatrices) {
  const auto rows = gb::CsrMatrix<double>::from_dense(counting());
  const SplitCsr s(world, rows), with_columns(world, rows, two);
  static_assert(same<SplitCsr::value_type, double>);
  EXPECT(s.partition() == two && with_columns.col_partition() == two && s.device() == world.device());
  EXPECT(s.rows() == 2 && s.cols() == 2 && gb::poisson<double>(2, world).entries() == 32);
  EXPECT_HOLDS(s.diagonal_block(), 1, 2, 3, 4);
  EXPECT_HOLDS(gb::matmul(gb::transpose(s), s).local_rows(), 10, 14, 14, 20);
}

TEST_F(DistributedApi, Solvers) {
  const SplitMat m(world, definite());
  const SplitVec b(world, Vec::from({8, 12}));
  const gb::DistributedQr<double> qr = gb::qr(m);
  EXPECT_ALIKE(gb::matmul(qr.q(), qr.r()), m);
  EXPECT_HOLDS(qr.solve(b), 1, 2);
  EXPECT_ALIKE(gb::abs(gb::qr_r(m)), gb::abs(qr.r()));
  EXPECT_HOLDS(gb::least_squares(m, b), 1, 2);
  for (int method = 0; method < 3; ++method) {
    x = 0;
    EXPECT((method == 0 ? gb::cg(m, b, x) : method == 1 ? gb::bicgstab(m, b, x) : gb::gmres(m, b, x)).converged);
    EXPECT_HOLDS(x, 1, 2);
  }
  EXPECT(gb::minres(m, b, x).iterations == 0);
}

TEST_F(DistributedApi, Files) {
  const gb::test::TemporaryFolder folder;
  const std::string path = folder / "a.npy";
  gb::save(path, a);
  EXPECT_ALIKE(gb::load<SplitMat>(path, world), a);
  EXPECT_ALIKE(gb::load<SplitMat>(path, two), a);
  EXPECT_ALIKE(gb::load<SplitMat>(path, {.format = gb::Format::npy}, world), a);
  EXPECT_ALIKE(gb::load<SplitMat>(path, {.format = gb::Format::npy}, two), a);
}

}  // namespace user
