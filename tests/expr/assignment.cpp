#include "expr/common.hpp"

namespace gable::test {
namespace {

TEST(Assignment, WritesEveryLayoutFromEveryLayout) {
  const std::pair<int64_t, int64_t> shapes[] = {{67, 131}, {1, 1},   {3, 511},  {2, 513},  {600, 3},
                                                {64, 64},  {65, 63}, {5, 4100}, {4100, 5}, {300, 300}};
  for (int pair = 0; pair < cases(36, 12, 4); ++pair) {
    const Arrangement from = arrangements[pair % 6], to = arrangements[(pair + pair / 6 + pair / 3 % 2) % 6];
    for (const auto& [rows, cols] : std::span(shapes, cases(10, 3, 1))) {
      SCOPED_TRACE(testing::Message() << rows << 'x' << cols << ' ' << from << " to " << to);
      SampleMatrix<float> a(rows, cols, from), b(cols, rows), c(rows, cols, to);
      c -= a + b.t();
      EXPECT_TRUE(equals(c, tabulated(rows, cols, [&](int64_t i, int64_t j) {
                           return float(c.initial()(i, j)) - (float(a.initial()(i, j)) + float(b.initial()(j, i)));
                         })));
    }
  }
}

TEST(Assignment, TransposesElementsOfEverySize) {
  const SampleBatch<double> a(3, 70, 133);
  for_each_instruction_set([&] {
    EXPECT_TRUE(equals(Batch<double>(a.t()), a.initial().t()));
    const Batch<bool> mask = a > 0;
    EXPECT_TRUE(equals(Batch<bool>(mask.t()), Reference(mask).t()));
  });
}

TEST(Broadcasting, VectorsAreRowsUnlessMadeColumns) {
  const auto row = Vector<float>::from({1, 2, 3}), column = Vector<float>::from({10, 20});
  EXPECT_TRUE(equals(Matrix<float>(row + column.as_column()), Reference::from_rows({{11, 12, 13}, {21, 22, 23}})));
}

TEST(Broadcasting, ReductionsGoBackTheWayTheyCame) {
  const auto a = Matrix<float>::from_rows({{1, 3}, {5, 11}});
  EXPECT_TRUE(equals(Matrix<float>(a - mean(a, Per::row)), Reference::from_rows({{-1, 1}, {-3, 3}})));
  EXPECT_TRUE(equals(Matrix<float>(a - mean(a, Per::col)), Reference::from_rows({{-2, -4}, {2, 4}})));
  const auto many = Batch<float>::from(2, 1, 2, {1, 3, 5, 11});
  EXPECT_EQ((many - mean(many, Per::item)).to_vector(), (std::vector<float>{-1, 1, -3, 3}));
}

TEST(Broadcasting, IndicesCountWithinTheView) {
  SampleBatch<int64_t> a(40, 30, 7, Arrangement::reversed);
  a = 210 * item_index(a) + 7 * row_index(a) + col_index(a);
  Reference expected(40, 30, 7);
  for (int64_t n = 0; n < expected.size(); ++n) expected[n] = n;
  EXPECT_TRUE(equals(a, expected));
}

TEST(Overlap, AMatrixPlusItsTransposeReadsFirst) {
  SampleMatrix<float> x(tabulated(100, 100, [](int64_t i, int64_t j) { return 100 * i + j; }));
  x += x.t();
  EXPECT_TRUE(equals(x, tabulated(100, 100, [](int64_t i, int64_t j) { return 101 * (i + j); })));
}

TEST(Overlap, ShiftedReversedAndBroadcastViewsReadFirst) {
  constexpr int64_t n = 5000;
  SampleVector<float> x(tabulated(1, n, [](int64_t, int64_t j) { return j; }));
  x.segment(1, n - 1) += x.segment(0, n - 1);
  x += x.reversed();
  const auto shifted = [](int64_t j) { return j == 0 ? 0 : 2 * j - 1; };
  EXPECT_TRUE(equals(x, tabulated(1, n, [&](int64_t, int64_t j) { return shifted(j) + shifted(n - 1 - j); })));

  SampleMatrix<float> a(tabulated(300, 40, [](int64_t i, int64_t j) { return i + j; }));
  a += a.row(0);
  EXPECT_TRUE(equals(a, tabulated(300, 40, [](int64_t i, int64_t j) { return i + 2 * j; })));
}

TEST(Overlap, IdenticalAndDisjointViewsCostNoCopy) {
  auto a = Matrix<float>::full(64, 64, 1);
  const int64_t before = detail::event_count(detail::Event::pass);
  a += a;
  a.col(0) += a.col(1);
  a.block(0, 32, 64, 32) += a.block(0, 0, 64, 32);
  EXPECT_EQ(detail::event_count(detail::Event::pass) - before, 3);
  EXPECT_EQ(a(63, 32).value(), 6);
}

TEST(Overlap, AnOutputThatOverlapsItselfIsRefused) {
  auto x = Vector<float>::zeros(4);
  EXPECT_ERROR(ArgumentError, MatrixView<float>::wrap(x.data(), 2, 3, 1, 1) = 1);
  EXPECT_EQ(x.to_vector(), std::vector<float>(4));
}

TEST(ExpressionErrors, AShapeMismatchNamesBothShapesAndWritesNothing) {
  SampleMatrix<float> a(3, 4), b(4, 3);
  EXPECT_ERROR(ShapeError, a + b, "3x4", "4x3");
  EXPECT_ERROR(ShapeError, where(a > 0, 1, b), "3x4", "4x3");
  EXPECT_ERROR(ShapeError, a = 2 * b, "3x4", "4x3");
  EXPECT_ERROR(ShapeError, a += b.row(0), "3x4", "3");
  EXPECT_ERROR(ShapeError, a.row(0) += a, "3x4", "4");
  EXPECT_ERROR(ShapeError, a - sum(b, Per::row), "3x4");
  EXPECT_TRUE(equals(a, a.initial()));
}

TEST(ExpressionErrors, MixingDevicesNamesBoth) {
  if (!on_gpu()) GTEST_SKIP() << "needs two devices";
  auto here = Vector<float>::zeros(3), there = Vector<float>::zeros(3, Device::cpu());
  const std::string name = default_device().name();
  EXPECT_ERROR(DeviceError, here + there, "cpu", name);
  EXPECT_ERROR(DeviceError, there = 2 * here, "cpu", name);
}

TEST(Assignment, OfNoElementsDoesNothing) {
  auto none = Matrix<float>::zeros(0, 5);
  none = exp(none) + softmax(none, Per::row) + Vector<float>::zeros(5);
  const Matrix<float> other = cumsum(none.t(), Per::row);
  EXPECT_EQ(other.rows(), 5);
  EXPECT_EQ(other.cols(), 0);
}

TEST(Lifetime, ANamedExpressionReadsItsArraysWhenUsed) {
  auto a = Vector<float>::from({1, 2}), b = Vector<float>::from({10, 20});
  const auto e = a + b;
  const auto total = sum(e);
  a[0] = 5;
  EXPECT_EQ(e.to_vector(), (std::vector<float>{15, 22}));
  EXPECT_EQ(total.value(), 33);
}

TEST(Lifetime, AnExpressionKeepsTemporariesAliveAndThenFreesThem) {
  const std::size_t before = memory_usage().used;
  {
    const auto e = Vector<float>::full(1000, 3) + Vector<float>::full(1000, 4);
    const auto usurper = Vector<float>::full(1000, -1);
    EXPECT_EQ(e.to_vector(), std::vector<float>(1000, 7));
  }
  EXPECT_EQ(memory_usage().used, before);
}

}  // namespace
}  // namespace gable::test
