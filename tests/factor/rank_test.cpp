// How least squares, the SVD and QR judge a rank.
#include <cmath>
#include <complex>

#include "problems.hpp"

namespace gable::test {
namespace {

int64_t many_rows() { return on_emulator() ? 1 << 12 : 1 << 22; }

template <class T>
void expect_a_line_through(T first) {
  Reference a(31, 2), b(31);
  for (int64_t i = 0; i < 31; ++i) a(i, 0) = 1, a(i, 1) = first + i, b[i] = (first + i) / 2 - 997;
  const Reference x = least_squares(SampleMatrix<T>(a), SampleVector<T>(b));
  const Wide slack = epsilon(type_of<T>) * first / 4;
  EXPECT_NEAR(x[1], 0.5, slack);
  EXPECT_NEAR(x[0], -997, slack * first);
  EXPECT_NEAR(x[0] + x[1] * first, b[0], 40 * slack);
}

TEST(LeastSquares, FitsALineThroughYearsAndTimestamps) {
  expect_a_line_through(1990.0F);
  expect_a_line_through(4e9);
}

TEST(LeastSquares, FitsTheSameInAnyUnits) {
  for_each_real([]<class T>(T) {
    for (const auto& [rows, rank] : {std::pair{20, 6}, {6, 6}, {4, 4}, {20, 3}, {4, 2}}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, rank " << rank);
      const Draw digits{.low = -9, .high = 10};
      const Reference plain = times(random_reference(type_of<std::int32_t>, 1, rows, rank, digits),
                                    random_reference(type_of<std::int32_t>, 1, rank, 6, digits));
      const SampleMatrix<T> b(rows, 2);
      const SampleMatrix<T> a(scale_columns(plain, Reference::from_rows({{0x1p-90, 1, 0x1p90, 0x1p30, 8, 0x1p-20}})));
      const Reference fitted =
          times(plain, svd(SampleMatrix<double>(plain)).solve(SampleMatrix<double>(b.initial()), 1e-12));
      EXPECT_TRUE(reproduces(type_of<T>, times(a, least_squares(a, b)), fitted, 30 * one_norm(b)));
    }
  });
}

TEST(LeastSquares, IsShortestInTheCallersUnits) {
  for_each_real([]<class T>(T) {
    // A tiny column of data, two that are equal, and one that is 1024 times those.
    Reference a(30, 4), b(30);
    for (int64_t i = 0; i < 30; ++i) {
      a(i, 0) = 0x1p-40L * (i - 9), a(i, 1) = a(i, 2) = 3, a(i, 3) = 3 * 1024;
      b[i] = i - 9 + 3;
    }
    const Wide share = 1 / (2 + 0x1p20L);
    const Reference expected = Reference::from_rows({{0x1p40L, share, share, 1024 * share}});
    EXPECT_TRUE(near(least_squares(SampleMatrix<T>(a), SampleVector<T>(b)), expected, 100));

    const auto wide = Matrix<T>::from_rows({{1, 1, 0x1p-60}, {1, 1, -0x1p-60}});
    EXPECT_TRUE(near(least_squares(wide, Vector<T>::from({3, 1})), Reference::from_rows({{1, 1, 0x1p60}}), 30));
    const Matrix<std::complex<T>> turned = wide * std::complex<T>(0, 1);
    const Vector<T> parts = -imag(least_squares(turned, Vector<std::complex<T>>::from({3, 1})));
    EXPECT_TRUE(near(parts, Reference::from_rows({{1, 1, 0x1p60}}), 30));
  });
}

TEST(LeastSquares, ACutoffDropsATinyColumn) {
  const auto a = Matrix<double>::from_rows({{1, 0}, {0, 1e-20}, {0, 0}});
  const auto b = Vector<double>::from({1, 1, 1});
  EXPECT_TRUE(near(least_squares(a, b), Reference::from_rows({{1, 1e20}}), 4));
  EXPECT_TRUE(near(least_squares(a, b, 1e-10), Reference::from_rows({{1, 0}}), 4));
  EXPECT_TRUE(near(svd(a).solve(b), Reference::from_rows({{1, 0}}), 4));
  EXPECT_ERROR(ArgumentError, least_squares(a, b, -1), "least_squares", "cutoff");
}

TEST(LeastSquares, KeepsSmallSingularValuesHoweverManyTheRows) {
  const int64_t rows = many_rows();
  // Random columns are orthogonal, nearly.
  auto random = Matrix<float>::uninitialized(rows, 4);
  random = Generator(1).normal(random);
  for (const Wide condition : {1e5L, 1e6L}) {
    const Matrix<float> a = matmul(random, SampleMatrix<float>(graded(1, 4, 4, condition)));
    const auto x = Vector<float>::from({1, -2, 3, -4});
    const Vector<float> b = matmul(a, x);
    EXPECT_LT(max(abs(least_squares(a, b) - x)), 3e-8 * condition) << condition;
    EXPECT_LT(max(abs(svd(a).solve(b) - x)), 2e-6 * condition) << condition;
  }
}

TEST(LeastSquares, FindsEqualColumnsHoweverManyTheRows) {
  for_each_real([]<class T>(T) {
    for (const int64_t rows : {int64_t{50}, int64_t{1000}, many_rows() - 3}) {
      SCOPED_TRACE(rows);
      auto a = Matrix<T>::uninitialized(rows, 4);
      a = Generator(2).uniform(a);
      a.col(3) = a.col(1);
      a.col(0) = a.col(2) = T(0.1);  // whose rounding adds up in a long sum
      const Vector<T> b = 2 * a.col(1) + 4 * a.col(0);
      const Reference shared = Reference::from_rows({{2, 1, 2, 1}});
      const Svd<T> parts = svd(a);
      EXPECT_TRUE(near(least_squares(a, b), shared, 100));
      EXPECT_TRUE(near(parts.solve(b), shared, 30 * std::sqrt(rows)));
      EXPECT_TRUE(near(matmul(parts.inverse(), b), shared, 30 * std::sqrt(rows)));

      // As the ranks of a distributed matrix do it.
      const detail::Factors refined = detail::refined_qr(operand_of(a));
      const MatrixView<const T> q(refined.extra.operand), r(refined.matrix.operand);
      EXPECT_TRUE(near(least_squares(r, matmul(q.t(), b)), shared, 30 * std::sqrt(rows)));
    }
  });
}

TEST(Qr, FactorsADeficientRankButDoesNotSolve) {
  const auto a = Matrix<double>::from_rows({{1, 0, 2}, {2, 0, 1}, {2, 0, 5}});
  const Qr<double> factors = qr(a);
  EXPECT_TRUE(is_orthonormal(type_of<double>, factors.q()));
  EXPECT_TRUE(reproduces(type_of<double>, times(factors.q(), factors.r()), a));
  EXPECT_EQ(factors.status(), 2);
  auto b = Vector<double>::full(3, 1);
  EXPECT_ERROR(NumericalError, factors.solve(b), "dependent columns", "pivot 1");
  EXPECT_ERROR(NumericalError, factors.solve_in_place(b), "dependent columns");
  EXPECT_ERROR(NumericalError, factors.inverse(), "dependent columns");
  EXPECT_ERROR(NumericalError, qr(Matrix<double>::from_rows({{0, NAN}})), "column 1", "not finite");
}

}  // namespace
}  // namespace gable::test
