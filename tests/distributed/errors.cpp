#include "ranks.hpp"

namespace gable::test {
namespace {

class Errors : public OnRanks {
 protected:
  /// The communicator still works afterwards.
  void TearDown() override {
    x = 1;
    EXPECT_EQ(sum(x).value(), 216);
  }

  const std::string blamed = world.size() == 1 ? "" : "rank " + std::to_string(world.size() - 1) + ": ";
  const Distributed<CsrMatrix<double>> a = poisson<double>(6, world);
  Distributed<Vector<double>> x = Distributed<Vector<double>>::zeros(a.partition());
};

TEST_F(Errors, ABadOperandOnOneRankWritesNothingOnAny) {
  auto m = Distributed<Matrix<double>>::zeros(a.partition(), 3);
  const auto bias = Vector<double>::full(is_last() ? 4 : 3, 1);
  EXPECT_ERROR(ShapeError, m = m + bias, blamed, "do not broadcast");
  EXPECT_ERROR(ShapeError, m = bias, blamed);
  EXPECT_ERROR(ShapeError, gemv(1, m, bias, 0, x), blamed, "216x3 times 4");
  EXPECT_EQ(sum(m).value(), 0);
}

TEST_F(Errors, RanksThatDisagreeSayHow) {
  if (world.size() == 1) GTEST_SKIP() << "it takes two ranks";
  EXPECT_ERROR(ShapeError, Partition(world, is_last() ? 7 : 8), "disagree", "7 rows", "8 rows");
  EXPECT_ERROR(ShapeError, Distributed<Matrix<float>>(world, Matrix<float>::zeros(2, is_last() ? 3 : 4)), "rows of 3",
               "rows of 4");
  EXPECT_ERROR(ShapeError, is_last() ? x.clone().size() : sum(x).value(), "is in to", "is in reduce");
  EXPECT_ERROR(ShapeError, x = x + x.to(splits(216).back()), "split differently");
  const Distributed<Vector<double>> b = row_index<double>(x);
  EXPECT_ERROR(ShapeError, cg(a, b, x, {.max_iterations = is_last() ? 2 : 50}), "disagree");
}

TEST_F(Errors, NoMemoryOnOneRankEndsASolveOnAll) {
  const auto large = poisson<double>(20, world);
  auto y = Distributed<Vector<double>>::zeros(large.partition());
  y = 1;
  trim_memory();
  if (is_last()) set_memory_limit(memory_usage().reserved);
  EXPECT_ERROR(MemoryError, gmres(large, y, y, {.restart = 2000}), blamed, "no room");
  set_memory_limit(no_memory_limit);
}

TEST_F(Errors, AThrowAtAnyStepOfASolveReachesAll) {
  const Distributed<Vector<double>> b = row_index<double>(x);
  for (int step = 0; step < 4; ++step) {
    int calls = 0;
    const auto failing = Preconditioner::custom<double>([&](auto r, auto z) {
      if (is_last() && calls++ == step) throw NumericalError("mine");
      z = r;
    });
    EXPECT_ERROR(NumericalError, bicgstab(a, b, x, {.preconditioner = failing}), blamed + "mine");
  }
}

TEST_F(Errors, TogetherSharesAUsersOwnException) {
  const auto work = [&] {
    if (is_last()) throw std::out_of_range("mine");
    gemv(1, a, x, 0, x);
  };
  if (is_last()) {
    EXPECT_ERROR(std::out_of_range, world.together(work), "mine");
  } else {
    EXPECT_ERROR(Error, world.together(work), blamed + "mine");
  }
}

TEST_F(Errors, AnErrorThatOnlySomeRanksCatchEndsAll) {
  const auto work = [&] {
    try {
      world.together([&] {
        if (is_last()) throw std::runtime_error("mine");
      });
    } catch (const Error&) {  // only the other ranks have one of Gable's
      x = 2;
    }
  };
  EXPECT_ERROR(std::runtime_error, world.together(work), "mine");
}

TEST_F(Errors, RanksThatPassDifferentSplitsOrMatricesDisagree) {
  if (world.size() == 1) GTEST_SKIP() << "it takes two ranks";
  const Partition other = splits(216).back();
  const auto y = x.to(other);
  const auto twin = transpose(a);
  EXPECT_ERROR(ShapeError, x.to(is_last() ? other : x.partition()), "disagree");
  EXPECT_ERROR(ShapeError, (is_last() ? y : std::as_const(x)).gathered(), "disagree");
  EXPECT_ERROR(ShapeError, gemv(1, is_last() ? twin : a, x, 0, x), "disagree");
}

TEST_F(Errors, SubcommunicatorsAreIndependent) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, 0, &half);
  const Communicator some(half, {.transport = Transport::mpi});
  MPI_Comm_free(&half);
  const Distributed<Vector<double>> ones(some, Vector<double>::full(1, 1, some.device()));
  EXPECT_EQ(sum(ones).value(), (world.size() + 1 - world.rank() % 2) / 2);
  EXPECT_ERROR(ArgumentError, x = ones.view(), "different Communicators");
}

}  // namespace
}  // namespace gable::test
