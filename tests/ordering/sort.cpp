#include <cmath>
#include <limits>

#include "support/ordering.hpp"
#include "support/support.hpp"
#include "support/tuning.hpp"

namespace gable::test {
namespace {

/// Numbers with many ties, or with few; and among them the ends of the type, both zeros, and NaNs of both signs.
template <class T>
Reference awkward(int64_t count, int64_t rows, int64_t cols, bool ties) {
  Reference a =
      random_reference(detail::dtype_of<T>, count, rows, cols, {.low = ties ? -3 : -1e4, .high = ties ? 3 : 1e4});
  using Limits = std::numeric_limits<detail::Computing<T>>;
  const std::vector<Wide> odd = detail::Integer<T> ? std::vector<Wide>{Wide(Limits::lowest()), Wide(Limits::max())}
                                                   : std::vector<Wide>{NAN, -0.0, -INFINITY, -NAN, 0, INFINITY};
  for (int64_t k = 0; k < a.size(); ++k)
    a[k] = ties && k % 13 == 5 ? odd[k / 13 % odd.size()] : ties ? std::floor(a[k]) : a[k];
  return a;
}

template <class A>
void expect_sorts(const A& a, Per per, Order order = Order::ascending) {
  EXPECT_TRUE(is_in_order(operand_of(a), per, order, operand_of(sort(a, per, order)), {}));
  EXPECT_TRUE(is_in_order(operand_of(a), per, order, {}, operand_of(argsort(a, per, order))));
}

template <class A>
void expect_selects(const A& a, int64_t k, Per per = Per::row) {
  SCOPED_TRACE(k);
  const auto [largest, where_largest] = top_k(a, k, per);
  EXPECT_EQ(per == Per::row ? largest.cols() : largest.rows(), k);
  EXPECT_TRUE(is_in_order(operand_of(a), per, Order::descending, operand_of(largest), operand_of(where_largest)));
  const auto [least, where_least] = bottom_k(a, k, per);
  EXPECT_TRUE(is_in_order(operand_of(a), per, Order::ascending, operand_of(least), operand_of(where_least)));
}

std::vector<int64_t> lengths() {
  if (on_emulator()) return {5, 1500, 9000};
  return {1, 2, 7, 32, 33, 200, 1024, 2049, 4096, 8192, 8193, on_gpu() ? 300000 : 70001};
}

TEST(Sort, IsStableAtEveryLength) {
  for (const int64_t length : lengths()) {
    SCOPED_TRACE(length);
    for (const bool ties : {false, true}) {
      const SampleMatrix<float> a(awkward<float>(1, length < 40 ? 2100 : 3, length, ties));
      expect_sorts(a, Per::row);
      const Tuning by_network("sort.most_compared", 0);
      if (on_gpu()) expect_sorts(a, Per::row);
    }
  }
  if (!on_emulator())
    expect_sorts(SampleMatrix<float>(awkward<float>(1, 1, on_gpu() ? 4'200'001 : 300'001, false)), Per::row,
                 Order::descending);
}

TEST(Sort, TakesAnyAxisLayoutAndDirection) {
  for (const Arrangement how : arrangements) {
    SCOPED_TRACE(how);
    const SampleBatch<float> a(awkward<float>(3, 7, 6, true), how);
    for (const Per per : {Per::row, Per::col})
      expect_sorts(a, per, Order::descending), expect_sorts(a[1], per, Order::descending);
  }
  expect_sorts(SampleMatrix<float>(awkward<float>(1, 9000, 2, true)), Per::col, Order::descending);
  const auto x = Vector<float>::from({3, 1, 2});
  EXPECT_EQ(sort(-x).to_vector(), (std::vector<float>{-3, -2, -1}));
  EXPECT_EQ(argsort(x > 1).to_vector(), (std::vector<int64_t>{1, 0, 2}));
  EXPECT_EQ(sort(Matrix<float>::zeros(4, 0), Per::row).rows(), 4);
  EXPECT_ERROR(ArgumentError, sort(Batch<float>::zeros(1, 1, 1), Per::item), "sort", "each row or column");
}

template <class T>
class EachOrderedType : public testing::Test {};
using OrderedTypes = testing::Types<double, int, int64_t, half, bfloat16>;
TYPED_TEST_SUITE(EachOrderedType, OrderedTypes);

TYPED_TEST(EachOrderedType, SortsAndSelects) {
  using T = TypeParam;
  if (on_emulator() && !std::is_same_v<T, double>) GTEST_SKIP() << "too many kernels to compile";
  for (const int64_t length :
       on_emulator() ? std::vector<int64_t>{9000} : std::vector<int64_t>{29, 700, on_gpu() ? 300001 : 70001}) {
    for (const bool ties : {false, true}) {
      const SampleMatrix<T> a(awkward<T>(1, 2, length, ties));
      expect_sorts(a, Per::row);
      for (const int64_t k : {3, 40}) expect_selects(a, std::min(k, length));
    }
  }
}

TEST(TopK, BreaksTiesByIndexForEveryK) {
  const Tuning short_parts("sort.select_warps", 1 << 20);
  for (const int64_t length : on_emulator() ? std::vector<int64_t>{1024, 20001} : lengths()) {
    SCOPED_TRACE(length);
    for (const bool ties : {false, true}) {
      const SampleMatrix<float> a(awkward<float>(1, 3, length, ties));
      for (const int64_t k : {0, 1, 10, 32, 33, 1000}) expect_selects(a, std::min(k, length));
      const Tuning by_groups("sort.shortest_radix_selected", 1 << 30);
      expect_selects(a, std::min<int64_t>(33, length));
    }
  }
}

TEST(TopK, TakesManyShortLinesAlongEitherAxis) {
  for (const int64_t length : {10, 33}) {
    const SampleMatrix<float> a(awkward<float>(1, 300, length, true));
    for (const int64_t k : {3, 9}) expect_selects(a, k), expect_selects(Matrix<float>(a.t()), k, Per::col);
  }
}

TEST(TopK, TakesLinesThatAreFlatOrInOrder) {
  auto a = Matrix<float>::zeros(4, 5000);
  a.row(1) = arange<float>(5000);
  a.row(2) = -arange<float>(5000);
  a.row(3) = NAN;
  expect_selects(a, 10);
  expect_selects(a, 100);
  expect_selects(a.t(), 32, Per::col);
  EXPECT_ERROR(ArgumentError, top_k(a, 5, Per::col), "top_k", "k is 5", "4 elements");
}

TEST(Masks, GivePositionsAndChooseLines) {
  const SampleMatrix<float> a(37, 41, Arrangement::col_major);
  std::vector<int64_t> expected;
  for (int64_t k = 0; k < a.size(); ++k) {
    if (a.initial()[k] > 0.2F) expected.push_back(k);
  }
  EXPECT_EQ(nonzero(a > 0.2F).to_vector(), expected);
  EXPECT_EQ(nonzero(a > 2).size(), 0);
  EXPECT_EQ(nonzero(Vector<float>::from({0, NAN, -0.0F, 2})).to_vector(), (std::vector<int64_t>{1, 3}));

  const auto b = Matrix<int>::from_rows({{1, 2, 3}, {4, 5, 6}});
  EXPECT_EQ(gather_cols(b, b.row(0) != 2).to_vector(), (std::vector<int>{1, 3, 4, 6}));
  EXPECT_EQ(gather_rows(b, sum(b, Per::row) > 9).to_vector(), (std::vector<int>{4, 5, 6}));
  EXPECT_EQ(gather_items(b.reshaped(3, 1, 2).t(), b.row(0) > 1).to_vector(), (std::vector<int>{3, 4, 5, 6}));
  EXPECT_ERROR(ShapeError, gather_rows(b, b.row(0) > 1), "gather_rows", "mask", "3", "2");
}

TEST(Blocks, StackAndSum) {
  const auto a = Matrix<float>::from_rows({{1, 2}, {3, 4}});
  const auto wide = hstack({a, a.t()});
  EXPECT_TRUE(equals(wide, Reference::from_rows({{1, 2, 1, 3}, {3, 4, 2, 4}})));
  EXPECT_TRUE(equals(vstack({a.col(1), a}), Reference::from_rows({{2, 4}, {1, 2}, {3, 4}})));
  EXPECT_EQ(hstack(std::vector{a.row(1), a.row(0)}).to_vector(), (std::vector<float>{3, 4, 1, 2}));
  EXPECT_ERROR(ShapeError, vstack({a, wide}), "vstack", "2x2", "2x4");

  const SampleMatrix<float> tiles(12, 20, Arrangement::padded);
  for (const auto& [rows, cols] : {std::pair(3, 10), {6, 4}, {12, 5}, {4, 20}, {12, 20}, {1, 1}}) {
    Reference expected(rows, cols);
    for (int k = 0; k < 240; ++k) expected(k / 20 % rows, k % cols) += tiles.initial()[k];
    EXPECT_TRUE(near(sum_blocks(tiles, rows, cols), expected, 4, 4));
  }
  EXPECT_ERROR(ShapeError, sum_blocks(tiles, 5, 5), "sum_blocks", "5x5", "12x20");
}

TEST(GatherAddRows, AddsInOnePassFromAnyLayout) {
  const auto picks = Vector<int>::from({4, -1, 0, 4, 2});
  for (const Arrangement how : {Arrangement::row_major, Arrangement::col_major, Arrangement::strided}) {
    const SampleMatrix<float> a(5, 12, how);
    Reference expected = a.initial();
    for (int k = 0; k < 60; ++k) expected[k] += k / 12 == 1 ? 0 : 2 * a.initial()(picks[k / 12], k % 12);
    gather_add_rows(2, a, picks, a);
    EXPECT_TRUE(near(a, expected, 1, 1));
  }
}

TEST(PNorm, StaysInRangeForAnyP) {
  const SampleMatrix<float> a(9, 10);
  for (const double p : {0.5, 1.0, 2.0, 3.0, 7.5, 300.0, HUGE_VAL}) {
    for (const float scale : {1.0F, 0x1p100F}) {
      Reference expected(9);
      for (int k = 0; k < 90; ++k) {
        const Wide x = std::abs(a.initial()[k]);
        expected[k / 10] = std::isinf(p) ? std::max(expected[k / 10], x) : expected[k / 10] + std::pow(x, p);
      }
      for (Wide& sum : expected) sum = scale * (std::isinf(p) ? sum : std::pow(sum, 1 / Wide(p)));
      EXPECT_TRUE(near(Vector<float>(p_norm(a * scale, p, Per::row)), expected, scale > 1 ? 128 : 8)) << p;
    }
    EXPECT_EQ(p_norm(0 * a, p).value(), 0);
  }
  EXPECT_ERROR(ArgumentError, p_norm(a, 0), "p_norm", "above 0");
}

TEST(PNorm, TakesLongLinesAndTheEndsOfTheRange) {
  constexpr int length = 20000;
  std::vector<float> rising(length);
  for (int i = 0; i < length; ++i) rising[i] = std::exp2(0.01F * static_cast<float>(i) - 140);
  const auto x = Vector<float>::from(rising);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  for (const double p : {0.5, 2.5, 16.0}) {
    Wide sum = 0;
    for (const float each : rising) sum += std::pow(Wide(each), Wide(p));
    EXPECT_NEAR(p_norm(x, p).value() / std::pow(sum, 1 / Wide(p)), 1, 1e-5) << p;
    const auto of = [&](std::initializer_list<float> list) { return p_norm(Vector<float>::from(list), p).value(); };
    EXPECT_NEAR(of({0, 0x1p-140F, 0}) / 0x1p-140F, 1, 0.01) << p;
    EXPECT_NEAR(of({1, 0x1p127F, 0x1p-149F}) / 0x1p127F, 1, 1e-5) << p;
    EXPECT_EQ(of({1, -infinity, 0x1p127F}), infinity) << p;
    EXPECT_TRUE(std::isnan(of({1, std::nanf(""), infinity}))) << p;
  }
}

}  // namespace
}  // namespace gable::test
