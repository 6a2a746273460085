// When an expression reads its arrays, and how long they live.
#include <future>

#include "expr/common.hpp"

namespace gable::test {
namespace {

/// Takes and fills any memory of that size that has been freed.
std::vector<Matrix<float>> overwrite_free_memory(int64_t rows, int64_t cols) {
  std::vector<Matrix<float>> others(4);
  for (Matrix<float>& other : others) other = Matrix<float>::full(rows, cols, -100);
  return others;
}

TEST(Lifetime, AnExpressionKeepsTheStorageOfLocalOwnersAndTheirViews) {
  const auto of_locals = [] {
    const auto a = Matrix<float>::from_rows({{1, 2}, {3, 4}}), b = Matrix<float>::full(2, 2, 10);
    const auto sums = sum(a, Per::col);
    const auto s = CsrMatrix<float>::identity(2);
    return a + b.t() + a.row(1).reversed() + sums.view() + s.values();
  };
  const std::size_t before = memory_usage().used;
  {
    const auto e = of_locals();
    const auto others = overwrite_free_memory(2, 2);
    EXPECT_EQ(e.to_vector(), (std::vector<float>{20, 22, 22, 24}));
  }
  EXPECT_EQ(memory_usage().used, before);
}

TEST(Lifetime, AnExpressionFollowsWritesButNotNewStorage) {
  auto a = Matrix<float>::full(2, 2, 1);
  const auto e = 2 * a;
  a = 3;
  a.resize(3, 3);
  a = 5;
  const auto others = overwrite_free_memory(2, 2);
  EXPECT_EQ(e.to_vector(), std::vector<float>(4, 6));
}

TEST(Lifetime, AReductionStartsWhenItIsCalled) {
  auto c = Vector<float>::from({1, 2, 3}, Device::cpu());
  const auto elements = c.span(host);
  const auto after_writing = [&](const auto& result) {
    elements[0] += 100;
    return Vector<float>(Vector<float>::zeros(1, Device::cpu()) + result).to_vector()[0];
  };
  EXPECT_EQ(after_writing(sum(c)), 6);
  EXPECT_EQ(after_writing(max(c.as_row(), Per::row)), 101);
  EXPECT_EQ(after_writing(dot(c.segment(0, 1), c.segment(1, 1))), 402);
}

TEST(Lifetime, AnExpressionHandedToAnotherThreadHasItsReductions) {
  const auto a = Vector<float>::from({1.5, 2.5, 8});
  const auto compute = [](const Expr<float>& e) {
    return std::async(std::launch::async, [&] { return e.to_vector(); }).get();
  };
  EXPECT_EQ(compute(a - mean(a)), (std::vector<float>{-2.5, -1.5, 4}));
}

}  // namespace
}  // namespace gable::test
