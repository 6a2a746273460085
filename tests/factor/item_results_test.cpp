// What batches give beside their factors: statuses, fits, determinants, and graphs.
#include "hard_items.hpp"

namespace gable::test {
namespace {

template <class T>
Batch<T> drawn_items(int64_t count, int64_t rows, int64_t cols) {
  const Batch<Exact> a = normal_items(type_of<T>, count, rows, cols);
  if constexpr (detail::Complex<T>) {
    return Batch<T>(cast<T>(a)).to(default_device());
  } else {
    return Batch<T>(cast<T>(real(a))).to(default_device());
  }
}

TEST(Items, ABadOneIsNamedAndSpoilsNoOther) {
  for (const int64_t n : {3, 13}) {
    SCOPED_TRACE(n);
    const auto good = drawn_items<float>(37, n, n);
    const auto b = Matrix<float>::full(37, n, 1);
    auto a = good.clone();
    a[5](n - 1, 1) = NAN;
    a[20](2, 2) = INFINITY;
    const auto spares = [&](const auto& found, const auto& expected, const Vector<int32_t>& status) {
      EXPECT_TRUE(all((status != 0) == (arange<int>(37) == 5 || arange<int>(37) == 20)));
      const Batch<Exact> x = exact(found), y = exact(expected);
      for (const int k : {4, 6, 7, 19, 21, 36}) EXPECT_TRUE(same_bits(x[k], y[k])) << k;
    };
    spares(try_eigh(a).vectors(), eigh(good).vectors(), try_eigh(a).status());
    spares(try_eigvalsh(a).solution, eigvalsh(good), try_eigvalsh(a).status());
    spares(try_svd(a).u(), svd(good).u(), try_svd(a).status());
    spares(try_svdvals(a).solution, svdvals(good), try_svdvals(a).status());
    spares(try_qr(a).q(), qr(good).q(), try_qr(a).status());
    spares(try_qr_r(a).solution, qr_r(good), try_qr_r(a).status());
    spares(try_least_squares(a, b).solution, least_squares(good, b), try_least_squares(a, b).status());
    EXPECT_EQ(sum(isnan(try_svd(a).s())) + sum(isnan(try_eigh(a).values())), 4 * n);
    EXPECT_ERROR(NumericalError, eigh(a), "eigh", "item 5", "NaN");
    EXPECT_ERROR(NumericalError, try_svd(a).check(), "svd", "item 5", "NaN");
    EXPECT_ERROR(NumericalError, qr(a), "qr", "item 5", "not finite");
    EXPECT_ERROR(NumericalError, qr_r(a), "qr", "item 5", "NaN");
    EXPECT_ERROR(NumericalError, least_squares(a, b), "least_squares", "item 5", "NaN");
  }
}

TEST(Items, GeneralizedEigenproblems) {
  for_each_shape({{f32, 3}, {c128, 6}}, {{f64, 37}}, []<class T>(T, ItemShape shape, Arrangement how) {
    const int64_t n = shape.rows;
    const HardItems items(shape.type, n, n, true);
    const auto root = drawn_items<T>(items.a.count(), n, n);
    Batch<T> b = matmul(root, root.adjoint());
    b.diagonal() += T(n);
    const detail::Storage stored = items.on_device(how);
    const BatchView<T> a(stored.operand);
    const auto found = eigh(a, b);
    const Batch<Exact> v = exact(found.vectors()), bv = matmul(exact(b), v), values = items.unscaled(found.values());
    EXPECT_TRUE(items.agree(matmul(items.a, v), bv * values, one_norms(items.a) * one_norms(v)));
    EXPECT_TRUE(items.agree(matmul(v.adjoint(), bv), Batch<Exact>::identity(a.count(), n, Device::cpu()),
                            one_norms(v) * one_norms(bv)));
    EXPECT_TRUE(items.agree(items.unscaled(eigvalsh(a, b)), values, one_norms(items.a)));
    b[2] *= T(-1);
    EXPECT_EQ(sum(try_eigh(a, b).status()), 3);
    EXPECT_ERROR(NumericalError, try_eigh(a, b).check(), "item 2", "positive definite");
    EXPECT_ERROR(NumericalError, eigh(a, b), "item 2", "positive definite");
  });
}

// With x = Aᴴ y, x is the shortest of the solutions of A x = b. A residual that A's columns are orthogonal to changes
// nothing.
template <class T>
void check_fits(T, ItemShape shape, Arrangement /*how*/) {
  const auto [type, m, n] = shape;
  auto a = drawn_items<T>(7, m, n);
  a.diagonal() += T(2 * std::sqrt(std::max(m, n)));
  a[1] = T(0);
  a[2].col(n - 1) = T(2) * a[2].col(0);
  a[3] = T(1);
  a[4].col(n / 2) = T(0);
  const bool has_residual = m > n + 1;
  if (has_residual) a.block(m - 1, 0, 1, a.cols()) = a.block(m - 2, 0, 1, a.cols());
  Batch<T> x = matmul(a.adjoint(), drawn_items<T>(7, m, 2)), b = matmul(a, x);
  if (has_residual) b.block(m - 1, 0, 1, b.cols()) += T(1), b.block(m - 2, 0, 1, b.cols()) -= T(1);
  const detail::RealOf<T> huge = std::ldexp(1.0, sizeof huge == 4 ? 100 : 900);
  a[5] *= T(huge), b[5] *= T(huge), a[6] /= T(huge), b[6] /= T(huge);

  const auto expect_x = [&](const Batch<T>& found) {
    const Vector<double> errors = one_norms(exact(found) - exact(x)), sizes = one_norms(exact(x));
    const double unit = 30.0 * std::max(m, n) * std::numeric_limits<detail::RealOf<T>>::epsilon();
    for (int k = 0; k < 7; ++k) EXPECT_LE(errors[k].value(), unit * sizes[k]) << k;
  };
  expect_x(least_squares(a, b));
  const auto [tried, status] = try_least_squares(a, b);
  expect_x(tried);
  EXPECT_TRUE(all(status == 0));
  expect_x(least_squares(a, b, 1e-4));
  expect_x(matmul(svd(a).inverse(), b));
}

TEST(Items, LeastSquaresFindsTheShortestOfTheBestSolutions) {
  for_each_shape({{f32, 7, 5}, {f64, 4, 7}, {c64, 20, 14}},
                 {{f32, 32, 8}, {f64, 3, 3}, {f32, 3000, 10}, {f32, 100, 70}, {c128, 40, 90}},
                 [](auto zero, ItemShape shape, Arrangement how) { check_fits(zero, shape, how); });
}

TEST(Items, FitsDoNotDependOnTheColumnsUnits) {
  auto a = Batch<float>::full(3, 31, 2, 1);
  for (int k = 0; k < 3; ++k) a[k].col(1) = 1990 + arange<float>(31);
  Matrix<float> b = Matrix<float>::zeros(3, 31) + (a[0].col(1) / 2 - 997);
  a[1].col(1) *= 0x1p-70F;
  a[2].col(0) = 0x1p-20F * a[2].col(1);
  b.row(2) = a[2].col(1);
  const Matrix<float> x = least_squares(a, b);
  EXPECT_TRUE(near(x, Reference::from_rows({{-997, 0.5}, {-997, 0x1p69}, {0x1p-20, 1}}), 2000));
}

TEST(Items, QrSolves) {
  const auto a = drawn_items<double>(5, 7, 4), x = drawn_items<double>(5, 4, 2);
  for (const Basis basis : {Basis::thin, Basis::complete}) {
    const auto factors = qr(a, basis);
    EXPECT_LT(max(abs(factors.solve(matmul(a, x)) - x)), 1e-12);
    EXPECT_LT(max(abs(matmul(factors.inverse(), a) - Batch<double>::identity(5, 4))), 1e-12);
    EXPECT_LT(max(abs(svd(a, basis).solve(matmul(a, x)) - x)), 1e-12);
    EXPECT_LT(max(abs(2 * factors.log_determinant() - log(determinant(matmul(a.t(), a))))), 1e-12);
  }
}

TEST(Items, Determinants) {
  auto a = Batch<float>::zeros(5, 3, 3);
  a[0] = Matrix<float>::from_rows({{0, 2, 0}, {0, 0, 3}, {4, 0, 0}});
  a[1] = Matrix<float>::from_rows({{0, 2, 0}, {1, 0, 0}, {0, 0, 3}});
  a[2].diagonal() = Vector<float>::from({0x1p100F, 0x1p100F, 0x1p-120F});
  a[4](1, 1) = NAN;
  EXPECT_TRUE(equals(determinant(a), Reference::from_rows({{24, -6, 0x1p80, 0, NAN}})));
  const auto z = Matrix<Exact>::from_rows({{Exact(0, 1), 0}, {0, 2}});
  EXPECT_EQ(determinant(z.adjoint()).value(), Exact(0, -2));
  EXPECT_TRUE(equals(determinant(Batch<float>::zeros(2, 0, 0)), Reference::from_rows({{1, 1}})));

  auto shift = Matrix<double>::zeros(40, 40);
  for (int i = 0; i < 40; ++i) shift(i, (i + 1) % 40) = i < 20 ? 0x1p500 : 0x1p-500;
  EXPECT_EQ(determinant(shift).value(), -1);
  EXPECT_ERROR(ShapeError, determinant(Batch<float>::zeros(2, 3, 2)), "determinant");
}

TEST(Items, AnyDimensionMayBeZero) {
  for (const auto& [count, m, n] : {std::tuple(0, 3, 2), {2, 0, 3}, {2, 3, 0}}) {
    const auto a = Batch<float>::zeros(count, m, n);
    EXPECT_EQ(svdvals(a).rows(), count);
    EXPECT_TRUE(equals(svd(a, Basis::complete).u(), Batch<float>::identity(count, m)));
    EXPECT_TRUE(equals(qr(a, Basis::complete).q(), Batch<float>::identity(count, m)));
    EXPECT_EQ(qr_r(a).rows(), std::min(m, n));
    EXPECT_TRUE(equals(least_squares(a, Matrix<float>::zeros(count, m)), Matrix<float>::zeros(count, n)));
    EXPECT_EQ(eigh(Batch<float>::zeros(count, m * n, m * n)).status().size(), count);
  }
}

TEST(Items, TheTryFormsGoIntoAGraph) {
  for (const int64_t n : {3, on_emulator() ? 13 : 260}) {
    auto a = drawn_items<float>(3, n, n);
    const auto b = Matrix<float>::full(3, n, 1);
    auto results = Batch<float>::zeros(4, 3, n);
    const auto work = [&] {
      results[0] = try_eigh(a).values();
      results[1] = try_svd(a).s();
      results[2] = try_least_squares(a, b).solution;
      const auto factors = try_qr(a);
      results[3] = factors.r().diagonal();
    };
    const Graph graph = Graph::record(work);
    a.copy_from(drawn_items<float>(3, n, n));
    a[1].col(0) = 0;
    graph.replay();
    const auto replayed = results.clone();
    work();
    EXPECT_TRUE(same_bits(replayed, results));
  }
}

}  // namespace
}  // namespace gable::test
