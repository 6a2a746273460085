#include "formulas.hpp"

namespace user {

TEST(Api, OperatorsAndFunctions) {
  expect_formulas(Vec::from(xs), gb::Vector<int>::from(ns));
  const auto x = one_two();
  EXPECT_HOLDS(gb::make_complex(x, 3) + gb::polar(x, std::acos(0.0)), 1. + 4. * i, 2. + 5. * i);
  const auto many = Many::uninitialized(2, 2, 2);
  EXPECT_HOLDS(4 * gb::item_index(many) + 2 * gb::row_index(many) + gb::col_index(many), 0, 1, 2, 3, 4, 5, 6, 7);
  EXPECT_HOLDS(gb::arange<double>(3, cpu), 0, 1, 2);
}

TEST(Api, NamedExpressions) {
  const auto a = counting();
  const auto x = one_two();
  gb::Expr<double> e = a;
  static_assert(same<gb::Expr<double>::value_type, double>);
  e = e + x;
  const gb::Expr<double> copy = e;
  EXPECT(e.count() == 1 && e.rows() == 2 && e.cols() == 2 && e.size() == 4 && e.device() == a.device());
  EXPECT(copy.to_vector() == std::vector<double>{2, 4, 4, 6} && printed(e) == printed(Mat(e)));
  EXPECT(gb::Expr<double>(x).t().rows() == 2 && gb::Expr<double>(x).adjoint().cols() == 1);
  EXPECT_THROW(a + Vec::zeros(3), gb::ShapeError);
}

TEST(Api, WholeReductions) {
  const auto a = counting();
  expect_whole_reductions(a);
  EXPECT_HOLDS(gb::trace(a), 5);
  EXPECT(gb::allclose(a, a + 0.1, 0, 0.2) && !gb::allclose(a, a + 0.1));
  const auto [row, col] = gb::argmax(a.t().block(0, 0, 1, 2));
  const gb::Position least = gb::argmin(a);
  EXPECT(row == 0 && col == 1 && least.row() == 0 && least.col() == 0 && least == 0 && least.get<1>() == 0);
}

TEST(Api, ReductionsOfLines) {
  const auto a = counting();
  expect_reductions_of_rows(a);
  const gb::Reduced<double> sums = gb::sum(a, gb::Per::col);
  EXPECT(sums(0) == 4 && sums[1] == 6 && sums.view().size() == 2);
  EXPECT_HOLDS(a - gb::mean(a, gb::Per::row), -0.5, 0.5, -0.5, 0.5);
  EXPECT_HOLDS(gb::sum(two_items(), gb::Per::item), 10, 26);
  EXPECT_HOLDS(gb::trace(two_items()), 5, 13);
}

TEST(Api, SeveralResultsFromOnePass) {
  auto a = counting(), b = definite();
  const auto [mean, variance] = gb::mean_and_variance(a, gb::Per::col);
  EXPECT_HOLDS(mean, 2, 3);
  EXPECT_HOLDS(variance, 1, 1);
  const auto whole = gb::mean_and_variance(a * i, 1);
  EXPECT_HOLDS(whole.mean, 2.5 * i);
  EXPECT_HOLDS(whole.variance, 5.0 / 3);
  auto sums = gb::sum(a, gb::Per::row), copy = sums;
  gb::assign(std::tie(a, b), a + b, a - b);
  EXPECT_HOLDS(a, 5, 4, 5, 9);
  EXPECT_HOLDS(b, -3, 0, 1, -1);
  sums = gb::sum(b, gb::Per::row);
  EXPECT_HOLDS(sums - copy, -6, -7);
}

TEST(Api, ExpressionsAsOperands) {
  const auto a = counting(), g = definite();
  const auto x = one_two();
  const auto many = two_items();
  const auto product = gb::matmul(a - 1, g);
  static_assert(same<decltype(product), const Mat>);
  EXPECT_HOLDS(product, 2, 5, 14, 19);
  EXPECT_HOLDS(Vec(gb::matmul(a, x - 1)), 2, 4);
  EXPECT_HOLDS(Mat(gb::matmul(a - 1, g * 1, gb::Precision::exact)), 2, 5, 14, 19);
  EXPECT_HOLDS(gb::matmul(gb::CsrMatrix<double>::from_dense(a), -x), -5, -11);
  EXPECT_HOLDS(gb::matmul(a + 0, gb::lower(g)), 8, 10, 20, 20);
  EXPECT_ALIKE(gb::matmul(many + 0, many + 0), gb::matmul(many, many));
  EXPECT_ALIKE(gb::matmul(a + 0, many), gb::matmul(a, many));
  EXPECT_THROW(gb::matmul(many + 0, a), gb::ShapeError);
  EXPECT_HOLDS(gb::solve(2 * g, x + 3), 0.3125, 0.375);
  EXPECT_HOLDS(gb::least_squares(2 * g, x + 3), 0.3125, 0.375);
  EXPECT_ALIKE(gb::inverse(g + 0), gb::inverse(g));
  EXPECT_HOLDS(gb::cholesky(g + 0).solve(x) + gb::lu(g + 0).solve(x) + gb::qr(g + 0).solve(x), 0.1875, 1.125);
  EXPECT(gb::try_cholesky(-g).status() == 1 && gb::try_lu(g * 0).status() == 1 && gb::try_qr(g + 0).status() == 0);
  const auto spectrum = gb::eigh(a + a.t());
  EXPECT_HOLDS(gb::sum(spectrum.values()), 10);
  EXPECT_HOLDS(gb::svd(g * 2).rcond() - gb::svd(g).rcond(), 0);

  auto c = counting();
  auto y = one_two();
  gb::gemm(1, a - 1, g, 1, c);
  gb::gemv(1, a, x - 1, 1, y);
  EXPECT_HOLDS(c, 3, 7, 17, 23);
  EXPECT_HOLDS(y, 3, 6);
  EXPECT_HOLDS(gb::dot(x + 2, gb::sum(a, gb::Per::row)) + gb::nrm2(x + 2), 42);
  EXPECT_THROW(gb::dot(a + 0, x), gb::ShapeError);
}

TEST(Api, FunctionsAlongLines) {
  const auto a = counting();
  EXPECT_HOLDS(gb::softmax(gb::log(a)), 0.1, 0.2, 0.3, 0.4);
  EXPECT_HOLDS(gb::exp(gb::log_softmax(gb::log(a))), 0.1, 0.2, 0.3, 0.4);
  EXPECT_HOLDS(gb::cumsum(a), 1, 3, 6, 10);
  EXPECT_HOLDS(gb::cumsum(a, gb::Per::row), 1, 3, 3, 7);
}

TEST(Api, GatherAndScatter) {
  auto a = counting(), out = counting();
  auto x = one_two();
  const auto second = gb::Vector<int64_t>::from({1, -1}), both = gb::Vector<int64_t>::from({1, 0});
  EXPECT_HOLDS(gb::gather_rows(a, second), 3, 4, 0, 0);
  EXPECT_HOLDS(gb::gather_cols(a, second), 2, 0, 4, 0);
  EXPECT_HOLDS(gb::gather(x, both), 2, 1);
  EXPECT_HOLDS(gb::gather(a, both, both), 4, 1);
  gb::gather_rows(a, both, out);
  EXPECT_HOLDS(out, 3, 4, 1, 2);
  gb::gather_cols(a, both, out);
  EXPECT_HOLDS(out, 2, 1, 4, 3);
  EXPECT_HOLDS(gb::sum_ranges(a, both, both * 0 + 2, gb::Per::row), 2, 3, 4, 7);

  gb::scatter_add_rows(counting(), second, a);
  EXPECT_HOLDS(a, 1, 2, 4, 6);
  gb::scatter_add_cols(counting(), second, a);
  EXPECT_HOLDS(a, 1, 3, 4, 9);
  gb::scatter_add(x, both, both, a);
  EXPECT_HOLDS(a, 3, 3, 4, 10);
  gb::scatter_add(one_two(), second, x);
  EXPECT_HOLDS(x, 1, 3);
}

TEST(Api, RandomNumbers) {
  gb::Generator first(7), second(first.seed(), first.position());
  const auto like = counting();
  EXPECT_ALIKE(first.uniform(like), second.uniform<double>(2, 2));
  EXPECT_ALIKE(first.uniform(like), second.uniform<double>(4, cpu));
  EXPECT_ALIKE(first.normal(like), second.normal<double>(2, 2));
  EXPECT_ALIKE(first.normal(like), second.normal<double>(4, cpu));
  EXPECT(first.position() == 16);
  auto order = first.permutation(3).to_vector();
  std::ranges::sort(order);
  EXPECT(order == std::vector<int64_t>{0, 1, 2});
  // Recorded, so that a seed gives the same numbers in every release.
  EXPECT_NEAR(gb::Generator(7).uniform<double>(1).to_vector()[0], 0.954597, 1e-6);
}

}  // namespace user
