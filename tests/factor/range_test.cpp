// Pivots whose reciprocals are out of range.
#include <cmath>
#include <complex>

#include "problems.hpp"

namespace gable::test {
namespace {

/// Runs the body with the least subnormal number, a larger one, and a number near the largest.
template <class Body>
void for_each_extreme(const Body& body) {
  for_each_real([&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    for (const T scale : {Limits::denorm_min(), 37 * Limits::denorm_min(), T(0.9) * Limits::max()}) {
      for (const int64_t n : {3, 33, 140}) {
        SCOPED_TRACE(testing::Message() << scale << " in order " << n);
        body(scale, n);
      }
    }
  });
}

/// `scale` on the diagonal and just below it.
template <class T>
Matrix<T> bidiagonal(T scale, int64_t n) {
  Reference values(n, n);
  for (int64_t i = 0; i < n; ++i) values(i, i) = values(i, std::max<int64_t>(i - 1, 0)) = scale;
  return SampleMatrix<T>(values).clone();
}

TEST(ExtremePivots, ATriangleSolvedAgainstItselfGivesTheIdentity) {
  for_each_extreme([]<class T>(T scale, int64_t n) {
    const Matrix<T> a = bidiagonal(scale, n);
    const Reference one = identity(n);
    Reference last(n), first(n);
    last[n - 1] = first[0] = 1;
    Matrix<T> x = a.clone();
    trsm(1, lower(a), x);
    EXPECT_TRUE(near(x, one, 1));
    x = a.clone();
    trsm(1, x, lower(a));
    EXPECT_TRUE(near(x, one, 1));
    Vector<T> column = a.col(0);
    trsm(1, lower(a), column);
    EXPECT_TRUE(near(column, first, 1));

    const auto packed = TriangularPacked<T>::from_dense(a);
    column = a.col(0);
    tpsv(packed, column);
    EXPECT_TRUE(near(column, first, 1));
    column = a.row(n - 1);
    tpsv(packed.t(), column);
    EXPECT_TRUE(near(column, last, 1));
  });
}

TEST(ExtremePivots, FactorsAndBatchesDivideToo) {
  for_each_extreme([]<class T>(T scale, int64_t n) {
    const Matrix<T> a = Matrix<T>::identity(n) * scale;
    const Reference one = identity(n);
    EXPECT_TRUE(near(lu(a).solve(a), one, 1));
    EXPECT_TRUE(near(qr(a).solve(a), one, 1));
    EXPECT_TRUE(near(svd(a).solve(a), one, 4));
    EXPECT_TRUE(near(lu(bidiagonal(scale, n)).l(), bidiagonal(T(1), n), 1));

    auto items = Batch<T>::identity(2, n);
    items[1] = a;
    const Batch<T> by_triangle = solve(lower(items), items), by_lu = solve(items, items);
    EXPECT_TRUE(near(by_triangle[1], one, 1));
    EXPECT_TRUE(near(by_lu[1], one, 4));
  });
}

TEST(ExtremePivots, ComplexOnesDivideToo) {
  using Number = std::complex<float>;
  for (const float scale : {0x1p-149F, 0x1p127F}) {
    for (const int64_t n : {3, 70}) {
      const Matrix<Number> a = Matrix<float>::identity(n) * Number(scale, -scale);
      for (const Matrix<Number>& x : {solve(lower(a), a), lu(a).solve(a)}) {
        EXPECT_LT(max(abs(x - Matrix<float>::identity(n))), 3e-7) << scale << " in order " << n;
      }
      EXPECT_LT(abs(sum(solve(lower(a).adjoint(), a.col(1))).value() - Number(0, -1)), 3e-7);
    }
  }
}

// The element below the pivot is not small, so its quotient by the pivot is out of range.
TEST(ExtremePivots, OneAmongOrdinaryNumbersSpoilsNothing) {
  const int64_t n = 140;
  Matrix<double> a = bidiagonal(1.0, n);
  a(40, 39) = 0;
  a(40, 40) = 5e-324;
  const Vector<double> b = sum(a, Per::row);
  Vector<double> x = b.clone();
  tpsv(TriangularPacked<double>::from_dense(a), x);
  EXPECT_EQ(max(abs(x - 1)), 0);
  EXPECT_EQ(max(abs(solve(lower(a), b) - 1)), 0);
}

}  // namespace
}  // namespace gable::test
