#include <future>

#include "expr/common.hpp"

namespace gable::test {
namespace {

using detail::Event;

int64_t events_during(Event event, const std::function<void()>& work) {
  const int64_t before = detail::event_count(event);
  work();
  return detail::event_count(event) - before;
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

TEST(Fusion, ReductionsOfOneOperandShareAPassAndNothingWaits) {
  auto a = Matrix<float>::from_rows({{1, 10}, {3, 30}});
  const auto standardize = [&] { a = (a - mean(a, Per::col)) * rsqrt(variance(a, Per::col)); };
  EXPECT_EQ(events_during(Event::pass, standardize), 2);
  EXPECT_EQ(events_during(Event::host_wait, standardize), 0);
  EXPECT_TRUE(near(a, Reference::from_rows({{-1, -1}, {1, 1}}), 4));
}

TEST(Fusion, AReductionReadsWrappedMemoryBeforeItsOwnerIsGone) {
  struct Lender {
    float& element;
    ~Lender() { element = -1; }
    VectorView<float> view() const { return VectorView<float>::wrap(&element, 1, 1, Device::cpu()); }
  };
  float element = 3;
  const auto total = sum(2 * Lender{element}.view());
  EXPECT_EQ(total.value(), 6);
}

TEST(Fusion, AnExpressionHandedToAnotherThreadHasItsReductions) {
  const auto a = Vector<float>::from({1.5, 2.5, 8});
  const auto compute = [](const Expr<float>& e) { return e.to_vector(); };
  EXPECT_EQ(std::async(std::launch::async, compute, a - mean(a)).get(), (std::vector<float>{-2.5, -1.5, 4}));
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
