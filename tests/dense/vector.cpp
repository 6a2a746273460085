#include "common.hpp"

namespace gable::test {
namespace {

void expect_sum(float actual, const Expected& expected) {
  EXPECT_TRUE(matches(Vector<float>::full(1, actual, Device::cpu()), expected));
}

TEST(VectorRoutines, TakeAnyStrideAndAlignment) {
  const Reference one = Reference::from_rows({{1}});
  for (const Arrangement how : vendor_arrangements()) {
    for (const int64_t n : {0, 1, 1024, 5003}) {
      SCOPED_TRACE(testing::Message() << how << " " << n);
      const SampleVector<float> x(n, how), y(n);
      expect_sum(dot(x, y), product(1, x, y.initial().t()));
      Reference sizes = x;
      for (Wide& size : sizes) size = std::abs(size);
      expect_sum(asum(x), product(1, sizes, all_of(1, 1, n, 1)));
      Expected norm = product(1, x, x.initial().t());
      norm.value[0] = norm.magnitude[0] = std::sqrt(norm.value[0]);
      expect_sum(nrm2(x), norm);

      axpy(3, y, x);
      EXPECT_TRUE(matches(x, product(3, one, y, 1, x.initial())));
      const Reference before = x;
      scal(on_device(-0.5F), x);
      EXPECT_TRUE(equals(x, product(-0.5, one, before).value));
    }
  }
}

TEST(Copy, ConvertsBetweenFloatAndDouble) {
  const SampleVector<double> x(100, padded), back(100);
  const SampleVector<float> y(100, reversed);
  copy(x, y);
  EXPECT_TRUE(equals(y, x.initial()));
  copy(y, back);
  EXPECT_TRUE(equals(back, y));
}

TEST(Copy, ReadsAllOfItsInputFirst) {
  auto x = Vector<float>::from({1, 2, 3, 4});
  copy(x.segment(0, 3), x.segment(1, 3));
  EXPECT_EQ(x.to_vector(), (std::vector<float>{1, 1, 2, 3}));
}

TEST(Nrm2, NeitherOverflowsNorUnderflows) {
  EXPECT_FLOAT_EQ(nrm2(Vector<float>::from({1e20F, 1, 1})), 1e20F);
  EXPECT_FLOAT_EQ(nrm2(Vector<float>::from({3e-30F, 4e-30F})), 5e-30F);
  EXPECT_DOUBLE_EQ(nrm2(Vector<double>::from({3e200, -4e200})), 5e200);
}

TEST(Iamax, FindsTheFirstLargestMagnitude) {
  const auto x = Vector<float>::from({1, -7, 3, 7, 0});
  EXPECT_EQ(iamax(x).value(), 1);
  EXPECT_EQ(iamax(x.segment(2, 3)).value(), 1);
  EXPECT_EQ(iamax(Vector<float>::from({9, 1, not_a_number})).value(), 2);
  EXPECT_ERROR(ShapeError, iamax(x.segment(0, 0)), "iamax");
}

TEST(VectorRoutines, DoNotBroadcast) {
  const SampleVector<float> x(1), y(3);
  EXPECT_ERROR(ShapeError, dot(x, y), "dot", "1 and 3");
  EXPECT_ERROR(ShapeError, axpy(1, x, y), "axpy", "1 and 3");
  EXPECT_ERROR(ShapeError, copy(x, y), "copy", "1 and 3");
  EXPECT_ERROR(ArgumentError, scal(2, VectorView<float>::wrap(y.data(), 3, 0)), "scal", "overlaps itself");
  EXPECT_TRUE(equals(y, y.initial()));
}

}  // namespace
}  // namespace gable::test
