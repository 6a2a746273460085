// Each way of dividing a pass among threads, on shapes that lie on both sides of where one gives way to the next.
#include <gable/detail/profile.hpp>
#include <gable/detail/tuning.hpp>

#include <cmath>
#include <functional>

#include "support/support.hpp"

namespace gable::test {
namespace {

struct Shape {
  int64_t count, rows, cols;
};

constexpr Shape shapes[] = {{1, 1, 1},    {1, 3, 5},    {1, 1, 1027},  {1, 700, 3}, {1, 3, 700}, {1, 530, 40},
                            {1, 67, 260}, {1, 130, 17}, {1, 2, 17412}, {5, 7, 12},  {3, 70, 36}, {40, 2, 65},
                            {3, 301, 8},  {1, 1503, 6}, {1, 94, 66},   {2, 3, 301}, {1, 95, 67}};

/// Calls `visit` with the row-by-row indices of each line's elements.
void for_each_line(const Reference& a, Per per, const std::function<void(const std::vector<int64_t>&)>& visit) {
  const int64_t length = per == Per::row ? a.cols() : per == Per::col ? a.rows() : a.rows() * a.cols();
  const int64_t step = per == Per::col ? a.cols() : 1;
  std::vector<int64_t> line(length);
  for (int64_t n = 0; n < a.size() / length; ++n) {
    for (int64_t r = 0; r < length; ++r) line[r] = (n / step * length + r) * step + n % step;
    visit(line);
  }
}

/// The parameter says whether kernels take the 64-bit offsets that they would for a huge array.
class Traversal : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam() && !on_gpu()) GTEST_SKIP() << "the CPU has one width of offset";
    detail::override_tuning("fused.wide", GetParam() ? 1 : 0);
    detail::override_tuning("fused.many_lines", 500);
    if (!GetParam()) return;
    // This run also has the tiles, packs and running sums of large arrays.
    for (const char* name : {"fused.narrow_tiles_bytes", "fused.narrow_packs_size", "fused.whole_columns"})
      detail::override_tuning(name, 0);
  }
  void TearDown() override { detail::reset_tuning(); }

  static void for_each_sample(const std::function<void(const SampleBatch<float>&)>& check) {
    for (const auto& [count, rows, cols] : shapes) {
      for (const Arrangement how : {Arrangement::row_major, Arrangement::col_major, Arrangement::padded}) {
        if (GetParam() && how == Arrangement::padded) continue;
        SCOPED_TRACE(testing::Message() << count << "x" << rows << "x" << cols << " " << how);
        check(SampleBatch<float>(count, rows, cols, how, {.low = 1, .high = 3}));
      }
    }
  }
};

TEST_P(Traversal, EveryElementIsMappedOnceInAnyMixOfLayouts) {
  for_each_sample([](const SampleBatch<float>& a) {
    const SampleBatch<float> b(a.count(), a.rows(), a.cols());
    const SampleVector<float> bias(a.cols());
    SampleBatch<float> c(a.count(), a.rows(), a.cols());
    c = a + b + bias + c;
    Reference expected = c.initial();
    for (int64_t n = 0; n < expected.size(); ++n) {
      expected[n] += a.initial()[n] + b.initial()[n] + bias.initial()[n % a.cols()];
    }
    EXPECT_TRUE(near(c, expected, 8, 1));
  });
}

TEST_P(Traversal, AWholeReductionSeesEveryElementInAnyMixOfLayouts) {
  for_each_sample([](const SampleBatch<float>& a) {
    const SampleBatch<float> b(a.count(), a.rows(), a.cols(), Arrangement::row_major, {.low = 1, .high = 2});
    Wide expected = 0;
    for (int64_t n = 0; n < a.size(); ++n) expected += a.initial()[n] * b.initial()[n];
    EXPECT_NEAR(sum(b * a).value(), expected, 2e-7 * expected);
  });
}

