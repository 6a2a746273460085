#include "support/large.hpp"
#include "support/support.hpp"

namespace gable::test {
namespace {

using Numbers = std::vector<int>;

Vector<int> counting(int count) {
  Numbers numbers(count);
  for (int n = 0; n < count; ++n) numbers[n] = n;
  return Vector<int>::from(numbers);
}

TEST(View, PartsOfAMatrix) {
  const auto v = counting(12);
  const auto a = v.reshaped(3, 4);
  EXPECT_EQ(a.row(1).to_vector(), (Numbers{4, 5, 6, 7}));
  EXPECT_EQ(a.col(2).reversed().to_vector(), (Numbers{10, 6, 2}));
  EXPECT_EQ(a.t().diagonal().segment(1, 2).to_vector(), (Numbers{5, 10}));
  EXPECT_EQ(a.block(1, 2, 2, 2).t().to_vector(), (Numbers{6, 10, 7, 11}));
  EXPECT_EQ(a.row(0).as_column().rows(), 4);
  EXPECT_TRUE(a.block(3, 4, 0, 0).empty());
}

TEST(View, PartsOfABatch) {
  const auto v = counting(12);
  const auto b = v.reshaped(2, 2, 3);
  EXPECT_EQ(b[1].col(0).to_vector(), (Numbers{6, 9}));
  EXPECT_EQ(b.row(1).to_vector(), (Numbers{3, 4, 5, 9, 10, 11}));
  EXPECT_EQ(b.col(2).to_vector(), (Numbers{2, 5, 8, 11}));
  EXPECT_EQ(b.diagonal().to_vector(), (Numbers{0, 4, 6, 10}));
  EXPECT_EQ(b.slice(1, 1).block(0, 1, 2, 2).t().to_vector(), (Numbers{7, 10, 8, 11}));
  EXPECT_EQ(b(1, 0, 2).value(), 8);
}

TEST(View, ReshapesOnlyWithoutCopying) {
  const auto v = counting(24);
  const auto padded = v.reshaped(4, 6).block(0, 0, 4, 2);
  EXPECT_EQ(padded.reshaped(2, 2, 2)[1].to_vector(), (Numbers{12, 13, 18, 19}));
  EXPECT_EQ(padded.col(1).reshaped(2, 2).t().to_vector(), (Numbers{1, 13, 7, 19}));
  EXPECT_ERROR(ShapeError, padded.flat(), "4x2");
  EXPECT_ERROR(ShapeError, v.reshaped(4, 6).t().reshaped(4, 6), "6x4");
  EXPECT_ERROR(ShapeError, v.reshaped(5, 5), "24", "5x5");
  EXPECT_ERROR(ArgumentError, v.reshaped(-4, -6), "-4");
}

TEST(View, RefusesPartsOutside) {
  const auto v = counting(12);
  const auto a = v.reshaped(3, 4);
  EXPECT_ERROR(IndexError, a.row(3), "row", "3x4");
  EXPECT_ERROR(IndexError, a.col(-1), "col", "-1");
  EXPECT_ERROR(IndexError, a.block(1, 1, 3, 1), "block", "3x4");
  EXPECT_ERROR(IndexError, v.segment(1, INT64_MAX), "segment");
  EXPECT_ERROR(IndexError, v.reshaped(1, 3, 4)[1], "1x3x4");
  EXPECT_ERROR(ArgumentError, MatrixView<int>::wrap(nullptr, 2, 2, 2, 1), "wrap");
}

TEST(View, WrapsZeroAndNegativeStrides) {
  auto v = counting(3);
  EXPECT_EQ(MatrixView<int>::wrap(v.data() + 2, 2, 3, 0, -1).to_vector(), (Numbers{2, 1, 0, 2, 1, 0}));
}

TEST(Transfer, CopiesBetweenAnyArrangementsOnAnyTwoDevices) {
  const Device device = default_device();
  for (const Arrangement from : arrangements) {
    for (const Arrangement to : arrangements) {
      SCOPED_TRACE(testing::Message() << from << " to " << to);
      set_default_device(Device::cpu());
      const SampleBatch<float> source(2, 5, 7, from), back(2, 5, 7, from);
      set_default_device(device);
      const SampleBatch<float> there(2, 5, 7, to);
      there.copy_from(source);
      back.copy_from(there);
      EXPECT_TRUE(equals(there, source.initial()));
      EXPECT_TRUE(same_bits(back, source));
    }
  }
}

TEST(Transfer, IsDoneWithHostMemoryWhenItReturns) {
  auto on_host = Vector<float>::full(1 << 20, 1, Device::cpu());
  const auto copy = on_host.to(default_device());
  on_host = 2;
  EXPECT_EQ(copy[(1 << 20) - 1].value(), 1);
}

TEST(Transfer, NeedsOneShapeAndIsTheOnlyWayAcross) {
  auto a = Matrix<float>::zeros(2, 3);
  const auto on_host = a.to(Device::cpu());
  EXPECT_ERROR(ShapeError, a.copy_from(on_host.t()), "copy_from", "2x3", "3x2");
  if (on_gpu()) {
    EXPECT_ERROR(DeviceError, a = on_host.view(), "cpu", a.device().name());
  }
}

TEST(LargeOffsets, TheLastRowOfTenGigabytesComesBack) {
  if (!on_real_gpu()) GTEST_SKIP() << "it needs a GPU's memory";
  const LargeTurn turn;
  constexpr int64_t rows = 2'000'000, cols = 1280;
  {
    auto a = Matrix<float>::zeros(rows, cols);
    const SampleVector<float> last(cols);
    a.row(rows - 1).copy_from(last);
    EXPECT_TRUE(same_bits(a.row(rows - 1), last));
    EXPECT_EQ(a(rows - 1, cols - 1).value(), last.initial()[cols - 1]);
    EXPECT_EQ(a.col(5).to_vector().back(), last.initial()[5]);
    EXPECT_TRUE(equals(Vector<float>(sum(a, Per::col)), last.initial()));
  }
  trim_memory();
}

}  // namespace
}  // namespace gable::test
