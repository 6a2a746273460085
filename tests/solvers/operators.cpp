#include <sstream>

#include "solvers/problems.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

TEST(LinearOperator, AppliesAMatrixOrACallableToColumns) {
  const SparseReference same = lumpy(9, 9, 4);
  const auto sparse = same.as<double>();
  const auto dense = sparse.to_dense();
  const auto callable = linear_operator<double>(9, [&](auto x, auto y) { gemv(1, dense, x, 0, y); });
  for (const LinearOperator<double>& a : {linear_operator(sparse), linear_operator(dense), callable}) {
    const SampleMatrix<double> x(9, 3, Arrangement::strided);
    a.apply(x, x);
    EXPECT_TRUE(matches(x, product(1, same, x.initial())));
    EXPECT_ERROR(ShapeError, a.apply(x.row(0), x.col(0)), "apply", "9x9");
  }
  EXPECT_TRUE(mentions((std::ostringstream() << callable).str(), {"9x9", "float64", "callable"}));
}

TEST(LinearOperator, MustFitTheSystemThatItPreconditions) {
  const auto a = plane(3).as<double>();
  auto x = Vector<double>::zeros(9);
  const auto small = Matrix<double>::zeros(8, 8);
  const auto single = Matrix<float>::zeros(9, 9);
  EXPECT_ERROR(ShapeError, cg(a, x, x, {.preconditioner = linear_operator(small)}), "9x9", "8x8");
  EXPECT_ERROR(ArgumentError, cg(a, x, x, {.preconditioner = linear_operator(single)}), "float32");
}

TEST(SeveralRightSides, AreEachSolvedToTheTolerance) {
  const SparseReference same = plane(6);
  const auto a = same.as<double>();
  const SampleMatrix<double> b(36, 3, Arrangement::padded), x(36, 3, Arrangement::reversed);
  b.col(1) *= 1e-12;
  b.col(2) = 0;
  const auto expect_solved = [&](const SolveReport& report) {
    for (const int j : {0, 1}) EXPECT_TRUE(solved_within(99, report, same, b.col(j), x.col(j)));
    EXPECT_EQ(norm(x.col(2)).value(), 0);
    x.view() = 0;
  };
  x.view() = 0;
  expect_solved(cg(a, b, x));
  expect_solved(minres(linear_operator(a), b, x));
  expect_solved(bicgstab(a, b, x));
  expect_solved(gmres(a, b, x, {.preconditioner = Preconditioner::incomplete_lu()}));
  EXPECT_EQ(cg(a, b, x, {.max_iterations = 2}).reason, StopReason::max_iterations);
  EXPECT_ERROR(ShapeError, cg(a, b, Matrix<double>::zeros(36, 2)), "36x3", "36x2");
}

TEST(Minres, SolvesIndefiniteAndSingularSystems) {
  SparseReference indefinite = plane(7);
  for (auto& [row, col, value] : indefinite.entries) value -= row == col ? 3.3 : 0;
  for (const SparseReference& same : {indefinite, plane(7, false)}) {
    const auto a = same.as<double>();
    const auto b = right_side(same);
    for (const Preconditioner& m : {Preconditioner::none(), Preconditioner::jacobi()}) {
      auto x = zeros_like(b);
      EXPECT_TRUE(solved_within(120, minres(a, b, x, {.preconditioner = m}), same, b, x));
    }
  }
  auto x = Vector<double>::zeros(9);
  EXPECT_ERROR(NumericalError, minres(lumpy(9, 9, 4).as<double>(), x, x), "minres", "not symmetric");
}

}  // namespace
}  // namespace gable::test
