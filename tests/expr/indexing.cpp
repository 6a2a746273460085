#include "expr/common.hpp"

namespace gable::test {
namespace {

/// The rows of `a` that `indices` lists.
Reference plain_gather(const Reference& a, const Reference& indices) {
  return tabulated(indices.size(), a.cols(),
                   [&](int64_t k, int64_t j) { return indices[k] < 0 ? 0 : a(int64_t(indices[k]), j); });
}

Reference plain_scatter(const Reference& values, const Reference& indices, Reference a) {
  for (int64_t k = 0; k < indices.size(); ++k) {
    for (int64_t j = 0; j < a.cols() && indices[k] >= 0; ++j) a(int64_t(indices[k]), j) += values(k, j);
  }
  return a;
}

TEST(Gather, TakesRowsAndColumnsOfAnyLayout) {
  for (const Arrangement how : arrangements) {
    for (const int64_t width : {1, 3, 40, 255, 1028}) {
      SCOPED_TRACE(testing::Message() << how << ", width " << width);
      const int64_t count = width > 100 ? 37 : 1030;
      const SampleMatrix<float> a(50, width, how);
      const SampleVector<int32_t> indices(count, how, {.low = -1, .high = 50});
      const Reference expected = plain_gather(a.initial(), indices.initial());
      EXPECT_TRUE(equals(gather_rows(a, indices), expected));
      EXPECT_TRUE(equals(gather_cols(a.t(), indices), expected.t()));
      SampleMatrix<float> out(count, width, how);
      gather_rows(a, indices, out);
      EXPECT_TRUE(equals(out, expected));
    }
  }
}

TEST(Gather, TakesListedElementsOfAnyType) {
  const auto rows = Vector<int64_t>::from({1, 0, -1, 1, 1}), cols = Vector<int64_t>::from({2, 0, 1, -1, 2});
  const auto a = Matrix<double>::from_rows({{1, 2, 3}, {4, 5, 6}});
  EXPECT_EQ(gather(a, rows, cols).to_vector(), (std::vector<double>{6, 1, 0, 0, 6}));
  EXPECT_EQ(gather(a.col(1), rows).to_vector(), (std::vector<double>{5, 2, 0, 5, 5}));
  EXPECT_EQ(gather(Vector<bool>::from({true, false, true}), cols).to_vector(),
            (std::vector{true, true, false, false, true}));
}

TEST(Gather, MayWriteOverItsSourceOrItsIndices) {
  auto a = Matrix<int64_t>::from_rows({{2, 10}, {0, 20}, {1, 30}});
  gather_rows(a, a.col(0), a);
  EXPECT_TRUE(equals(a, Reference::from_rows({{1, 30}, {2, 10}, {0, 20}})));
}

TEST(Scatter, AddsRowsAndColumnsWithRepeatedIndices) {
  for (const Arrangement how : arrangements) {
    // Runs of equal indices are single, short, and longer than several chunks.
    for (const auto& [count, targets, width] :
         {std::array{30, 900, 515}, std::array{700, 40, 5}, std::array{3000, 2, 3}, std::array{3000, 4, 1}}) {
      SCOPED_TRACE(testing::Message() << how << ", " << count << " rows to " << targets);
      const SampleMatrix<float> values(count, width, how);
      const SampleVector<int64_t> indices(count, how, {.low = -1, .high = double(targets)});
      SampleMatrix<float> a(targets, width, how), b(a.initial().t());
      const Reference expected = plain_scatter(values.initial(), indices.initial(), a.initial());
      scatter_add_rows(values, indices, a);
      EXPECT_TRUE(near(a, expected, 1, 1));
      scatter_add_cols(values.t(), indices, b);
      EXPECT_TRUE(same_bits(b.t(), a));
    }
  }
}

TEST(Scatter, AddsToListedElements) {
  const auto rows = Vector<int32_t>::from({1, 0, -1, 1, 1}), cols = Vector<int32_t>::from({2, 0, 1, -1, 2});
  const auto values = Vector<int32_t>::from({1, 2, 4, 8, -16});
  auto a = Matrix<int32_t>::full(2, 3, 100);
  scatter_add(values, rows, cols, a);
  EXPECT_TRUE(equals(a, Reference::from_rows({{102, 100, 100}, {100, 100, 85}})));
  scatter_add(values, rows, a.col(1));
  EXPECT_EQ(a.col(1).to_vector(), (std::vector{102, 93}));
}

TEST(Scatter, SmallValuesAreNotLostOnALargeSum) {
  auto total = Vector<float>::from({0x1p24f});
  scatter_add(Vector<float>::full(1000, 1), Vector<int64_t>::zeros(1000), total);
  EXPECT_EQ(total[0].value(), 0x1p24f + 1000);
}

TEST(Scatter, RepeatsToTheBit) {
  const SampleMatrix<double> values(cases(50000, 50000, 2000), 3);
  const SampleVector<int64_t> indices(values.rows(), {}, {.low = 0, .high = 7});
  auto first = Matrix<double>::zeros(7, 3), second = Matrix<double>::zeros(7, 3);
  scatter_add_rows(values, indices, first);
  scatter_add_rows(values, indices, second);
  EXPECT_TRUE(same_bits(first, second));
  EXPECT_TRUE(near(first, plain_scatter(values.initial(), indices.initial(), Reference(7, 3)), 100, 100));
}

TEST(Scatter, ReadsValuesThatItOverwritesFirst) {
  auto a = Matrix<float>::from_rows({{1}, {10}, {100}});
  scatter_add_rows(a, Vector<int64_t>::from({1, 2, 0}), a);
  EXPECT_EQ(a.to_vector(), (std::vector<float>{101, 11, 110}));
}

TEST(Indexing, AnIndexOutOfRangeIsAnErrorAndNeverAStrayWrite) {
  for (const int64_t bad : {int64_t{3}, int64_t{-2}, int64_t{1} << 32}) {
    const std::string text = std::to_string(bad);
    const auto indices = Vector<int64_t>::from({-1, bad});
    SampleMatrix<float> a(3, 4, Arrangement::padded), listed(2, 4);
    EXPECT_ERROR(IndexError, (scatter_add_rows(listed, indices, a), synchronize(a.device())), "scatter_add_rows", text);
    EXPECT_TRUE(equals(a, a.initial()));
    EXPECT_ERROR(IndexError, gather_rows(a, indices).to_vector(), "gather_rows", text);
    EXPECT_ERROR(IndexError, gather(a.t(), Vector<int64_t>::zeros(2), indices).to_vector(), "gather", text);
  }
}

TEST(Indexing, ShapesAndDevicesMustFit) {
  auto a = Matrix<float>::zeros(3, 4), b = Matrix<float>::zeros(2, 5);
  const auto two = Vector<int64_t>::zeros(2), three = Vector<int64_t>::zeros(3);
  EXPECT_ERROR(ShapeError, gather_rows(a, two, b), "gather_rows", "2x4", "2x5");
  EXPECT_ERROR(ShapeError, scatter_add_cols(b, two, a), "scatter_add_cols", "3x2", "2x5");
  EXPECT_ERROR(ShapeError, gather(a, two, three), "2 row indices", "3 column indices");
  EXPECT_ERROR(ArgumentError, arange(-1), "arange", "-1");
  if (on_gpu()) {
    EXPECT_ERROR(DeviceError, gather_rows(a, two.to(Device::cpu())), "gather_rows", "cpu");
  }
}

TEST(Indexing, ReportsBadIndicesOfLinesWithNoElements) {
  auto a = Matrix<float>::zeros(3, 0);
  const auto bad = Vector<int>::from({0, 3});
  EXPECT_ERROR(IndexError, (gather_rows(a, bad), synchronize(a.device())), "index 3");
  EXPECT_ERROR(IndexError, (gather_cols(a.t(), bad), synchronize(a.device())), "index 3");
  EXPECT_ERROR(IndexError, (scatter_add_rows(a.block(0, 0, 2, 0), bad, a), synchronize(a.device())), "index 3");
  EXPECT_EQ(gather_rows(a, Vector<int>::from({2, -1})).rows(), 2);
  synchronize(a.device());
}

TEST(Indexing, TakesEmptyListsAndEmptySources) {
  auto a = Matrix<float>::full(3, 4, 1);
  const auto none = Vector<int64_t>::zeros(0);
  const auto nothing = gather_rows(a, none);
  EXPECT_EQ(nothing.cols(), 4);
  scatter_add_rows(nothing, none, a);
  EXPECT_EQ(a.to_vector(), std::vector<float>(12, 1));
  EXPECT_EQ(gather_rows(nothing, Vector<int64_t>::from({-1})).to_vector(), std::vector<float>(4));
}

}  // namespace
}  // namespace gable::test
