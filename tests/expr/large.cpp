#include <algorithm>

#include "expr/common.hpp"
#include "support/large.hpp"

namespace gable::test {
namespace {

/// A matrix of ones that takes no memory.
MatrixView<const float> repeated(const Vector<float>& one, int64_t rows, int64_t cols) {
  return MatrixView<const float>::wrap(one.data(), rows, cols, 0, 0);
}

TEST(Large, ColumnSumsReachTheLastOfHalfAMillion) {
  constexpr int64_t n = 524281;
  const auto ones = Matrix<float>::full(1, n, 1);
  EXPECT_EQ(std::ranges::count(sum(ones, Per::col).to_vector(), 1), n);
  EXPECT_EQ(sum(ones.t(), Per::col).to_vector(), std::vector<float>{n});
  const auto pairs = Matrix<float>::full(n, 2, 1);
  EXPECT_EQ(std::ranges::count(sum(pairs, Per::row).to_vector(), 2), n);
}

TEST(Large, LongSumsStayAccurate) {
  if (on_emulator()) GTEST_SKIP() << "too slow to emulate";
  const auto ones = Matrix<float>::full(10000, 10000, 1);
  EXPECT_EQ(norm(ones).value(), 10000);
  EXPECT_EQ(sum(ones).value(), 1e8);
  EXPECT_EQ(sum(ones.reshaped(50'000'000, 2), Per::col).to_vector(), std::vector<float>(2, 5e7));
  EXPECT_NEAR(sum(cast<double>(ones) * 0.1), 1e7, 1e7 * 1e-14);
}

TEST(Large, AnOutputLargerThanTheCachesIsWrittenToItsEdges) {
  if (on_emulator()) GTEST_SKIP() << "too slow to emulate";
  auto a = Matrix<int32_t>::full(3001, 3003, -1);
  for_each_instruction_set([&] {
    const int32_t offset = a(0, 1).value() + 1;
    auto inside = a.block(0, 1, 3001, 3001);
    inside = row_index<int32_t>(inside) + offset;
    EXPECT_EQ(sum(inside == row_index<int32_t>(inside) + offset).value(), inside.size());
    EXPECT_EQ(sum(a < 0).value(), 2 * 3001);
  });
}

TEST(Large, CountsPassThirtyOneBits) {
  if (on_emulator()) GTEST_SKIP() << "too slow to emulate";
  const auto one = Vector<float>::from({1});
  const auto ones = repeated(one, 65537, 32768);
  EXPECT_EQ(sum(ones > 0).value(), ones.size());
}

TEST(Large, OffsetsPassThirtyTwoBits) {
  if (on_emulator()) GTEST_SKIP() << "larger than the emulated card";
  constexpr int64_t rows = 2'000'000, cols = 1280;
  if (default_device().total_memory() < 12 * (int64_t{1} << 30)) GTEST_SKIP() << "needs 10 GB";
  const LargeTurn turn;
  auto a = Matrix<float>::uninitialized(rows, cols);
  // The CPU touches only a few rows, and so takes little memory.
  const int64_t step = on_gpu() ? 1 : 50000;
  auto used = MatrixView<float>::wrap(a.row(step - 1).data(), rows / step, cols, step * cols, 1);
  used = 1;
  a.row(rows - 1) = col_index<float>(a.row(0));
  EXPECT_EQ(a(rows - 1, cols - 1).value(), cols - 1);
  EXPECT_TRUE(equals(sum(used, Per::col), tabulated(1, cols, [&](int64_t, int64_t j) { return used.rows() - 1 + j; })));
  const auto [i, j] = argmax(used);
  EXPECT_EQ(i, used.rows() - 1);
  EXPECT_EQ(j, cols - 1);
}

}  // namespace
}  // namespace gable::test
