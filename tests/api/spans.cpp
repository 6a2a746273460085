#include "common.hpp"

namespace user {

using Line = gb::VectorSpan<int, gb::Host>;
using Grid = gb::MatrixSpan<int, gb::Host>;

static_assert(std::is_trivially_copyable_v<gb::MatrixSpan<const float, gb::Gpu>>);
static_assert(std::ranges::borrowed_range<Line> && std::ranges::random_access_range<Grid>);
static_assert(same<Line::index_type, int64_t> && same<Line::value_type, int> && same<Line::pointer, int*> &&
              same<Line::reference, int&>);

TEST(Api, SpansOfArrays) {
  auto a = counting();
  auto v = one_two();
  if (a.device().is_gpu()) {
    const gb::MatrixSpan<const double, gb::Gpu> in = a.span(gb::gpu);
    EXPECT(in.data() == a.data() && v.span(gb::gpu).size() == 2);
    EXPECT_THROW(a.span(gb::host), gb::DeviceError);
    a = a.to(cpu), v = v.to(cpu);
  }
  std::ranges::sort(a.span(gb::host).col(0), std::greater());
  v.view().span(gb::host)[0] = a.view().span(gb::host)(0, 0);
  EXPECT_HOLDS(a, 3, 2, 1, 4);
  EXPECT(std::as_const(v).span(gb::host)[0] == 3 && std::as_const(a).span(gb::host).size() == 4);
}

TEST(Api, VectorSpans) {
  int data[] = {0, 1, 2, 3, 4, 5};
  Line even(data, 3, 2), other;
  EXPECT(even.data() == data && even.size() == 3 && even.stride() == 2 && other.empty());
  EXPECT(even[1] == 2 && even(1) == 2 && even.at(2) == 4 && even.front() == 0 && even.back() == 4);
  EXPECT(even.segment(1, 1)[0] == 2 && even.first(2).back() == 2 && (even + 2 - 1).front() == 2);
  EXPECT((even += 2).size() == 1 && (even -= 2).size() == 3);
  const gb::VectorSpan<const int, gb::Host> constant = even;
  const gb::VectorSpan<gb::ReadOnly<int>, gb::Host> cached = even.read_only();
  const gb::VectorSpan<int, gb::Host, std::int32_t> narrow = even.with_index<std::int32_t>();
  EXPECT(constant[2] == 4 && cached[2] == 4 && narrow[2] == 4);
  EXPECT_THROW(even.at(3), gb::IndexError);
  swap(even, other);
  EXPECT(even.empty());
  even.swap(other);
  EXPECT(other.empty());
}

TEST(Api, MatrixSpans) {
  int data[] = {0, 1, 2, 3, 4, 5};
  Grid a(data, 2, 3), other;
  EXPECT(a.rows() == 2 && a.cols() == 3 && a.row_stride() == 3 && a.col_stride() == 1);
  EXPECT(a(1, 0) == 3 && a.at(1, 1) == 4 && a[1][2] == 5 && a.row(1)[0] == 3 && a.col(2)[0] == 2);
  EXPECT(a.block(1, 1, 1, 2).front() == 4 && a.diagonal().back() == 4);
  EXPECT(std::ranges::equal(a.t(), Grid(data, 3, 2, 1, 3)));
  EXPECT(a.read_only()(1, 2) == 5 && a.with_index<std::int32_t>()(1, 2) == 5);
  swap(a, other);
  EXPECT(a.empty() && other.size() == 6);
}

TEST(Api, SpanIterators) {
  int data[] = {0, 1, 2};
  const Line line(data, 3);
  Line::iterator it = line.begin(), none;
  const Line::const_iterator constant = it;
  const Line::reverse_iterator last = line.rbegin();
  const Line::const_reverse_iterator past = line.crend();
  EXPECT(constant == line.cbegin() && line.cend() - constant == 3 && past - line.crbegin() == 3);
  EXPECT(*last == 2 && last.base() == line.end() && line.rend()[-1] == 0 && it.operator->() == data);
  const std::array visited = {*++it, *it++, *it--, *--it, *(it += 2), *(it -= 1)};
  EXPECT(visited == std::array{1, 1, 2, 0, 2, 1});
  none = it;
  EXPECT(it < it + 1 && 1 + it > it && it - 1 <= it && it >= none);
  using It = Line::iterator;
  static_assert(same<It::iterator_category, std::random_access_iterator_tag> && same<It::value_type, int> &&
                same<It::difference_type, int64_t> && same<It::pointer, int*> && same<It::reference, int&>);
}

}  // namespace user