TEST_P(Traversal, ReductionsSeeTheirOwnLines) {
  for_each_sample([](const SampleBatch<float>& a) {
    for (const Per per : {Per::row, Per::col, Per::item}) {
      const int64_t passes = detail::event_count(detail::Event::pass);
      const auto [centre, spread] = mean_and_variance(a, per);
      EXPECT_EQ(detail::event_count(detail::Event::pass), passes + 1);
      const auto score = centre + spread + cast<float>(argmax(a, per));

      const Reference& x = a.initial();
      const auto actual = Vector<float>::from(score.to_vector());
      Reference expected(actual.size());
      int64_t next = 0;
      for_each_line(x, per, [&](const std::vector<int64_t>& line) {
        Wide mean = 0;
        for (const int64_t n : line) mean += x[n] / line.size();
        std::size_t best = 0;
        for (std::size_t r = 0; r < line.size(); ++r) {
          expected[next] += (x[line[r]] - mean) * (x[line[r]] - mean) / line.size();
          if (x[line[r]] > x[line[best]]) best = r;
        }
        expected[next++] += mean + best;
      });
      EXPECT_TRUE(near(actual, expected, 2, 1)) << static_cast<int>(per);
    }
  });
}

TEST_P(Traversal, LineOperationsWorkInPlace) {
  for_each_sample([](const SampleBatch<float>& a) {
    for (const Per per : {Per::row, Per::col, Per::item}) {
      const Reference& x = a.initial();
      Reference logs = x;
      Reference sums = x;
      for_each_line(x, per, [&](const std::vector<int64_t>& line) {
        Wide grown = 0;
        Wide running = 0;
        for (const int64_t n : line) {
          grown += std::exp(static_cast<double>(x[n]));
          sums[n] = running += x[n];
        }
        for (const int64_t n : line) logs[n] -= std::log(static_cast<double>(grown));
      });
      a.view() = log_softmax(a, per);
      EXPECT_TRUE(near(a, logs, 4, 1)) << static_cast<int>(per);
      x.store(a);
      a.view() = cumsum(a, per);
      EXPECT_TRUE(near(a, sums, 1)) << static_cast<int>(per);
      x.store(a);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(WideOffsets, Traversal, testing::Bool());

TEST(Traversals, ABatchWhoseItemsAreInterleavedIsTiledAcrossThem) {
  const SampleMatrix<double> store(5 * 50, 70);
  const auto interleaved = BatchView<double>::wrap(store.data(), 70, 5, 50, 1, 50 * 70, 70);
  const Batch<double> packed = interleaved + 0;
  Reference expected = store.initial().t();
  EXPECT_TRUE(equals(packed.reshaped(70, 5 * 50), expected));
}

// CUDA 13.0's assembler gets the plain form of this wrong on an H100.
TEST(Traversals, NestedExtremesOfNegatedIntegersKeepTheirSigns) {
  const auto a = Vector<int>::from({5, 5, -7, 1});
  const auto b = Vector<int>::from({9, -9, 2, 3});
  const auto c = Vector<int>::from({1, 2, 4, -8});
  EXPECT_EQ(minimum(minimum(a, -b), -c).to_vector(), (std::vector{-9, -2, -7, -3}));
  EXPECT_EQ(maximum(maximum(a, a - (a + b)), a - (a + c)).to_vector(), (std::vector{5, 9, -2, 8}));
}

TEST(Traversals, ABatchsRowSumsFillAVectorItemByItem) {
  const auto a = Batch<float>::from(2, 2, 2, {1, 2, 3, 4, 5, 6, 7, 8});
  Vector<float> sums = sum(a, Per::row);
  EXPECT_EQ(sums.to_vector(), (std::vector<float>{3, 7, 11, 15}));
  sums = sum(a, Per::col);
  EXPECT_EQ(sums.to_vector(), (std::vector<float>{4, 6, 12, 14}));
}

TEST(Traversals, StoresAndSumsOfOnePassReadTheOldValues) {
  const SampleVector<double> x(20011);
  const SampleVector<double> y(20011);
  detail::Term sums[1];
  detail::assign_and_sum({{operand_of(x), held_term(x + y)}, {operand_of(y), held_term(x - y)}}, {held_term(x * x)},
                         sums);
  Reference added = x.initial();
  Reference subtracted = x.initial();
  Wide squares = 0;
  for (int64_t n = 0; n < x.size(); ++n) {
    squares += added[n] * added[n];
    added[n] += y.initial()[n];
    subtracted[n] -= y.initial()[n];
  }
  EXPECT_TRUE(near(x, added, 1));
  EXPECT_TRUE(near(y, subtracted, 1));
  EXPECT_NEAR(Scalar<double>(sums[0]).value(), squares, 1e-14 * squares);
}

}  // namespace
}  // namespace gable::test
