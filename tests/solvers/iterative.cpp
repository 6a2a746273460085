#include <cmath>
#include <limits>

#include "support/sparse.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

using Solver = SolveReport (*)(SparseView<double>, VectorView<const double>, VectorView<double>, const SolveOptions&);

struct NamedSolver {
  const char* name;
  Solver solve;
};

const NamedSolver solvers[] = {
    {"cg", [](auto a, auto b, auto x, const auto& options) { return cg(a, b, x, options); }},
    {"cg in passes",
     [](auto a, auto b, auto x, const auto& options) {
       const Tuning passes("cg.resident", 0);
       return cg(a, b, x, options);
     }},
    {"bicgstab", [](auto a, auto b, auto x, const auto& options) { return bicgstab(a, b, x, options); }},
    {"gmres", [](auto a, auto b, auto x, const auto& options) { return gmres(a, b, x, options); }}};

/// A five-point operator on 13×9 points whose rows differ in scale. `drift` makes it unsymmetric.
SparseReference diffusion(double drift = 0) {
  SparseReference a = banded_sparse(117, {-13, -1, 0, 1, 13});
  for (auto& [row, col, value] : a.entries) {
    value = (row == col  ? 4.25
             : row < col ? drift - 1
                         : -drift - 1) *
            static_cast<double>((1 + row % 3) * (1 + col % 3));
  }
  return a;
}

SparseReference scaled(SparseReference a, double factor) {
  for (auto& entry : a.entries) entry.value *= factor;
  return a;
}

testing::AssertionResult solved(const SolveReport& report, const SparseReference& a, const Reference& b,
                                const detail::Array& x, double tolerance = 1e-8) {
  const double residual = residual_of(a, b, x);
  if (report.converged && report.reason == StopReason::converged && residual <= 1.05 * tolerance &&
      std::abs(residual - report.residual) <= 0.05 * tolerance) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << to_string(report.reason) << " after " << report.iterations
                                     << " iterations, reporting " << report.residual << " for " << residual;
}

class EachSolver : public testing::Test {
 protected:
  /// Calls `check(solve)` for each solver, with x zeroed.
  template <class Check>
  void each(const Check& check) {
    for (const auto& [name, solve] : solvers) {
      SCOPED_TRACE(name);
      x = 0;
      check(solve);
    }
  }

  const SparseReference same = diffusion();
  const CsrMatrix<double> a = same.as<double>();
  SampleVector<double> b{same.rows}, x{same.rows};
};

TEST_F(EachSolver, ConvergesWithEachPreconditioner) {
  const auto diagonal = a.diagonal();
  const auto divide = Preconditioner::custom<double>([&](auto r, auto z) { z = r / diagonal; });
  each([&](Solver solve) {
    std::vector<int64_t> iterations;
    for (const auto& m : {Preconditioner::none(), Preconditioner(), divide, Preconditioner::block_jacobi(26)}) {
      x = 0;
      const SolveReport report = solve(a, b, x, {.preconditioner = m});
      EXPECT_TRUE(solved(report, same, b, x));
      iterations.push_back(report.iterations);
    }
    EXPECT_LT(iterations[1], iterations[0]);
    EXPECT_NEAR(iterations[2], iterations[1], 2);
    EXPECT_LT(iterations[3], iterations[1]);
  });
}

TEST_F(EachSolver, AnExactPreconditionerTakesOneIteration) {
  // The second block needs pivoting, and the last is cut short.
  const SparseReference blocks{
      5, 5, {{0, 0, 2}, {0, 1, 1}, {1, 0, 1}, {1, 1, 3}, {2, 3, 4}, {3, 2, 4}, {3, 3, 9}, {4, 4, 5}}};
  each([&](Solver solve) {
    const auto matrix = blocks.as<double>();
    const auto report =
        solve(matrix, b.segment(0, 5), x.segment(0, 5), {.preconditioner = Preconditioner::block_jacobi(2)});
    EXPECT_TRUE(solved(report, blocks, b.segment(0, 5), x.segment(0, 5)));
    EXPECT_EQ(report.iterations, 1);
  });
}

