// Numbers and Scalars beside arrays of a narrower type.
#include <cfloat>

#include "expr/common.hpp"

namespace gable::test {
namespace {

using Mask = std::vector<bool>;

class Narrowing : public testing::Test {
 protected:
  Vector<int32_t> v = Vector<int32_t>::from({INT32_MIN, 1, INT32_MAX});
  Vector<float> f = Vector<float>::from({0, 0x1p24F, static_cast<float>(infinity)});
};

TEST_F(Narrowing, ComparisonsWithIntegersAreExact) {
  const Mask all(3, true), none(3, false);
  EXPECT_EQ((v < 3000000000LL).to_vector(), all);
  EXPECT_EQ((v >= 2147483648U).to_vector(), none);
  EXPECT_EQ((-3000000000LL < v).to_vector(), all);
  EXPECT_EQ((v <= -2147483649LL).to_vector(), none);
  EXPECT_EQ((v == 4294967297LL).to_vector(), none);
  EXPECT_EQ((v != 3000000000LL).to_vector(), all);
  EXPECT_EQ((v < 2147483647LL).to_vector(), (Mask{true, true, false}));
  EXPECT_EQ((Vector<int64_t>::from({-1, 0, INT64_MAX}) < UINT64_MAX).to_vector(), all);
  EXPECT_EQ((f < 16777217).to_vector(), (Mask{true, true, false}));
  EXPECT_EQ((f == 16777217).to_vector(), none);
  EXPECT_EQ((Vector<double>::full(3, 0x1p53) < 9007199254740993LL).to_vector(), all);
}

TEST_F(Narrowing, ComparisonsWithRealsOutOfRangeAreExact) {
  EXPECT_EQ((f > 1e300).to_vector(), (Mask{false, false, true}));
  EXPECT_EQ((f <= 1e300).to_vector(), (Mask{true, true, false}));
  EXPECT_EQ((f >= 1e-300).to_vector(), (Mask{false, true, true}));
  EXPECT_EQ((Vector<float>::full(1, 0.1F) == 0.1).to_vector(), Mask{true}) << "within range it takes the array's type";
}

TEST_F(Narrowing, ComparisonsWithScalarsAreExact) {
  const auto large = Vector<int32_t>::full(3, INT32_MAX);
  EXPECT_EQ((v < sum(large)).to_vector(), Mask(3, true));
  EXPECT_EQ((sum(large) - 3 * int64_t{INT32_MAX} + 1 == v).to_vector(), (Mask{false, true, false}));
  EXPECT_EQ((f > max(Vector<double>::full(1, 1e300))).to_vector(), (Mask{false, false, true}));
}

TEST_F(Narrowing, ArithmeticWithANumberThatDoesNotFitThrows) {
  EXPECT_ERROR(ArgumentError, v * 3000000000LL, "3000000000", "int32", "cast");
  EXPECT_ERROR(ArgumentError, 2147483648U + v, "int32");
  EXPECT_ERROR(ArgumentError, v -= -2147483649LL, "int32");
  EXPECT_ERROR(ArgumentError, v = 3000000000LL, "int32");
  EXPECT_ERROR(ArgumentError, where(v > 0, v, 3000000000LL), "int32");
  EXPECT_ERROR(ArgumentError, maximum(v, 3000000000LL), "int32");
  EXPECT_ERROR(ArgumentError, cast<int64_t>(v) + UINT64_MAX, "int64");
  EXPECT_ERROR(ArgumentError, f * 1e39, "1e+39", "float32");
  EXPECT_ERROR(ArgumentError, scal(1e39, f), "float32");
  auto h = Vector<half>::zeros(2);
  EXPECT_ERROR(ArgumentError, h = 1e5F, "float16");
  EXPECT_EQ(v.to_vector(), (std::vector<int32_t>{INT32_MIN, 1, INT32_MAX}));
}

TEST_F(Narrowing, ArithmeticWithAScalarThatDoesNotFitThrowsByTheNextWait) {
  const auto total = sum(Vector<int32_t>::full(2, INT32_MAX));
  EXPECT_ERROR(ArgumentError, (v / total).to_vector(), "Scalar", "int32");
  EXPECT_ERROR(ArgumentError, (v[0] = total, synchronize()), "Scalar", "int32");
  EXPECT_ERROR(ArgumentError, (f * max(Vector<double>::full(1, 1e39))).to_vector(), "Scalar", "float32");
  EXPECT_EQ((Vector<int32_t>::full(1, -1) + total / 2).to_vector(), std::vector<int32_t>{INT32_MAX - 1});
}

TEST_F(Narrowing, NumbersAtTheEdgeAndHarmlessBoundsAreTaken) {
  const std::vector<int32_t> same = v.to_vector();
  EXPECT_EQ((v * 0 + 2147483647LL).to_vector(), std::vector<int32_t>(3, INT32_MAX));
  EXPECT_EQ((v * 0 + -2147483648LL).to_vector(), std::vector<int32_t>(3, INT32_MIN));
  EXPECT_EQ(clamp(v, INT64_MIN, UINT64_MAX).to_vector(), same);
  EXPECT_EQ(minimum(sum(Vector<int32_t>::full(2, INT32_MAX)), v).to_vector(), same);
  EXPECT_EQ((v & 0x80000001U).to_vector(), (std::vector<int32_t>{INT32_MIN, 1, 1}));
  EXPECT_EQ(minimum(f, 1e300).to_vector(), f.to_vector());
  EXPECT_EQ((f + 1e-300).to_vector(), f.to_vector());
  EXPECT_EQ(where(f > 0, -HUGE_VAL, f + 3.4028235e38).to_vector(),
            (std::vector<float>{FLT_MAX, -HUGE_VALF, -HUGE_VALF}));
}

}  // namespace
}  // namespace gable::test
