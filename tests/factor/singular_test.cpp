// What `solve` and `inverse` refuse, and what they must not.
#include <gable/detail/profile.hpp>

#include <cmath>
#include <complex>

#include "problems.hpp"

namespace gable::test {
namespace {

/// On both sides of the order at which LAPACK takes over.
constexpr int64_t judged_orders[] = {3, 8, 32, 33, 70};

/// Products of integer matrices of n × rank and rank × n, which every type holds exactly.
Reference exactly_singular(int64_t count, int64_t n, int64_t rank) {
  const Draw digits{.low = -9, .high = 10};
  return times(random_reference(type_of<std::int32_t>, count, n, rank, digits),
               random_reference(type_of<std::int32_t>, count, rank, n, digits));
}

/// Powers of two from 2^-`span` to 2^`span`, so that scaling by them is exact.
Reference random_scales(int64_t n, int span) {
  Reference scales = random_reference(type_of<std::int32_t>, 1, 1, n, {.low = -1.0 * span, .high = span + 1.0});
  for (Wide& scale : scales) scale = std::exp2(scale);
  return scales;
}

Reference tridiagonal(int64_t n, Wide diagonal) {
  Reference a(n, n);
  for (int64_t i = 0; i < n; ++i) {
    a(i, i) = diagonal;
    if (i > 0) a(i, i - 1) = a(i - 1, i) = -1;
  }
  return a;
}

TEST(Solve, RefusesOneToNine) {
  for_each_real([]<class T>(T) {
    const auto a = Matrix<T>::from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
    EXPECT_ERROR(NumericalError, solve(a, Vector<T>::from({6, 15, 24})), "solve", "singular to working precision");
    EXPECT_ERROR(NumericalError, solve(a, Vector<T>::zeros(3)), "singular");
    EXPECT_ERROR(NumericalError, solve(a, Matrix<T>::zeros(3, 0)), "singular");
    EXPECT_ERROR(NumericalError, solve(a, Matrix<T>::zeros(3, 100)), "singular");
    EXPECT_ERROR(NumericalError, inverse(a), "inverse", "singular");
    const Matrix<std::complex<T>> turned = a * std::complex<T>(1, 2);
    EXPECT_ERROR(NumericalError, inverse(turned.adjoint()), "singular");
  });
}

TEST(Solve, FindsEveryExactlySingularMatrix) {
  for_each_real([]<class T>(T) {
    for (const int64_t n : judged_orders) {
      for (const int64_t rank : {n - 1, n / 2, int64_t{1}}) {
        SCOPED_TRACE(testing::Message() << "order " << n << ", rank " << rank);
        const int64_t count = on_emulator() ? 2 : 40000 / (n * n) + 20;
        const SampleBatch<T> a(exactly_singular(count, n, rank));
        EXPECT_EQ(sum(try_solve(a, Matrix<T>::zeros(count, n)).status() == 1), count);
        EXPECT_EQ(sum(try_inverse(a).status() == 1), count);
        EXPECT_ERROR(NumericalError, solve(a[0], a[0].col(0)), "the matrix is singular");
      }
    }
  });
}

// Here LU's own rounding is above ε ‖A‖, so its factors are those of a matrix that would pass.
TEST(Solve, TellsALargeSingularMatrixFromARandomOne) {
  if (on_emulator()) GTEST_SKIP() << "it is too large";
  const int64_t n = on_real_gpu() ? 8192 : 1500;
  for_each_real([&]<class T>(T) {
    Matrix<T> a = round(SampleMatrix<T>(n, n) * 100);
    const Vector<T> b = sum(a, Per::row);
    EXPECT_LT(max(abs(solve(a, b) - 1)), 1e7 * epsilon(type_of<T>));
    a.row(n / 2) = 0;
    a.row(n / 2) = sum(a, Per::col);
    EXPECT_ERROR(NumericalError, solve(a, b), "singular");
    EXPECT_EQ(try_solve(a.t(), b).status(), 1);
  });
}

TEST(Solve, DrawsTheLineNearOneOverEpsilon) {
  for_each_real([]<class T>(T) {
    for (const int64_t n : judged_orders) {
      SCOPED_TRACE(n);
      // A reflection's complement, with one singular value that is small, and no scaling that would help.
      const auto with_condition = [&](Wide condition) {
        Reference a = identity(n);
        for (Wide& element : a) element -= (1 - 1 / condition) / n;
        return a;
      };
      const SampleMatrix<T> fair(with_condition(0.05 / epsilon(type_of<T>))), b(n, 2);
      EXPECT_TRUE(solves(type_of<T>, fair, solve(fair, b), b));
      EXPECT_TRUE(solves(type_of<T>, fair, inverse(fair), identity(n)));
      const SampleMatrix<T> steep(graded(1, n, n, 0.1 / epsilon(type_of<T>)));
      EXPECT_TRUE(solves(type_of<T>, steep, solve(steep, b), b));
      EXPECT_ERROR(NumericalError, inverse(SampleMatrix<T>(with_condition(1000 / epsilon(type_of<T>)))), "singular");
    }
    // Its LU is exact, and its condition number 4 / ε.
    const auto exact = Matrix<T>::from_rows({{1, 1}, {1, 1 + std::numeric_limits<T>::epsilon()}});
    EXPECT_ERROR(NumericalError, inverse(exact), "singular");
  });
}

TEST(Solve, DoesNotDependOnTheUnitsOfRowsAndColumns) {
  for_each_real([]<class T>(T) {
    for (const int64_t n : judged_orders) {
      Reference dense = random_reference(type_of<std::int32_t>, 1, n, n, {.low = -2, .high = 3});
      for (int64_t i = 0; i < n; ++i) dense(i, (i + 1) % n) += 2 * n;
      for (const Reference& plain : {dense, tridiagonal(n, 4)}) {
        const int far = sizeof(T) == 4 ? 100 : 400;
        for (const auto& [row_span, col_span] : {std::pair{far, 0}, {0, far}, {20, 20}}) {
          SCOPED_TRACE(testing::Message()
                       << "order " << n << ", " << plain(0, 0) << ", " << row_span << ", " << col_span);
          const Reference rows = random_scales(n, row_span), cols = random_scales(n, col_span);
          const Reference unscaled = scale_columns(plain.t(), rows).t();
          const SampleMatrix<T> a(scale_columns(unscaled, cols));
          const Reference x = random_reference(type_of<std::int32_t>, 1, 1, n, {.low = 4, .high = 9});
          Reference expected = x;
          for (int64_t j = 0; j < n; ++j) expected[j] /= cols[j];
          EXPECT_TRUE(near(solve(a, SampleVector<T>(times(unscaled, x.t()).t())), expected, 30.0 * n));
        }
      }
    }
  });
}

TEST(Solve, TakesATinyDiagonalAndAPenalty) {
  for_each_real([]<class T>(T) {
    const auto tiny = Matrix<T>::from_rows({{T(1e-20), 0}, {0, 1}});
    EXPECT_TRUE(near(inverse(tiny), Reference::from_rows({{1 / Wide{T(1e-20)}, 0}, {0, 1}}), 1));
    for (const int64_t n : {8, 100}) {
      Reference laplacian = tridiagonal(n, 2), load(n), line(n);
      laplacian(0, 0) += 1e12, laplacian(n - 1, n - 1) += 1e12;
      load[0] = 1e12, load[n - 1] = 2e12;
      for (int64_t i = 0; i < n; ++i) line[i] = 1 + Wide(i) / (n - 1);
      const auto [x, status] = try_solve(SampleMatrix<T>(laplacian), SampleVector<T>(load));
      EXPECT_EQ(status, 0);
      EXPECT_TRUE(near(x, line, sizeof(T) == 4 ? 300 : 1e4));  // the penalty itself leaves 1e-12
    }
  });
}

TEST(Solve, IsAccurateWhereLusPivotsGrow) {
  for_each_real([]<class T>(T) {
    for (const int64_t n : {32, 33, 70, 150}) {
      SCOPED_TRACE(n);
      Reference wilkinson = identity(n);
      for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = 0; j < i; ++j) wilkinson(i, j) = -1;
        wilkinson(i, n - 1) = 1;
      }
      const SampleMatrix<T> a(wilkinson), b(n, 2);
      EXPECT_TRUE(solves(type_of<T>, a, solve(a, b), b));
      EXPECT_TRUE(solves(type_of<T>, a, inverse(a), identity(n)));
      const auto [x, status] = try_solve(a, b);
      EXPECT_TRUE(status == 0 ? solves(type_of<T>, a, x, b) : testing::AssertionResult(on_gpu() && status == 3));
    }
  });
}