TEST_F(EachSolver, StartsFromTheGuess) {
  each([&](Solver solve) {
    ASSERT_TRUE(solve(a, b, x, {.tolerance = 1e-3}).converged);
    const SolveReport again = solve(a, b, x, {.tolerance = 1e-3});
    EXPECT_TRUE(again.converged);
    EXPECT_EQ(again.iterations, 0);
  });
}

TEST_F(EachSolver, SaysHowFarItGot) {
  each([&](Solver solve) {
    const SolveReport report = solve(a, b, x, {.max_iterations = 5});
    EXPECT_FALSE(report.converged);
    EXPECT_EQ(report.reason, StopReason::max_iterations);
    EXPECT_EQ(report.iterations, 5);
    EXPECT_NEAR(report.residual, residual_of(same, b, x), 1e-12);
    EXPECT_LT(report.residual, 0.5);
  });
}

TEST_F(EachSolver, GivesUpOnAToleranceBelowRounding) {
  const SparseReference small = {3, 3, {{0, 0, 3}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0.3335}, {2, 2, 7}}};
  each([&](Solver solve) {
    const auto matrix = small.as<double>();
    const SolveReport report =
        solve(matrix, b.segment(0, 3), x.segment(0, 3), {.tolerance = 1e-30, .max_iterations = 10000});
    EXPECT_EQ(report.reason, StopReason::stagnated);
    EXPECT_LT(report.iterations, 200);
    EXPECT_LT(report.residual, 1e-10);
  });
}

TEST_F(EachSolver, HowOftenTheHostLooksChangesNothing) {
  each([&](Solver solve) {
    const SolveReport often = solve(a, b, x, {.tolerance = 1e-4, .check_every = 1});
    const auto first = x.clone();
    x = 0;
    EXPECT_EQ(solve(a, b, x, {.tolerance = 1e-4, .check_every = 25}).iterations, often.iterations);
    EXPECT_TRUE(near(x, first, 1000, 1));
  });
}

TEST_F(EachSolver, ACallbackWatchesAndCancels) {
  each([&](Solver solve) {
    std::vector<int64_t> seen;
    double estimate = 0;
    const auto watch = [&](const SolveProgress& progress) {
      seen.push_back(progress.iterations);
      estimate = progress.residual;
      return progress.iterations < 6;
    };
    const SolveReport report = solve(a, b, x, {.callback = watch, .check_every = 2});
    EXPECT_EQ(seen, (std::vector<int64_t>{2, 4, 6}));
    EXPECT_EQ(report.reason, StopReason::cancelled);
    EXPECT_EQ(report.iterations, 6);
    EXPECT_NEAR(estimate, residual_of(same, b, x), 1e-10);
  });
}

TEST_F(EachSolver, AZeroRightHandSideGivesZero) {
  b = 0;
  each([&](Solver solve) {
    x = 1;
    EXPECT_TRUE(solve(a, b, x, {}).converged);
    EXPECT_TRUE(equals(x, Reference(same.rows)));
    const auto empty = CsrMatrix<double>::zeros(0, 0);
    EXPECT_TRUE(solve(empty, b.segment(0, 0), x.segment(0, 0), {}).converged);
  });
}

TEST_F(EachSolver, HugeAndTinyRightHandSidesDoNotOverflow) {
  for (const double scale : {1e200, 1e-200}) {
    const Vector<double> far = b * scale;
    each([&](Solver solve) { EXPECT_TRUE(solved(solve(a, far, x, {.tolerance = 1e-3}), same, far, x, 1e-3)); });
  }
}

TEST_F(EachSolver, ReportsNumbersThatAreNotFinite) {
  auto spoilt = a.clone();
  spoilt.values()(0) = std::numeric_limits<double>::quiet_NaN();
  each([&](Solver solve) { EXPECT_EQ(solve(spoilt, b, x, {}).reason, StopReason::not_finite); });
}

