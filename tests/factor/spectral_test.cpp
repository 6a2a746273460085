#include <cmath>

#include "problems.hpp"

namespace gable::test {
namespace {

template <class Body>
void for_each_rectangle(const Body& body) {
  for_each_real([&](auto zero) {
    int turn = 0;
    for (const auto& [rows, cols] : {std::pair(140, 45), {45, 45}, {3, 70}, {1, 1}, {0, 3}, {3, 0}}) {
      SCOPED_TRACE(testing::Message() << rows << "x" << cols);
      body(zero, rows, cols, arrangements[turn++]);
    }
  });
}

TEST(Qr, HasOrthonormalColumnsHoweverIllConditioned) {
  for_each_rectangle([]<class T>(T, int64_t rows, int64_t cols, Arrangement how) {
    const SampleMatrix<T> a(graded(1, rows, cols, ill_condition(type_of<T>)), how);
    const Qr<T> factors = qr(a);
    EXPECT_TRUE(is_orthonormal(type_of<T>, factors.q()));
    EXPECT_TRUE(equals(factors.r().t(), lower_part(factors.r().t())));
    EXPECT_TRUE(reproduces(type_of<T>, times(factors.q(), factors.r()), a));
    if (rows < cols) {
      EXPECT_ERROR(ShapeError, factors.inverse(), "inverse", "least_squares");
    } else if (rows == cols) {
      SampleMatrix<T> b(rows, 2, how);
      factors.solve_in_place(b);
      EXPECT_TRUE(solves(type_of<T>, a, b, b.initial()));
      EXPECT_TRUE(solves(type_of<T>, a, factors.inverse(), identity(rows)));
    }
  });
}

TEST(Svd, FindsTheSingularValuesThatAMatrixWasMadeWith) {
  for_each_rectangle([]<class T>(T, int64_t rows, int64_t cols, Arrangement how) {
    const int64_t rank = std::min(rows, cols);
    const Wide condition = ill_condition(type_of<T>);
    const SampleMatrix<T> a(graded(1, rows, cols, condition), how);
    const Svd<T> factors = svd(a);
    Reference values(rank);
    for (int64_t i = 0; i < rank; ++i) values[i] = graded_value(i, rank, condition);
    EXPECT_TRUE(near(factors.s(), values, 30, 1));
    EXPECT_TRUE(is_orthonormal(type_of<T>, factors.u()));
    EXPECT_TRUE(is_orthonormal(type_of<T>, factors.v()));
    EXPECT_TRUE(reproduces(type_of<T>, times(scale_columns(factors.u(), factors.s()), factors.v().t()), a));
    EXPECT_NEAR(factors.rcond() * (rank > 1 ? condition : 1), 1, 0.05);
  });
}

// x solves the problem if Aᵀ (A x - b) = 0, and has the least norm if it is Aᵀ of something. So with x = Aᵀ y and
// b = A x + r, for an r that A's columns are orthogonal to, x is the answer.
TEST(LeastSquares, FindsTheShortestOfTheBestSolutions) {
  for_each_rectangle([]<class T>(T, int64_t rows, int64_t cols, Arrangement how) {
    Reference whole = graded(1, rows, cols, 10);
    Reference r(rows, 2);
    if (rows > cols + 1) {
      for (int64_t j = 0; j < cols; ++j) whole(1, j) = whole(0, j);
      r(0, 0) = 0.5, r(1, 0) = -0.5;
    }
    const SampleMatrix<T> a(whole, how);
    const Reference x = times(a.initial().t(), random_reference(type_of<T>, 1, rows, 2));
    const SampleMatrix<T> b(product(1, a, x, 1, r).value, how);
    EXPECT_TRUE(reproduces(type_of<T>, least_squares(a, b), x));
    EXPECT_TRUE(reproduces(type_of<T>, svd(a).solve(b), x));
    EXPECT_TRUE(reproduces(type_of<T>, times(svd(a).inverse(), b), x));
  });
}

TEST(LeastSquares, SharesTheWeightOfEqualColumnsAndGivesNoneToAnEmptyOne) {
  const auto a = Matrix<double>::from_rows({{1, 1, 0}, {2, 2, 0}, {3, 3, 0}, {0.1, 0.1, 0}});
  const auto b = Vector<double>::from({2, 4, 6, 0.2});
  EXPECT_TRUE(near(least_squares(a, b), Reference::from_rows({{1, 1, 0}}), 30, 1));
  EXPECT_TRUE(near(least_squares(a.block(0, 0, 4, 2), b), Reference::from_rows({{1, 1}}), 30, 1));
  EXPECT_TRUE(equals(least_squares(Matrix<double>::zeros(4, 2), b), Reference(2)));
  EXPECT_ERROR(ShapeError, least_squares(a.t(), b), "least_squares", "3x4");
}

TEST(Eigh, FindsTheEigenvaluesInAscendingOrderFromTheLowerTriangle) {
  for_each_real([]<class T>(T) {
    int turn = 0;
    for (const int64_t n : {0, 90, 1, 7}) {
      SCOPED_TRACE(n);
      const Wide condition = ill_condition(type_of<T>), shift = 0.25;
      const Reference whole = product(-shift, identity(n), identity(n), 1, positive_definite(1, n, condition)).value;
      const Eigh<T> eig = eigh(SampleMatrix<T>(lower_part(whole, NAN), arrangements[turn++]));
      Reference values(n);
      for (int64_t i = 0; i < n; ++i) values[i] = graded_value(n - 1 - i, n, condition) - shift;
      EXPECT_TRUE(near(eig.values(), values, 30, 1));
      EXPECT_TRUE(is_orthonormal(type_of<T>, eig.vectors()));
      EXPECT_TRUE(reproduces(type_of<T>, times(scale_columns(eig.vectors(), eig.values()), eig.vectors().t()), whole));
    }
  });
}

TEST(Eigh, SolvesTheGeneralizedProblem) {
  for_each_real([]<class T>(T) {
    for (const int64_t n : {0, 3, 50}) {
      const Reference a = positive_definite(1, n, 1000), b = positive_definite(1, n, 10);
      const Eigh<T> eig = eigh(SampleMatrix<T>(lower_part(a, NAN)), SampleMatrix<T>(lower_part(b, NAN)));
      const Reference v = eig.vectors();
      EXPECT_TRUE(reproduces(type_of<T>, times(v.t(), times(b, v)), identity(n)));
      EXPECT_TRUE(solves(type_of<T>, a, v, scale_columns(times(b, v), eig.values())));
    }
  });
  const auto one = Matrix<float>::identity(3);
  EXPECT_ERROR(NumericalError, eigh(one, Matrix<float>::zeros(3, 3)), "eigh", "B", "not positive definite");
  EXPECT_ERROR(ShapeError, eigh(one, Matrix<float>::identity(4)), "eigh", "3x3", "4x4");
}

TEST(Spectral, RefusesNumbersThatAreNotFinite) {
  for (const float bad : {NAN, INFINITY}) {
    auto a = Matrix<float>::identity(40);
    a(30, 2) = bad;
    EXPECT_ERROR(NumericalError, eigh(a), "eigh", "NaN");
    EXPECT_ERROR(NumericalError, svd(a), "svd", "NaN");
    EXPECT_ERROR(NumericalError, least_squares(a, a.col(0)), "least_squares", "NaN");
  }
}

}  // namespace
}  // namespace gable::test
