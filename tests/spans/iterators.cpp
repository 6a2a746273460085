#include <gable/span.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <ranges>

#include "spans/grid.hpp"

namespace gable::test {
namespace {

template <class Span>
constexpr bool is_light_range =
    std::ranges::random_access_range<Span> && std::ranges::sized_range<Span> && std::ranges::borrowed_range<Span> &&
    std::ranges::view<Span> && std::random_access_iterator<typename Span::const_reverse_iterator> &&
    std::is_trivially_copyable_v<Span> && std::is_trivially_copyable_v<typename Span::iterator>;

static_assert(is_light_range<MatrixSpan<float, Host>> && is_light_range<VectorSpan<const float, Host, std::int32_t>> &&
              is_light_range<MatrixSpan<ReadOnly<float>, Host>>);
static_assert(std::is_trivially_copyable_v<MatrixSpan<float, Gpu>> &&
              std::is_trivially_copyable_v<VectorSpan<int, Gpu>>);

// Const is added and never removed, and a span never changes its space.
static_assert(std::is_convertible_v<MatrixSpan<float, Gpu>, MatrixSpan<const float, Gpu>>);
static_assert(!std::is_constructible_v<MatrixSpan<float, Gpu>, MatrixSpan<const float, Gpu>>);
static_assert(!std::is_constructible_v<MatrixSpan<float, Gpu>, MatrixSpan<ReadOnly<float>, Gpu>>);
static_assert(!std::is_constructible_v<MatrixSpan<float, Host>, MatrixSpan<float, Gpu>>);
static_assert(!std::is_constructible_v<VectorSpan<float, Gpu>, VectorSpan<float, Host>>);

template <class Span>
concept WritesElements = requires(Span span, typename Span::value_type x) { span.front() = x; } ||
                         requires(Span span, typename Span::value_type x) { *span.begin() = x; };

struct Point {
  float x, y;
};

static_assert(WritesElements<VectorSpan<Point, Host>> && !WritesElements<VectorSpan<const Point, Host>>);
static_assert(!WritesElements<VectorSpan<ReadOnly<Point>, Host>> && !WritesElements<MatrixSpan<ReadOnly<int>, Host>>);
static_assert(!std::indirectly_writable<MatrixSpan<int, Host>::const_iterator, int>);

TEST(SpanIterator, EveryJumpLandsRightUnderAnyStrides) {
  Ints memory = offsets(100);
  constexpr int shapes[][4] = {{3, 4, 4, 1}, {3, 4, 7, 1}, {3, 4, 1, 3}, {3, 4, -4, -1}, {3, 4, 9, -2},
                               {3, 4, 0, 1}, {3, 4, 1, 0}, {3, 4, 0, 0}, {1, 5, 5, 1},   {5, 1, 3, 1},
                               {5, 1, 1, 1}, {0, 4, 4, 1}, {4, 0, 1, 1}};
  for (const auto& [rows, cols, row_stride, col_stride] : shapes) {
    const MatrixSpan<int, Host> m(memory.data() + 50, rows, cols, row_stride, col_stride);
    const int size = rows * cols;
    Ints expected(size);
    for (int n = 0; n < size; ++n) expected[n] = 50 + n / cols * row_stride + n % cols * col_stride;
    SCOPED_TRACE(testing::PrintToString(expected));
    EXPECT_EQ(listed(m), expected);
    EXPECT_EQ(Ints(m.crbegin(), m.crend()), Ints(expected.rbegin(), expected.rend()));
    for (int from = 0; from <= size; ++from) {
      const auto at = m.cbegin() + from;
      ASSERT_EQ(m.cend() - at, size - from);
      for (int to = 0; to < size; ++to) {
        ASSERT_EQ(at[to - from], expected[to]);
        ASSERT_EQ((m.rbegin() + from)[to - from], expected[size - 1 - to]);
        ASSERT_EQ(at < m.cbegin() + to, from < to);
      }
    }
  }
}

TEST(SpanIterator, SortsABlockAndLeavesThePadding) {
  Ints memory = offsets(12);
  std::ranges::sort(MatrixSpan<int, Host>(memory.data(), 3, 4).block(0, 1, 3, 2), std::greater());
  EXPECT_EQ(memory, (Ints{0, 10, 9, 3, 4, 6, 5, 7, 8, 2, 1, 11}));
}

TEST(SpanIterator, OutlivesItsSpanAndFeedsViews) {
  Ints memory = offsets(12);
  const MatrixSpan<int, Host> m(memory.data(), 3, 4);
  EXPECT_EQ(*std::ranges::max_element(m.col(1)), 9);
  EXPECT_EQ(listed(m.col(3).read_only() | std::views::reverse | std::views::take(2)), (Ints{11, 7}));
  EXPECT_EQ(*(m.rbegin() + 3).base(), 9);
}

}  // namespace
}  // namespace gable::test