TEST_F(EachSolver, AMatrixOfZerosBreaksDown) {
  const auto zeros = scaled(same, 0).as<double>();
  each([&](Solver solve) {
    const SolveReport report = solve(zeros, b, x, {});
    EXPECT_EQ(report.reason, StopReason::breakdown);
    EXPECT_NEAR(report.residual, 1, 1e-14);
  });
}

TEST_F(EachSolver, TakesStridedViewsThatOverlap) {
  each([&](Solver solve) {
    const SampleVector<double> both(same.rows, Arrangement::reversed);
    const SolveReport report = solve(a.t(), both, both, {.tolerance = 1e-3});
    EXPECT_TRUE(solved(report, same, both.initial(), both, 1e-3));
  });
}

TEST_F(EachSolver, RefusesBadArguments) {
  const auto wide = CsrMatrix<double>::zeros(117, 3);
  each([&](Solver solve) {
    EXPECT_ERROR(ShapeError, solve(wide, b, x, {}), "square", "117x3");
    EXPECT_ERROR(ShapeError, solve(a, b.segment(0, 5), x, {}), "117x117", "5");
    EXPECT_ERROR(ArgumentError, solve(a, b, x, {.tolerance = -1}), "tolerance");
    EXPECT_ERROR(ArgumentError, solve(a, b, x, {.max_iterations = -1}), "max_iterations");
    EXPECT_ERROR(ArgumentError, solve(a, b, x, {.restart = 0}), "restart");
    EXPECT_ERROR(ArgumentError, solve(a, b, x, {.preconditioner = Preconditioner::block_jacobi(33)}), "32", "33");
    const auto narrow = Preconditioner::custom<float>([](auto, auto) {});
    EXPECT_ERROR(ArgumentError, solve(a, b, x, {.preconditioner = narrow}), "float32", "float64");
  });
  EXPECT_ERROR(ArgumentError, cg([](auto, auto) {}, b, x, {.preconditioner = Preconditioner::jacobi()}), "cg",
               "Jacobi");
}

TEST_F(EachSolver, TakesADenseMatrixOrAnOperator) {
  const auto dense = a.to_dense(Layout::col_major);
  EXPECT_TRUE(solved(cg(dense, b, x, {.preconditioner = Preconditioner::block_jacobi(4)}), same, b, x));
  x = 0;
  EXPECT_TRUE(solved(cg([&](auto in, auto out) { gemv(1, a, in, 0, out); }, b, x), same, b, x));
}

TEST_F(EachSolver, TakesAPackedMatrix) {
  const auto packed = SymmetricPacked<double>::from_dense(a.to_dense());
  const auto blocks = Preconditioner::block_jacobi(4);
  x = 0;
  const SolveReport report = cg(packed, b, x, {.preconditioner = blocks});
  EXPECT_TRUE(solved(report, same, b, x));
  x = 0;
  EXPECT_NEAR(cg(a, b, x, {.preconditioner = blocks}).iterations, report.iterations, 1);
}

TEST(Solvers, UnsymmetricSystemsNeedBicgstabOrGmres) {
  const SparseReference same = diffusion(0.5);
  const auto a = same.as<double>();
  SampleVector<double> b(same.rows), x(same.rows);
  EXPECT_ERROR(NumericalError, cg(a, b, x), "cg", "not symmetric");
  EXPECT_ERROR(NumericalError, cg(a.to_dense(), b, x), "cg", "not symmetric");
  EXPECT_TRUE(equals(x, x.initial()));
  EXPECT_TRUE(solved(bicgstab(a, b, x), same, b, x));
  EXPECT_TRUE(solved(gmres(a.t(), b, x, {.restart = 7}), same.t(), b, x));
}

