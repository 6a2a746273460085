#include <gable/detail/tuning.hpp>

#include <cmath>

#include "problems.hpp"

namespace gable::test {
namespace {

// On both sides of the order at which the vendor takes over, in a different arrangement each.
template <class Body>
void for_each_order(const Body& body) {
  for_each_real([&](auto zero) {
    int turn = 0;
    for (const int64_t n : {32, 33, 8, 150, 0, 3}) {
      SCOPED_TRACE(n);
      body(zero, n, arrangements[turn++]);
    }
  });
}

Wide graded_log_determinant(int64_t n, Wide condition) { return n < 2 ? 0 : -std::log(condition) * n / 2; }

// `inverse` has been checked by its residual, and is far more exact than this needs.
void expect_fair_estimate(double rcond, const Reference& a, const Reference& inverse) {
  const Wide exact = a.size() == 0 ? 1 : 1 / (one_norm(a) * one_norm(inverse));
  EXPECT_GE(rcond, 0.9 * exact);
  EXPECT_LE(rcond, 5 * exact);
}

TEST(Cholesky, FactorsSolvesAndInvertsAnIllConditionedMatrix) {
  for_each_order([]<class T>(T, int64_t n, Arrangement how) {
    const Wide condition = ill_condition(type_of<T>);
    const Reference whole = positive_definite(1, n, condition);
    const SampleMatrix<T> a(lower_part(whole, NAN), how);
    const Cholesky<T> factors = cholesky(a);
    const Reference l = factors.l();
    EXPECT_TRUE(equals(factors.l(), lower_part(l)));
    EXPECT_TRUE(reproduces(type_of<T>, times(l, l.t()), whole));

    const SampleVector<T> b(n, how);
    EXPECT_TRUE(solves(type_of<T>, whole, Reference(factors.solve(b)).t(), b.initial().t()));
    const Matrix<T> inverted = factors.inverse();
    EXPECT_TRUE(solves(type_of<T>, whole, inverted, identity(n)));
    EXPECT_TRUE(same_bits(inverted, inverted.t()));
    EXPECT_NEAR(factors.log_determinant(), graded_log_determinant(n, condition), 0.05);
    expect_fair_estimate(factors.rcond(), whole, inverted);
  });
}

TEST(Cholesky, IsRightOnBothSidesOfEachPanelAndSplit) {
  detail::override_tuning("factor.widest_square", 128);
  for (const int64_t n : {127, 128, 129, 193, 450}) {
    SCOPED_TRACE(n);
    // Diagonally dominant, which is quicker to make.
    Reference whole = random_reference(type_of<float>, 1, n, n);
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j <= i; ++j) whole(i, j) = i == j ? n : whole(j, i);
    }
    const auto factors = cholesky(SampleMatrix<float>(whole));
    const Reference l = factors.l();
    EXPECT_TRUE(equals(factors.l(), lower_part(l)));
    EXPECT_TRUE(reproduces(type_of<float>, times(l, l.t()), whole, 1));
  }
  detail::reset_tuning();
}

TEST(Lu, FactorsSolvesAndInvertsAnIllConditionedMatrix) {
  for_each_order([]<class T>(T, int64_t n, Arrangement how) {
    const Wide condition = ill_condition(type_of<T>);
    const SampleMatrix<T> a(graded(1, n, n, condition), how);
    const Lu<T> factors = lu(a);
    Reference p(n, n);
    const std::vector<int64_t> rows = factors.permutation().to_vector();
    for (int64_t i = 0; i < n; ++i) p(i, rows[i]) = 1;
    EXPECT_TRUE(reproduces(type_of<T>, times(factors.l(), factors.u()), times(p, a)));

    SampleMatrix<T> b(n, 40, how);
    EXPECT_TRUE(solves(type_of<T>, a, solve(a, b), b));
    factors.solve_in_place(b);
    EXPECT_TRUE(solves(type_of<T>, a, b, b.initial()));
    const Matrix<T> inverted = inverse(a);
    EXPECT_TRUE(solves(type_of<T>, a, inverted, identity(n)));
    EXPECT_NEAR(factors.log_determinant(), graded_log_determinant(n, condition), 0.05);
    expect_fair_estimate(factors.rcond(), a, inverted);
    // Four reflections keep the sign, and turning the rows round by one is n - 1 exchanges.
    EXPECT_EQ(factors.determinant_sign(), n == 0 || n % 2 == 1 ? 1 : -1);
    EXPECT_TRUE(equals(a, a.initial()));
  });
}

TEST(Triangle, IsSolvedAndInvertedWithoutItsOtherHalf) {
  for (const int64_t n : {3, 50}) {
    const auto factors = cholesky(SampleMatrix<double>(positive_definite(1, n, 100)));
    const Reference l = factors.l();
    const SampleMatrix<double> a(lower_part(l, NAN));
    const SampleVector<double> b(n);
    EXPECT_TRUE(solves(type_of<double>, l, Reference(solve(lower(a), b)).t(), b.initial().t()));
    const Matrix<double> inverted = inverse(upper(a.t()));
    EXPECT_TRUE(solves(type_of<double>, l.t(), inverted, identity(n)));
    EXPECT_TRUE(equals(inverted.t(), lower_part(inverted.t())));
  }
}