TEST(Solve, NamesTheItemAndSolvesTheOthers) {
  for (const int64_t n : {3, 33}) {
    SCOPED_TRACE(n);
    const int64_t count = 40;
    SampleBatch<double> a(graded(count, n, n, 100));
    const SampleMatrix<double> b(count, n);
    a[5] = SampleMatrix<double>(graded(1, n, n, 1e15));
    const Reference regular = a;
    EXPECT_TRUE(solves(type_of<double>, regular, as_columns(solve(a, b)), as_columns(b)));

    a[17] = SampleMatrix<double>(exactly_singular(1, n, n - 1));
    a(30, 0, n - 1) = NAN;
    EXPECT_ERROR(NumericalError, solve(a, b), "solve", "item 17", "singular");
    EXPECT_ERROR(NumericalError, inverse(a.slice(20, 20)), "inverse", "item 10", "NaN");
    const auto waits = detail::event_count(detail::Event::host_wait);
    const auto found = try_solve(a, b);
    const auto inverted = try_inverse(a);
    EXPECT_EQ(detail::event_count(detail::Event::host_wait), waits);
    Reference expected(count);
    expected[17] = 1, expected[30] = 2;
    EXPECT_TRUE(equals(found.status(), expected));
    EXPECT_TRUE(equals(inverted.status(), expected));
    EXPECT_ERROR(NumericalError, found.check(), "item 17");
    for (const int64_t k : {5, 16, 18, 31}) {
      EXPECT_TRUE(
          solves(type_of<double>, regular.item(k), Reference(found.solution.row(k)).t(), Reference(b.row(k)).t()));
      EXPECT_TRUE(solves(type_of<double>, regular.item(k), inverted.solution[k], identity(n)));
    }
  }
}

