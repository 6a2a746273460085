#include "common.hpp"

namespace user {

/// For the factors of `definite()`.
template <class Factors>
void expect_solves(const Factors& f, double rcond = 16.0 / 49) {
  auto b = Vec::from({8, 12});
  EXPECT_HOLDS(f.solve(b), 1, 2);
  f.solve_in_place(b);
  EXPECT_HOLDS(b, 1, 2);
  EXPECT_HOLDS(f.inverse(), 5. / 16, -2. / 16, -2. / 16, 4. / 16);
  EXPECT_HOLDS(f.log_determinant(), std::log(16.0));
  EXPECT(f.device() == b.device() && f.status() == 0);
  EXPECT_HOLDS(f.rcond(), rcond);
}

TEST(Api, Factorizations) {
  const auto a = definite();
  const gb::Cholesky<double> cholesky = gb::cholesky(a, gb::Precision::exact);
  expect_solves(cholesky);
  EXPECT_HOLDS(cholesky.l(), 2, 0, 1, 2);

  const gb::Lu<double> lu = gb::lu(a);
  expect_solves(lu);
  EXPECT_HOLDS(lu.l(), 1, 0, 0.5, 1);
  EXPECT_HOLDS(lu.u(), 4, 2, 0, 4);
  EXPECT_HOLDS(lu.permutation(), 0, 1);
  EXPECT_HOLDS(lu.determinant_sign(), 1);

  const gb::Qr<double> qr = gb::qr(a);
  expect_solves(qr, 80.0 / 323);
  EXPECT_ALIKE(gb::matmul(qr.q(), qr.r()), a);

  const gb::PackedCholesky<double> packed = gb::cholesky(gb::SymmetricPacked<double>::from_dense(a));
  expect_solves(packed);
  EXPECT_ALIKE(packed.l(), cholesky.l());
  EXPECT_HOLDS(gb::inverse(packed.l()), 0.5, 0, -0.25, 0.5);
  EXPECT_ALIKE(packed.inverse(), gb::inverse(a));
  EXPECT_ALIKE(gb::solve(a, a), Mat::identity(2));
  EXPECT_HOLDS(gb::solve(gb::lower(a), Vec::from({4, 12})), 1, 2);
}

TEST(Api, BadPivots) {
  const auto zero = Mat::zeros(2, 2);
  EXPECT(gb::try_cholesky(zero).status() == 1 && gb::try_lu(zero).status() == 1 && gb::try_qr(zero).status() == 1);
  EXPECT(gb::try_cholesky(gb::SymmetricPacked<double>::zeros(2)).status() == 1);
  EXPECT_THROW(gb::try_lu(zero).check(), gb::NumericalError);
  EXPECT_THROW(gb::cholesky(zero), gb::NumericalError);
}

TEST(Api, SolvesWithAStatus) {
  const auto [x, status] = gb::try_solve(definite(), Vec::from({8, 12}));
  EXPECT_HOLDS(x, 1, 2);
  EXPECT(status == 0);

  const gb::Solved<Many, 3> inverted = gb::try_inverse(Many::from(2, 2, 2, {2, 0, 0, 4, 1, 2, 2, 4}));
  static_assert(same<gb::Solved<Many, 3>::Status, gb::Vector<std::int32_t>>);
  EXPECT_HOLDS(inverted.solution[0], 0.5, 0, 0, 0.25);
  EXPECT_HOLDS(inverted.verdicts, 0, 1);
  EXPECT_HOLDS(inverted.status(), 0, 1);
  EXPECT_THROW(inverted.check(), gb::NumericalError);
}

TEST(Api, ATemporarysFactorsAreOwners) {
  const auto a = Mat::from_rows({{4, 0}, {0, 1}});
  const Vec values = gb::eigh(a).values(), singular = gb::svd(a).s();
  EXPECT_HOLDS(values, 1, 4);
  EXPECT_HOLDS(singular, 4, 1);
  const auto l = gb::cholesky(a).l(), vectors = gb::eigh(a).vectors();
  const auto q = gb::qr(a).q(), r = gb::qr(a).r(), u = gb::svd(a).u(), v = gb::svd(a).v();
  static_assert(same<decltype(l), const Mat>);
  EXPECT_HOLDS(l, 2, 0, 0, 1);
  EXPECT_HOLDS(gb::square(vectors), 0, 1, 1, 0);
  EXPECT_ALIKE(gb::matmul(q, r), a);
  EXPECT_HOLDS(gb::matmul(u, v.t()), 1, 0, 0, 1);
  const Many items = gb::cholesky(Many::identity(2, 1)).l();
  EXPECT_HOLDS(items, 1, 1);
}

TEST(Api, FactorizationsOfBatches) {
  const auto many = Many::from(2, 2, 2, {4, 2, 2, 5, 1, 0, 0, 4});
  const gb::BatchCholesky<double> cholesky = gb::cholesky(many);
  const gb::BatchLu<double> lu = gb::lu(many);
  auto b = Mat::from_rows({{8, 12}, {3, 16}});
  EXPECT_HOLDS(lu.solve(b), 1, 2, 3, 4);
  EXPECT_HOLDS(lu.status(), 0, 0);

  const auto factors = cholesky.l();
  const gb::TriangularBatchView<double> l = gb::lower(factors);
  static_assert(same<gb::TriangularBatchView<double>::value_type, double>);
  EXPECT(l.count() == 2);
  gb::trsm(1, l, b);
  gb::trsm(1, l.adjoint(), b);
  EXPECT_HOLDS(b, 1, 2, 3, 4);
  auto items = many.clone();
  gb::trsm(1, items, l.t());
  EXPECT_ALIKE(items, factors);
  EXPECT_ALIKE(gb::solve(gb::upper(factors.t()), factors.t()), Many::identity(2, 2));
}

TEST(Api, Spectra) {
  const auto a = Mat::from_rows({{4, 0}, {0, 1}});
  const gb::Eigh<double> eigh = gb::eigh(a), general = gb::eigh(a, a);
  EXPECT_HOLDS(eigh.values(), 1, 4);
  EXPECT_HOLDS(gb::square(eigh.vectors()), 0, 1, 1, 0);
  EXPECT_HOLDS(general.values(), 1, 1);

  const gb::Svd<double> svd = gb::svd(a);
  EXPECT_HOLDS(svd.s(), 4, 1);
  EXPECT_HOLDS(gb::matmul(svd.u(), svd.v().t()), 1, 0, 0, 1);
  EXPECT_HOLDS(svd.rcond(), 0.25);
  EXPECT_HOLDS(svd.solve(one_two()), 0.25, 2);
  EXPECT_HOLDS(svd.inverse(0.5), 0.25, 0, 0, 0);
  EXPECT_THROW(svd.inverse(-1), gb::ArgumentError);
  EXPECT_HOLDS(gb::least_squares(Mat::full(2, 1, 1), one_two()), 1.5);
  EXPECT_HOLDS(gb::least_squares(a, one_two(), 0.5), 0.25, 0);
}

TEST(Api, DecompositionsOfBatches) {
  auto many = Many::identity(2, 2);
  many[1] = Mat::from_rows({{4, 0}, {0, 1}});
  const auto b = Mat::from_rows({{1, 2}, {4, 3}});
  const gb::BatchEigh<double> eigh = gb::try_eigh(many);
  eigh.check();
  EXPECT_HOLDS(eigh.values(), 1, 1, 1, 4);
  EXPECT_HOLDS(gb::square(eigh.vectors()[1]), 0, 1, 1, 0);
  EXPECT_HOLDS(eigh.status(), 0, 0);
  EXPECT_HOLDS(gb::eigvalsh(many, many), 1, 1, 1, 1);
  EXPECT_HOLDS(gb::try_eigvalsh(many[1]).solution, 1, 4);

  const gb::BatchSvd<double> svd = gb::try_svd(many, gb::Basis::complete);
  EXPECT_HOLDS(svd.s(), 1, 1, 4, 1);
  EXPECT_HOLDS(svd.solve(b), 1, 2, 1, 3);
  EXPECT_HOLDS(svd.rcond(), 1, 0.25);
  EXPECT_HOLDS(gb::svdvals(many[1]), 4, 1);
  EXPECT_HOLDS(gb::try_svdvals(many).status(), 0, 0);

  const gb::BatchQr<double> qr = gb::qr(many, gb::Basis::thin);
  EXPECT_ALIKE(gb::matmul(qr.q(), qr.r()), many);
  EXPECT_ALIKE(gb::qr_r(many), gb::try_qr_r(many).solution);
  EXPECT_HOLDS(gb::least_squares(many, b), 1, 2, 1, 3);
  EXPECT_HOLDS(gb::try_least_squares(many[1], one_two()).solution, 0.25, 2);
  EXPECT_HOLDS(gb::determinant(many), 1, 4);
}

template <class Factors, class Part>
void expect_a_move_takes_all(Factors factors, Part part) {
  const Numbers before = numbers(part(factors));
  Factors other;
  EXPECT_THROW(part(other), gb::ArgumentError);
  other = std::move(factors);
  EXPECT_THROW(part(factors), gb::ArgumentError);  // NOLINT(bugprone-use-after-move)
  const Factors last(std::move(other));
  EXPECT_THROW(part(other), gb::ArgumentError);  // NOLINT(bugprone-use-after-move)
  EXPECT(numbers(part(last)) == before);
}

TEST(Api, MovedFactorsLendNothing) {
  expect_a_move_takes_all(gb::cholesky(definite()), [](const auto& f) { return f.l(); });
  expect_a_move_takes_all(gb::eigh(definite()), [](const auto& f) { return f.values(); });
  expect_a_move_takes_all(gb::svd(definite()), [](const auto& f) { return f.s(); });
}

}  // namespace user