TEST(Pivots, ABadOneIsNamedWhateverTheVendorReports) {
  for_each_real([]<class T>(T) {
    for (const int64_t n : {8, 100}) {
      for (const T bad : {T(0), T(NAN), T(INFINITY)}) {
        SCOPED_TRACE(testing::Message() << bad << " in order " << n);
        auto a = Matrix<T>::identity(n);
        a(n - 2, n - 2) = bad;
        const std::string pivot = "pivot " + std::to_string(n - 2);
        const char* cause = bad == 0 ? "zero" : "not finite";
        EXPECT_ERROR(NumericalError, cholesky(a), "cholesky", "not positive definite", pivot);
        // A vendor's search may take the zero below a NaN for the pivot, so either cause is true of that.
        EXPECT_ERROR(NumericalError, lu(a), "lu", pivot, std::isnan(bad) ? "" : cause);
        EXPECT_ERROR(NumericalError, qr(a).inverse(), "qr", pivot, cause);
        EXPECT_ERROR(NumericalError, inverse(upper(a)), pivot, cause);
        EXPECT_TRUE(equals(inverse(upper(a, Diagonal::unit)), identity(n)));
        EXPECT_EQ(try_lu(a).status(), n - 1);
        EXPECT_EQ(try_cholesky(a).rcond(), 0);
      }
      auto a = Matrix<T>::identity(n);
      a(5, 2) = 2;
      EXPECT_ERROR(NumericalError, cholesky(a), "pivot 5");
    }
  });
}

TEST(Pivots, ANanThatNeverReachesTheDiagonalIsFound) {
  for (const int64_t n : {3, 50}) {
    auto a = Matrix<double>::identity(n);
    a(0, n - 1) = NAN;
    const std::string column = "column " + std::to_string(n - 1);
    EXPECT_ERROR(NumericalError, qr(a), "qr", "not finite");
    EXPECT_ERROR(NumericalError, qr(a.block(0, 0, 1, n)), "qr", column, "not finite");
    EXPECT_ERROR(NumericalError, inverse(upper(a)), "inverse", "NaN");
    EXPECT_TRUE(equals(inverse(lower(a)), identity(n)));
  }
}

TEST(LeastSquares, WorksAtBothEndsOfTheRange) {
  const auto a = Matrix<double>::from_rows({{1, 1}, {1, -1}, {1, 0.5}});
  const auto b = Vector<double>::from({0.75, -0.25, 0.5});
  for (const double scale : {0x1p1023, 0x1p-1060}) {
    const Matrix<double> scaled_a = a * scale;
    const Vector<double> scaled_b = b * scale;
    EXPECT_TRUE(near(least_squares(scaled_a, scaled_b), Reference::from_rows({{0.25, 0.5}}), 16));
  }
}

TEST(Lu, ASingularMatrixThatRoundingHidesHasATinyCondition) {
  SampleMatrix<double> a(60, 60);
  a.row(59) = a.row(3) / 3 + a.row(7) / 7;
  EXPECT_LT(try_lu(a).rcond(), epsilon(type_of<double>));
}

TEST(PackedCholesky, GivesPackedFactorsAndInverses) {
  for (const int64_t n : {0, 3, 40}) {
    const SampleMatrix<double> a(positive_definite(1, n, 1e6));
    const PackedCholesky<double> factors = cholesky(SymmetricPacked<double>::from_dense(a));
    const TriangularPacked<double> l = factors.l();
    EXPECT_TRUE(reproduces(type_of<double>, times(l.to_dense(), Reference(l.to_dense()).t()), a));
    EXPECT_TRUE(solves(type_of<double>, a, factors.inverse().to_dense(), identity(n)));
    EXPECT_TRUE(solves(type_of<double>, l.to_dense(), inverse(l).to_dense(), identity(n)));
    EXPECT_ERROR(ArgumentError, inverse(l.t()), "inverse", "l.t()");
  }
  EXPECT_ERROR(NumericalError, cholesky(SymmetricPacked<float>::zeros(3)), "pivot 0");
}

TEST(Factors, AnObjectThatHoldsNoneSaysSo) {
  const auto a = Matrix<float>::identity(3);
  EXPECT_ERROR(ArgumentError, Cholesky<float>().rcond(), "rcond", "no factors");
  auto first = lu(a);
  const auto second = std::move(first);
  EXPECT_ERROR(ArgumentError, first.solve(a), "solve", "no factors");  // NOLINT(bugprone-use-after-move)
  EXPECT_TRUE(equals(second.solve(a), identity(3)));
}

TEST(Factors, RefuseOperandsThatDoNotFit) {
  const auto a = Matrix<float>::identity(3);
  auto b = Vector<float>::zeros(4);
  EXPECT_ERROR(ShapeError, cholesky(Matrix<float>::zeros(3, 4)), "cholesky", "3x4");
  EXPECT_ERROR(ShapeError, solve(a, b), "solve", "3x3", "4");
  EXPECT_ERROR(ArgumentError, lu(a).solve_in_place(VectorView<float>::wrap(b.data(), 3, 0)), "solve_in_place");
  if (on_gpu()) {
    EXPECT_ERROR(DeviceError, solve(a, Vector<float>::zeros(3, Device::cpu())), "solve", "cpu",
                 default_device().name());
  }
}

}  // namespace
}  // namespace gable::test