TEST(Solve, TakesAnyLayoutAndNumberOfColumns) {
  int turn = 0;
  for (const auto& [count, n] : {std::pair{1, 3}, {37, 3}, {5, 17}, {3, 70}, {1, 140}, {2, 290}}) {
    for (const int64_t cols : {1, 2, 40}) {
      SCOPED_TRACE(testing::Message() << count << " of order " << n << ", " << cols << " columns");
      const Arrangement how = arrangements[turn++ % 5];
      const SampleBatch<float> a(count, n, n, how), b(count, n, cols, how);
      EXPECT_TRUE(solves(type_of<float>, a, solve(a, b), b));
    }
  }
}

TEST(Triangle, IsJudgedByItsDiagonalAlone) {
  auto a = Batch<double>::from(3, 2, 2, {1e-200, NAN, 1, 1e200, 1, NAN, 1, 0, 1, NAN, 0, INFINITY});
  const auto [x, status] = try_solve(lower(a), Matrix<double>::from_rows({{1e-200, 1e200}, {1, 1}, {1, 1}}));
  EXPECT_TRUE(equals(status, Reference::from_rows({{0, 1, 2}})));
  EXPECT_TRUE(near(x.row(0), Reference::from_rows({{1, 1}}), 2));
  EXPECT_TRUE(equals(try_solve(lower(a, Diagonal::unit), x).status(), Reference(3)));
  EXPECT_EQ(try_inverse(upper(a[0])).status(), 2);
  EXPECT_EQ(try_inverse(lower(a[1])).status(), 1);
}

}  // namespace
}  // namespace gable::test
