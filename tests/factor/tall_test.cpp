// QR, the SVD and least squares of one tall or wide matrix, which go through its Gram matrix.
#include <cmath>

#include "one_matrix.hpp"

namespace gable::test {
namespace {

constexpr double units = 60;

/// Small matrices take the route of large ones, in several bands.
struct Tall : testing::Test {
  Tuning small{{"tall.least_elements", 1}, {"tall.aspect", 2}, {"tall.band_elements", 2000}};
};

/// From 1 to past 1 / ε, on both sides of each change of route.
std::vector<double> conditions(detail::DType type) {
  const bool single = detail::real_type(type) == f32;
  if (on_emulator()) return single ? std::vector{1.0, 1e3, 1e9} : std::vector{1.0, 1e6, 1e18};
  return single ? std::vector{1.0, 5.0, 1e2, 3e3, 3e4, 1e6, 1e7, 1e9}
                : std::vector{1.0, 2.5, 10.0, 1e4, 1e7, 1e8, 1e11, 1e14, 1e16, 1e20};
}

template <class Body>
void for_each_tall_shape(const Body& body) {
  for_each_shape({{f32, 601, 9}, {f64, 300, 18}, {c64, 290, 3}},
                 {{f32, 4099, 40},
                  {f32, 700, 1},
                  {f64, 1000, 64},
                  {f32, 600, 65},
                  {f64, 777, 7},
                  {c128, 500, 20},
                  {f32, 700, 170}},
                 body);
}

/// Gives R.
template <class T>
Matrix<Exact> expect_qr(const MatrixView<T>& a) {
  const Qr<T> found = qr(a);
  const Matrix<Exact> given = exact_matrix(a), q = exact_matrix(found.q());
  Matrix<Exact> r = exact_matrix(found.r());
  EXPECT_TRUE(has_orthonormal_columns(units, type_of<T>, q));
  EXPECT_TRUE(is_within(units, type_of<T>, matmul(q, r) - given, norm(given, Per::col)));
  EXPECT_TRUE(all(row_index(r) <= col_index(r) || abs(r) == 0));
  return r;
}

template <class T>
void expect_graded(T, ItemShape shape, Arrangement how) {
  for (const double condition : conditions(shape.type)) {
    SCOPED_TRACE(condition);
    const detail::Storage stored =
        typed_on_device(shape.type, graded_matrix(shape.type, shape.rows, shape.cols, condition), how);
    const MatrixView<T> a(stored.operand);
    const Matrix<Exact> r = expect_qr(a);
    EXPECT_TRUE(all(real(r.diagonal()) > 0)) << "it fell back on Householder's method";

    const auto steps = Vector<double>::zeros(shape.cols, Device::cpu());
    const Vector<double> expected =
        exp(col_index<double>(steps) * (-std::log(condition) / std::max<int64_t>(shape.cols - 1, 1)));
    const double tolerance = 2 * units * unit_roundoff(shape.type);
    EXPECT_LE(max(abs(expect_svd(units, a) - expected)).value(), tolerance);
    EXPECT_LE(max(abs(real(exact_matrix(svdvals(qr_r(a)))) - expected)).value(), tolerance);
  }
}

TEST_F(Tall, QrAndSvdAreAccurateAtEveryConditionNumber) {
  for_each_tall_shape([](auto zero, ItemShape shape, Arrangement how) { expect_graded(zero, shape, how); });
}

// A backward stable method leaves a residual of a few ε in a consistent system, and an error of that times the
// condition number.
template <class T>
void expect_fits(T, ItemShape shape, Arrangement how, std::initializer_list<bool> wideness) {
  for (const double condition : conditions(shape.type)) {
    for (const bool wide : wideness) {
      SCOPED_TRACE(testing::Message() << condition << (wide ? ", wide" : ""));
      const int64_t m = wide ? shape.cols : shape.rows, n = wide ? shape.rows : shape.cols,
                    sides = condition == 1 ? 70 : 2;
      const Matrix<Exact> a = graded_matrix(shape.type, m, n, condition);
      // The shortest solution is a sum of A's rows.
      const Matrix<Exact> x =
          wide ? matmul(a.adjoint(), normal_matrix(shape.type, m, sides)) : normal_matrix(shape.type, n, sides);
      const Matrix<Exact> b = matmul(a, x);
      const detail::Storage own_a = typed_on_device(shape.type, a, how), own_b = typed_on_device(shape.type, b);
      const Matrix<Exact> found =
          exact_matrix(least_squares(MatrixView<T>(own_a.operand), MatrixView<T>(own_b.operand)));
      const Vector<double> lengths = norm(x, Per::col);
      EXPECT_TRUE(is_within(units, shape.type, matmul(a, found) - b, lengths));
      EXPECT_TRUE(is_within(units * condition, shape.type, found - x, lengths));
    }
  }
}

TEST_F(Tall, LeastSquaresIsBackwardStable) {
  for_each_tall_shape(
      [](auto zero, ItemShape shape, Arrangement how) { expect_fits(zero, shape, how, {false, true}); });
}

TEST_F(Tall, FitsOfAFewShortColumnsAreAsStableByHouseholdersMethod) {
  const Tuning as_small("tall.least_elements", 1 << 15);
  for_each_shape({{f64, 700, 3}}, {{f64, 4099, 8}, {f64, 12000, 10}, {c128, 9000, 4}, {f32, 2001, 5}},
                 [](auto zero, ItemShape shape, Arrangement how) { expect_fits(zero, shape, how, {false}); });
}

template <class T>
void expect_hard_kinds(T, ItemShape shape, Arrangement how) {
  const HardItems items(shape.type, shape.rows, shape.cols);
  const detail::Storage stored = items.on_device(how);
  const BatchView<T> all(stored.operand);
  const double cutoff = 8 * unit_roundoff(shape.type);
  for (int64_t k = 0; k < all.count(); ++k) {
    SCOPED_TRACE(k);
    expect_qr(all[k]);
    expect_qr(all[k].t());
    if (!on_emulator()) expect_svd(units, all[k].t());
    const Vector<double> s = expect_svd(units, all[k]);
    // These are the matrices of all ones, and with equal and zero columns.
    EXPECT_TRUE(k != 6 || s[1] <= cutoff * s[0]);
    EXPECT_TRUE(k != 13 || s[shape.cols - 2] <= cutoff * s[0]);
  }
}

TEST_F(Tall, TakesLapacksKindsOfMatrix) {
  for_each_shape({{f32, 130, 9}}, {{f64, 130, 9}, {c64, 70, 33}, {f32, 200, 70}, {c128, 90, 5}},
                 [](auto zero, ItemShape shape, Arrangement how) { expect_hard_kinds(zero, shape, how); });
}

TEST_F(Tall, DependentColumnsGiveTheShortestSolution) {
  for_each_real([]<class T>(T) {
    // An intercept, three indicators that add up to it, and an empty column.
    auto a = Matrix<T>::zeros(on_emulator() ? 900 : 300000, 5);
    a = cast<T>(col_index(a) == 0 || col_index(a) == row_index(a) % 3 + 1);
    const Vector<T> b = 4 * a.col(1) + 8 * a.col(2) + 12 * a.col(3);
    const Vector<T> expected = Vector<T>::from({6, -2, 2, 6, 0});
    EXPECT_LE(max(abs(least_squares(a, b) - expected)).value(), 200 * std::numeric_limits<T>::epsilon());
    EXPECT_LE(max(abs(least_squares(a, b, 1e-5) - expected)).value(), 200 * std::numeric_limits<T>::epsilon());
    const Qr<T> factors = qr(a);
    EXPECT_EQ(factors.status().value(), 5);
    EXPECT_ERROR(NumericalError, factors.solve(b), "dependent columns", "pivot 4");
  });
}

TEST_F(Tall, ColumnsAndRightHandSidesMayHaveAnyUnits) {
  const SampleMatrix<double> plain(300, 3);
  const auto x = Vector<double>::from({1, 2, 3});
  const Vector<double> b = matmul(plain, x);
  for (const auto& [column, side] :
       {std::pair{1e-50, 1.0}, {1e-170, 1.0}, {1e200, 1.0}, {1e-50, 1e-290}, {1e50, 1e300}}) {
    const auto scales = Vector<double>::from({column, column, column});
    const Vector<double> found = least_squares(plain * scales, b * side);
    EXPECT_LE(max(abs(found / side * column - x)).value(), 1e-13) << column << " and " << side;
  }
  const Vector<double> mixed = Vector<double>::from({1, 1e-170, 1});
  EXPECT_LE(max(abs(least_squares(plain * mixed, b) * mixed - x)).value(), 1e-13);
}

TEST_F(Tall, AnElementThatIsNotFiniteIsAnError) {
  SampleMatrix<float> a(601, 9);
  const SampleMatrix<float> b(601, 1);
  a(400, 3) = INFINITY;
  EXPECT_ERROR(NumericalError, qr(a), "3 (counting from 0) is not finite");
  EXPECT_ERROR(NumericalError, qr(a.t()), "column 400");
  EXPECT_ERROR(NumericalError, qr_r(a), "not finite");
  EXPECT_ERROR(NumericalError, svd(a), "NaN or an infinity");
  EXPECT_ERROR(NumericalError, least_squares(a, b), "NaN or an infinity");
}

TEST(LargeAndTall, NeedsNoCopyForROrLeastSquaresAndGivesTheSameBitsAgain) {
  if (on_emulator()) GTEST_SKIP() << "it is too large";
  auto a = Matrix<double>::uninitialized(on_gpu() ? 1 << 21 : 1 << 17, 24);
  a = Generator(1).normal(a);
  a.col(1) = a.col(0) + 1e-10 * a.col(1);
  const Vector<double> b = sum(a, Per::row);
  const Matrix<double> r = qr_r(a);
  const std::size_t bytes = a.size() * sizeof(double);
  trim_memory();
  set_memory_limit(memory_usage().reserved + bytes / 2);
  EXPECT_NO_THROW({
    const Matrix<double> unchecked = try_qr_r(a).solution;
    EXPECT_TRUE(same_bits(qr_r(a), r));
    EXPECT_LE(max(abs(least_squares(a, b) - 1)).value(), 1e-4);
    EXPECT_LE(max(abs(abs(unchecked.diagonal()) / r.diagonal() - 1)).value(), 1e-4);
  });
  set_memory_limit(no_memory_limit);
}

}  // namespace
}  // namespace gable::test
