#include "expr/common.hpp"

namespace gable::test {
namespace {

using detail::Event;

int64_t events_during(Event event, const std::function<void()>& work) {
  const int64_t before = detail::event_count(event);
  work();
  return detail::event_count(event) - before;
}

TEST(Fusion, AnLstmCellAndItsDerivativeAreOnePassEach) {
  constexpr int64_t rows = 9, n = 21;
  const SampleMatrix<double> given(rows, 5 * n), peepholes(3, n), dc(rows, n), dm(rows, n);
  auto x = given.clone(), d = zeros_like(x), out = Matrix<double>::zeros(rows, 2 * n);
  const auto part = [&](const auto& a, int64_t k) { return a.block(0, k * n, rows, n); };
  const auto before = part(x, 4);
  const auto i = sigmoid(part(x, 0) + peepholes.row(0) * before), f = sigmoid(part(x, 1) + peepholes.row(1) * before);
  const auto g = tanh(part(x, 2)), c = f * before + i * g;
  const auto o = sigmoid(part(x, 3) + peepholes.row(2) * c), h = tanh(c);
  const auto forward = [&] { assign(std::tuple(part(out.view(), 0), part(out.view(), 1)), c, o * h); };
  EXPECT_EQ(events_during(Event::pass, forward), 1);

  const auto at_o = dm * h * o * (1 - o), at_c = dc + dm * o * (1 - h * h) + at_o * peepholes.row(2);
  const auto at_i = at_c * g * i * (1 - i), at_f = at_c * before * f * (1 - f);
  const auto to = [&](int64_t k) { return part(d.view(), k); };
  EXPECT_EQ(events_during(Event::pass,
                          [&] {
                            assign(std::tuple(to(0), to(1), to(2), to(3), to(4)), at_i, at_f, at_c * i * (1 - g * g),
                                   at_o, at_c * f + at_i * peepholes.row(0) + at_f * peepholes.row(1));
                          }),
            1);

  const auto loss_at = [&](int64_t k, double step) {
    x.copy_from(given);
    part(x.view(), k) += step;
    forward();
    return Matrix<double>(dc * part(out, 0) + dm * part(out, 1));
  };
  for (int64_t k = 0; k < 5; ++k) EXPECT_TRUE(allclose((loss_at(k, 1e-5) - loss_at(k, -1e-5)) / 2e-5, to(k), 0, 1e-8));
}

TEST(Fusion, AStatementIsOnePassWithNoLargeTemporary) {
  const SampleMatrix<float> a(200, 300), b(200, 300), y(200, 300);
  const SampleVector<float> bias(300);
  Scalar<float> loss;
  trim_memory();
  const std::size_t reserved = memory_usage().reserved;
  EXPECT_EQ(events_during(Event::pass, [&] { loss = sum(square(sigmoid(a * b + bias) - y)); }), 1);
  if (!on_gpu()) {
    EXPECT_LT(memory_usage().reserved - reserved, a.size() * sizeof(float));
  }
  Reference terms = tabulated(200, 300, [&](int64_t i, int64_t j) {
    return std::pow(1 / (1 + std::exp(-a.initial()(i, j) * b.initial()(i, j) - bias.initial()[j])) - y.initial()(i, j),
                    2);
  });
  EXPECT_NEAR(loss / reduced(terms, {}, plain_sum)[0], 1, 1e-6);
}

TEST(Fusion, AMeanAndAVarianceShareAPassAndNothingWaits) {
  auto a = Matrix<float>::from_rows({{1, 10}, {3, 30}});
  const auto standardize = [&] {
    const auto [centre, spread] = mean_and_variance(a, Per::col);
    a = (a - centre) * rsqrt(spread);
  };
  EXPECT_EQ(events_during(Event::pass, standardize), 2);
  EXPECT_EQ(events_during(Event::host_wait, standardize), 0);
  EXPECT_TRUE(near(a, Reference::from_rows({{-1, -1}, {1, 1}}), 4));
}

TEST(Fusion, SeveralOutputsShareAPass) {
  const SampleMatrix<float> f(30, 70), o(30, 70);
  SampleMatrix<float> cell(30, 70), hidden(30, 70, Arrangement::padded);
  const auto new_cell = sigmoid(f) * cell + hidden;
  const Matrix<float> expected_cell = new_cell, expected_hidden = sigmoid(o) * tanh(new_cell);
  EXPECT_EQ(events_during(Event::pass, [&] { assign(std::tie(cell, hidden), new_cell, sigmoid(o) * tanh(new_cell)); }),
            1);
  EXPECT_TRUE(same_bits(cell, expected_cell));
  EXPECT_TRUE(same_bits(hidden, expected_hidden));
}

TEST(Fusion, SeveralOutputsAreWrittenAfterAllInputsAreRead) {
  auto a = Matrix<float>::from_rows({{1, 2}, {3, 4}}), b = Matrix<float>::from_rows({{5, 6}, {7, 8}});
  assign(std::tie(a, b), b.t(), a.t() + a.row(0));
  EXPECT_TRUE(equals(a, Reference::from_rows({{5, 7}, {6, 8}})));
  EXPECT_TRUE(equals(b, Reference::from_rows({{2, 5}, {3, 6}})));
  assign(std::tuple(a.row(0), a.row(1)), a.row(1), a.row(0));
  EXPECT_TRUE(equals(a, Reference::from_rows({{6, 8}, {5, 7}})));

  auto x = Vector<float>::from({1, 10});
  Vector<bool> fresh;
  assign(std::tie(x, a, fresh), b.col(1), x, x > 1);
  EXPECT_EQ(x.to_vector(), (std::vector<float>{5, 6}));
  EXPECT_TRUE(equals(a, Reference::from_rows({{1, 10}, {1, 10}})));
  EXPECT_EQ(fresh.to_vector(), (std::vector<bool>{false, true}));
}

TEST(Fusion, SeveralOutputsAreLeftAloneIfOneIsWrong) {
  auto a = Matrix<float>::zeros(2, 2), b = Matrix<float>::zeros(2, 2);
  Matrix<float> fresh;
  EXPECT_ERROR(ShapeError, assign(std::tie(a, fresh, b), 1, a, Vector<float>::zeros(3)), "assign", "2x2");
  EXPECT_ERROR(ArgumentError, assign(std::tuple(a.row(0), a.col(1)), 1, 2), "outputs 0 and 1", "overlap");
  EXPECT_TRUE(equals(a, Reference(2, 2)));
  EXPECT_TRUE(fresh.empty());
}

TEST(Fusion, AChangedSizeOrScalarDoesNotRecompile) {
  const auto step = [](int64_t rows, float rate) {
    auto a = Matrix<float>::full(rows, 1024, 2);
    a = a * rate + 1 / rate;
    EXPECT_FLOAT_EQ(sum(a - rate), rows * 1024 * (rate + 1 / rate));
  };
  step(100, 8);
  const auto others = [&] {
    for (int k = 1; k <= 4; ++k) step(100 + 7 * k, std::ldexp(1.0f, k - 3));
  };
  EXPECT_EQ(events_during(Event::cache_load, [&] { EXPECT_EQ(events_during(Event::compilation, others), 0); }), 0);
}

TEST(Fusion, AnExpressionAThousandOperationsDeepWorks) {
  const auto x = Vector<float>::from({1, 2, 3});
  Expr<float> e = x;
  for (int k = 0; k < 1000; ++k) e = e + x;
  EXPECT_EQ(e.to_vector(), (std::vector<float>{1001, 2002, 3003}));
}

TEST(Fusion, SharedSubexpressionsAreNotExpanded) {
  const auto x = Vector<double>::from({1, -3});
  Expr<double> e = x;
  for (int k = 0; k < 200; ++k) e = e + e;
  EXPECT_EQ(e.to_vector(), (std::vector<double>{0x1p200, -0x3p200}));
}

TEST(Fusion, AnExpressionTakesAnyNumberOfArrays) {
  const SampleMatrix<int32_t> rows(100, 600, {}, {.low = -1000, .high = 1000});
  Expr<int32_t> total = rows.row(0);
  for (int64_t i = 1; i < rows.rows(); ++i) total = total + rows.row(i);
  EXPECT_TRUE(equals(Vector<int32_t>(total), reduced(rows, Per::col, plain_sum)));
}

TEST(Fusion, SeveralAssignmentsAndSumsSeeTheOldValues) {
  SampleVector<double> x(70000), y(70000);
  detail::Term total;
  const detail::Term old_x = detail::term_of(x), old_y = detail::term_of(y);
  detail::assign_and_sum({{operand_of(x), old_y}, {operand_of(y), old_x}}, {old_x}, &total);
  EXPECT_NEAR(Scalar<double>(total), reduced(x.initial(), {}, plain_sum)[0], 1e-10);
  EXPECT_TRUE(equals(x, y.initial()));
  EXPECT_TRUE(equals(y, x.initial()));
}

}  // namespace
}  // namespace gable::test