TEST(Solvers, GmresNeedsALongEnoughRestart) {
  // A cyclic shift gains nothing before its last iteration.
  const SparseReference shift{4, 4, {{0, 3, 1}, {1, 0, 1}, {2, 1, 1}, {3, 2, 1}}};
  const auto b = Vector<double>::from({1, 0, 0, 0});
  auto x = zeros_like(b);
  EXPECT_EQ(gmres(shift.as<double>(), b, x, {.restart = 2}).reason, StopReason::stagnated);
  const SolveReport report = gmres(shift.as<double>(), b, x);
  EXPECT_TRUE(solved(report, shift, b, x));
  EXPECT_EQ(report.iterations, 4);
  x = 0;
  EXPECT_TRUE(solved(bicgstab(shift.as<double>(), b, x), shift, b, x));
}

TEST(Solvers, CgTakesNegativeButNotIndefiniteMatrices) {
  for (const int resident : {0, 1}) {
    const Tuning tuning("cg.resident", resident);
    const SparseReference negative = scaled(diffusion(), -1);
    SampleVector<double> b(negative.rows), x(negative.rows);
    EXPECT_TRUE(solved(cg(negative.as<double>(), b, x, {.tolerance = 1e-3}), negative, b, x, 1e-3));
    const auto saddle = CsrMatrix<double>::from_triplets(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 2}, {1, 1, 1}});
    const SolveReport report = cg(saddle, Vector<double>::from({1, 0}), Vector<double>::zeros(2));
    EXPECT_EQ(report.reason, StopReason::breakdown);
    EXPECT_EQ(report.iterations, 1);
  }
}

TEST(Solvers, CgTakesLongRowsAndWideIndices) {
  const Tuning wide("sparse.narrow_limit", 0);
  SparseReference arrow{40, 40};
  for (int64_t i = 0; i < 40; ++i) {
    for (int64_t j = 0; j < 40; ++j) {
      if (i == 0 || j == 0 || std::abs(i - j) < 3) arrow.entries.push_back({i, j, i == j ? 50.0 - i : 1.0});
    }
  }
  const SampleVector<double> b(40), x(40);
  EXPECT_TRUE(solved(cg(arrow.as<double>(), b, x), arrow, b, x));
}

TEST(Solvers, FloatHasAToleranceOfItsOwn) {
  const SparseReference same = diffusion();
  const auto a = same.as<float>();
  SampleVector<float> b(same.rows), x(same.rows);
  EXPECT_TRUE(solved(cg(a, b, x), same, b, x, 1e-5));
  x = 0;
  EXPECT_TRUE(solved(bicgstab(a, b, x), same, b, x, 1e-5));
  x = 0;
  EXPECT_TRUE(solved(gmres(a, b, x), same, b, x, 1e-5));
}

TEST(Solvers, BicgstabTakesAFloatMatrixOfAnyScale) {
  for (const double scale : {0x1p100, 0x1p-100}) {
    const SparseReference same = scaled(diffusion(0.5), scale);
    SampleVector<float> b(same.rows), x(same.rows);
    x = 0;
    const SolveReport report = bicgstab(same.as<float>(), b, x, {.preconditioner = Preconditioner::none()});
    EXPECT_TRUE(solved(report, same, b, x, 1e-5));
    EXPECT_LT(report.iterations, 100);
  }
}

TEST(Solvers, PoissonGivesTheKnownSolution) {
  for (const int64_t side : on_emulator() ? std::vector<int64_t>{7} : std::vector<int64_t>{7, 32, 56}) {
    const auto a = poisson<double>(side);
    const auto ones = Vector<double>::full(a.rows(), 1);
    auto x = zeros_like(ones);
    const SolveReport report = cg(a, matmul(a, ones), x, {.tolerance = 1e-10});
    EXPECT_TRUE(report.converged);
    EXPECT_LT(report.iterations, 4 * side);
    EXPECT_LT(max(abs(x - 1)).value(), 1e-8);
  }
}

}  // namespace
}  // namespace gable::test
