#include <gable/complex.hpp>

#include "expr/common.hpp"

namespace gable::test {
namespace {

template <class T>
void check_ranges(int64_t lines, int64_t length, const std::vector<int>& first, const std::vector<int>& end,
                  Arrangement arrangement) {
  SCOPED_TRACE(testing::Message() << lines << " lines of " << length << ", " << arrangement);
  const SampleMatrix<T> a(lines, length, arrangement, {.low = 0, .high = 100});
  const Reference expected = tabulated(lines, std::ssize(first), [&](int64_t i, int64_t k) {
    Wide total = 0;
    for (int64_t j = first[k]; j < end[k]; ++j) total += a.initial()(i, j);
    return total;
  });
  const auto from = Vector<int>::from(first);
  const Vector<int64_t> to = cast<int64_t>(Vector<int>::from(end));
  EXPECT_TRUE(near(sum_ranges(a, from, to, Per::row), expected, 4));
  EXPECT_TRUE(near(sum_ranges(a.t(), from, to, Per::col), expected.t(), 4));
}

TEST(SumRanges, AgreeWithPlainLoops) {
  for (const Arrangement arrangement : arrangements) {
    check_ranges<float>(37, 300, {0, 5, 5, 299, 300, -1, 17, 100, 1}, {300, 5, 68, 300, 300, -1, 81, 165, 18},
                        arrangement);
    check_ranges<double>(3, 40001, {0, 7, 20000}, {40001, 10, 39999}, arrangement);
    check_ranges<int32_t>(600, 9, {0, 2}, {9, 5}, arrangement);
  }
  std::vector<int> first(1100), end(1100);
  for (int k = 0; k < 1100; ++k) first[k] = k, end[k] = k + k % 4;
  check_ranges<float>(on_emulator() ? 70 : 4401, 1103, first, end, Arrangement::row_major);
}

TEST(SumRanges, AreNotSpoiledByWhatLiesOutside) {
  const auto a = Matrix<float>::from_rows({{1e8, 1, 2, 3}, {NAN, 4, 5, HUGE_VALF}});
  const auto first = Vector<int>::from({1, 2});
  EXPECT_TRUE(equals(sum_ranges(a, first, minimum(first + 2, 3), Per::row), Reference::from_rows({{3, 2}, {9, 5}})));
}

TEST(SumRanges, TakeEveryType) {
  using Z = std::complex<float>;
  const auto first = Vector<int>::from({0}), end = Vector<int>::from({2});
  const auto z = Matrix<Z>::from_rows({{Z(1, 2)}, {Z(3, 4)}, {Z(5, 6)}});
  EXPECT_EQ(sum_ranges(z, first, end, Per::col).to_vector(), std::vector{Z(4, 6)});
  EXPECT_EQ(sum_ranges(z.adjoint(), first, end, Per::row).to_vector(), std::vector{Z(4, -6)});
  EXPECT_EQ(sum_ranges(real(z) > 2, first, end, Per::col).to_vector(), std::vector<int64_t>{1});
  EXPECT_EQ(sum_ranges(Matrix<half>::full(1, 2, 60000), first, end, Per::row).to_vector(), std::vector<float>{120000});
  EXPECT_EQ(sum_ranges(Matrix<int>::full(1, 2, INT32_MIN), first, end, Per::row).to_vector(),
            std::vector<int64_t>{-0x100000000});
}

TEST(SumRanges, RefuseBadRangesAndTakeEmptyShapes) {
  const auto a = Matrix<float>::zeros(2, 3);
  const auto list = [](int index) { return Vector<int>::from({0, index}); };
  EXPECT_ERROR(IndexError, sum_ranges(a, list(1), list(4), Per::row).to_vector(), "sum_ranges", "[1, 4)", "size 3");
  EXPECT_ERROR(IndexError, sum_ranges(a, list(2), list(1), Per::col).to_vector(), "[2, 1)");
  EXPECT_ERROR(IndexError, sum_ranges(a, list(-1), list(1), Per::row).to_vector(), "[-1, 1)");
  EXPECT_ERROR(ShapeError, sum_ranges(a, list(0), Vector<int>::zeros(3), Per::row), "sum_ranges");
  EXPECT_ERROR(ArgumentError, sum_ranges(a, list(0), list(0), Per::item), "Per::item");
  EXPECT_EQ(sum_ranges(a, Vector<int>::zeros(0), Vector<int>::zeros(0), Per::row).rows(), 2);
  EXPECT_EQ(sum_ranges(Matrix<float>::zeros(0, 3), list(1), list(2), Per::row).cols(), 2);
  EXPECT_TRUE(equals(sum_ranges(Matrix<float>::zeros(0, 3), list(0), list(0), Per::col), Reference(2, 3)));
}

}  // namespace
}  // namespace gable::test
