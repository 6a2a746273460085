#include "common.hpp"

namespace gable::test {
namespace {

/// A well-conditioned triangle, stored with NaN wherever routines must not look.
struct Triangle {
  bool is_lower;
  Diagonal diagonal;
  Reference stored, dense, mirrored;

  Triangle(int64_t n, bool is_lower, Diagonal diagonal) : is_lower(is_lower), diagonal(diagonal) {
    stored = dense = mirrored = random_reference(detail::DType::float32, 1, n, n, {.low = -0.25, .high = 0.25});
    for (int64_t i = 0; i < n; ++i) {
      dense(i, i) = mirrored(i, i) = diagonal == Diagonal::unit ? 1 : 2 + i % 3;
      stored(i, i) = diagonal == Diagonal::unit ? not_a_number : dense(i, i);
      for (int64_t j = is_lower ? i + 1 : 0; j < (is_lower ? n : i); ++j) {
        stored(i, j) = not_a_number;
        dense(i, j) = 0;
        mirrored(i, j) = mirrored(j, i);
      }
    }
  }
};

/// Calls `check(triangle, how)` for each kind of triangle and each arrangement.
template <class Check>
void for_each_triangle(int64_t n, const Check& check) {
  for (const Arrangement how : vendor_arrangements()) {
    for (const bool is_lower : {true, false}) {
      for (const Diagonal diagonal : {Diagonal::stored, Diagonal::unit}) {
        SCOPED_TRACE(testing::Message() << how << " lower " << is_lower << " unit " << (diagonal == Diagonal::unit));
        check(Triangle(n, is_lower, diagonal), how);
      }
    }
  }
}

/// Multiplies by `a`, whose elements are `dense`, on each side.
template <class T, class Structured>
void check_products(const Structured& a, const Reference& dense, Arrangement how) {
  const int64_t n = a.rows();
  for (const int64_t width : {1, 6}) {
    const SampleMatrix<T> b(n, width, how), c(n, width), d(all_of(not_a_number, 1, width, n), how);
    gemm(2, a, b, -0.5, c);
    EXPECT_TRUE(matches(c, product(2, dense, b, -0.5, c.initial())));
    gemm(3, b.t(), a.t(), 0, d);
    EXPECT_TRUE(matches(d, product(3, b.initial().t(), dense.t())));
    EXPECT_TRUE(matches(matmul(b.t(), a), product(1, b.initial().t(), dense)));
    gemm(on_device(T{2}), a, b, 0, b);
    EXPECT_TRUE(matches(b, product(2, dense, b.initial())));
  }
  const SampleVector<T> x(n, how), y(all_of(not_a_number, 1, 1, n), padded);
  gemv(2, a, x, 0, y);
  EXPECT_TRUE(matches(y, product(2, dense, x.initial().t())));
  EXPECT_TRUE(matches(matmul(a, x), product(1, dense, x.initial().t())));
}

TEST(Triangular, MultipliesOnEitherSide) {
  for_each_triangle(11, [](const Triangle& t, Arrangement how) {
    const SampleMatrix<float> a(t.stored, how);
    check_products<float>(triangle_of(a, t.is_lower, t.diagonal), t.dense, how);
  });
}

TEST(Symmetric, MultipliesOnEitherSide) {
  for_each_triangle(11, [](const Triangle& t, Arrangement how) {
    if (t.diagonal == Diagonal::unit) return;
    const SampleMatrix<double> a(t.stored, how);
    check_products<double>(t.is_lower ? symmetric(a) : symmetric(upper(a)), t.mirrored, how);
  });
}

/// `a` times the solution gives back alpha b, as netlib checks it.
void expect_solution(const Reference& a, const detail::Array& solution, const Reference& x, const Reference& b) {
  const Expected back = product(0.5, a, x);
  const Wide limit = 30 * epsilon(operand_of(solution).type);
  for (int64_t i = 0; i < b.size(); ++i) ASSERT_LE(std::abs(back.value[i] - b[i]), limit * back.magnitude[i]) << i;
}

template <class T>
void check_solves(int64_t n, int64_t width) {
  for_each_triangle(n, [&](const Triangle& t, Arrangement how) {
    const SampleMatrix<T> stored(t.stored, how), left(n, width, how), right(width, n);
    const SampleVector<T> x(n, how);
    const auto a = triangle_of(stored, t.is_lower, t.diagonal);
    trsm(2, a, left);
    expect_solution(t.dense, left, left, left.initial());
    trsm(on_device(T{2}), right, a);
    expect_solution(t.dense.t(), right, Reference(right).t(), right.initial().t());
    trsm(2, a.t(), x);
    expect_solution(t.dense.t(), x, Reference(x).t(), x.initial());
  });
}

TEST(Trsm, SolvesOnEitherSide) {
  for (const int64_t n : {0, 1, 13}) check_solves<float>(n, 5);
  check_solves<double>(9, 1);
}

TEST(Trsm, SolvesByHalves) {
  check_solves<float>(161, 9);
  check_solves<double>(70, 3);
  const Tuning tuning{{"dense.largest_solve", 4}};
  check_solves<float>(27, 5);
}

TEST(Trsm, ReachesTheLastOfManyRightHandSides) {
  const Triangle t(3, true, Diagonal::stored);
  const SampleMatrix<float> a(t.stored), b(3, on_emulator() ? 7001 : 300001);
  trsm(2, lower(a), b);
  expect_solution(t.dense, b, b, b.initial());
}

TEST(Trsm, GivesInfinityOnlyFromAZeroOnTheDiagonalOn) {
  const auto a = Matrix<float>::from_rows({{2, 0}, {1, 0}});
  auto b = Matrix<float>::from_rows({{2, 4}, {3, 1}});
  trsm(1, lower(a), b);
  EXPECT_TRUE(equals(b, Reference::from_rows({{1, 2}, {INFINITY, -INFINITY}})));
}

TEST(Trsm, SplitsRightHandSidesPastTheVendorsIndices) {
  const Tuning tuning{{"dense.largest_index", 7}};
  check_solves<float>(5, 20);
}

TEST(Trsm, ReadsTheTriangleBeforeWritingOverIt) {
  auto a = Matrix<float>::from_rows({{2, 0}, {6, 4}});
  trsm(1, lower(a), a);
  EXPECT_TRUE(equals(a, Reference::from_rows({{1, 0}, {0, 1}})));
}

TEST(Structure, RefusesShapesThatDoNotFit) {
  const SampleMatrix<float> a(3, 3), b(4, 2);
  const SampleVector<float> x(4);
  EXPECT_ERROR(ShapeError, trsm(1, lower(b), a), "trsm", "square", "4x2");
  EXPECT_ERROR(ShapeError, trsm(1, lower(a), b), "trsm", "3x3", "4x2");
  EXPECT_ERROR(ShapeError, trsm(1, b, upper(a)), "trsm", "3x3", "4x2");
  EXPECT_ERROR(ShapeError, gemm(1, symmetric(a), b, 0, b), "gemm", "3x3", "4x2");
  EXPECT_ERROR(ShapeError, gemv(1, lower(a), x, 0, x), "gemv", "3x3", "4");
  EXPECT_ERROR(ShapeError, matmul(b, symmetric(b)), "square", "4x2");
  EXPECT_ERROR(ArgumentError, symmetric(lower(a, Diagonal::unit)), "symmetric", "unit");
  EXPECT_TRUE(equals(b, b.initial()));
}

template <class A>
concept HasTriangles = requires { lower(std::declval<A>()); };
template <class A>
concept HasSymmetricView = requires { symmetric(std::declval<A>()); };
static_assert(HasTriangles<Matrix<float>&> && !HasTriangles<Matrix<float>>, "a view must not outlive its owner");
static_assert(HasSymmetricView<const Matrix<float>&> && !HasSymmetricView<Matrix<float>>);

}  // namespace
}  // namespace gable::test
