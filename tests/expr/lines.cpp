#include <numeric>

#include "expr/shapes.hpp"

namespace gable::test {
namespace {

void plain_log_softmax(Line x) {
  const Wide total = plain_logsumexp(x);
  for (Wide& value : x) value -= total;
}

template <class T, class... Direction>
void check_lines(const SampleBatch<T>& a, Arrangement arrangement, Direction... per) {
  SampleBatch<T> out(a.count(), a.rows(), a.cols(), arrangement);
  Reference expected = with_lines(a.initial(), {per...}, plain_log_softmax);
  out = log_softmax(a, per...);
  EXPECT_TRUE(near(out, expected, 8, 1));

  for (Wide& value : expected) value = std::exp(value);
  out = softmax(a, per...);
  EXPECT_TRUE(near(out, expected, 16));

  out = cumsum(a, per...);
  const auto running_sums = [](Line x) { std::partial_sum(x.begin(), x.end(), x.begin()); };
  const Reference sums = with_lines(a.initial(), {per...}, running_sums);
  EXPECT_TRUE(matches(out, {sums, sums, sizeof(T) == 4 ? 1 : a.size()}));
}

template <class T>
void sweep_lines(const std::vector<LineCase>& list) {
  for (const LineCase& c : list) {
    SCOPED_TRACE(c);
    const SampleBatch<T> a(c.count, c.rows, c.cols, c.arrangement, {.low = 0, .high = 4});
    const Arrangement output = c.count == 3 ? Arrangement::col_major : c.arrangement;
    c.per ? check_lines(a, output, *c.per) : check_lines(a, output);
  }
}

TEST(Lines, OfFloatsAgreeWithPlainLoops) { sweep_lines<float>(line_cases(12, 4)); }
TEST(Lines, OfDoublesAgreeWithPlainLoops) { sweep_lines<double>(line_cases(3, 1)); }

TEST(Lines, SoftmaxOfShortColumnsAndOfFewLongRows) {
  using enum Arrangement;
  sweep_lines<float>(
      {{1, 6, 2052, row_major, Per::col}, {2, 75, 131, row_major, Per::col}, {1, 3, 70003, row_major, Per::row}});
  sweep_lines<double>({{1, 256, 18, row_major, Per::col}, {1, 7, 20000, row_major, Per::row}});
}

TEST(Lines, SoftmaxTakesMasksAndHugeValues) {
  constexpr Wide inf = infinity, nan = not_a_number;
  const Wide half = std::log(0.5L);
  const Reference start =
      Reference::from_rows({{-inf, 0, 0}, {1e30, -1e30, 1e30}, {-inf, -inf, -inf}, {0, nan, 0}, {0, inf, 1}});
  const Reference logs = Reference::from_rows(
      {{-inf, half, half}, {half, -2e30, half}, {nan, nan, nan}, {nan, nan, nan}, {-inf, nan, -inf}});
  for_each_instruction_set([&] {
    for (const int64_t length : {3, 301, 20001}) {
      if (on_emulator() && length > 3) break;
      SCOPED_TRACE(length);
      // The three values come last, after masked ones.
      const int64_t first = length - 3;
      SampleMatrix<float> a(
          tabulated(5, length, [&](int64_t i, int64_t j) { return j < first ? -inf : start(i, j - first); }));
      Reference expected =
          tabulated(5, length, [&](int64_t i, int64_t j) { return logs(i, std::max<int64_t>(j - first, 0)); });
      for (int64_t j = 0; j < first; ++j) expected(1, j) = -inf;
      EXPECT_TRUE(near(Matrix<float>(log_softmax(a, Per::row)), expected, 2));
      for (Wide& value : expected) value = std::exp(value);
      a = softmax(a, Per::row);
      EXPECT_TRUE(near(a, expected, 2));
    }
  });
}

TEST(Lines, StandInsideLargerExpressions) {
  const auto a = Matrix<float>::from_rows({{1, 2, 3}, {4, 5, 6}});
  EXPECT_TRUE(equals(Matrix<float>(cumsum(2 * a, Per::col) - a), Reference::from_rows({{1, 2, 3}, {6, 9, 12}})));
}

TEST(Lines, CumulativeSumsOfMasksCount) {
  const auto a = Matrix<float>::from_rows({{1, -2, 3}, {4, 5, -6}});
  EXPECT_EQ(cumsum(a > 0).to_vector(), (std::vector<int64_t>{1, 1, 2, 3, 4, 4}));
}

}  // namespace
}  // namespace gable::test
