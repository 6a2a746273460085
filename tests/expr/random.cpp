#include <algorithm>
#include <map>
#include <numeric>

#include "expr/common.hpp"

namespace gable::test {
namespace {

TEST(Random, StartsWithPhiloxsKnownAnswer) {
  // Philox4x32-10 of a zero counter and key is 6627e8d5 e169c58d bc57ac4c 9b00dbd8.
  EXPECT_EQ(Generator(0).uniform<float>(1000).to_vector()[0], 0x0.6627e8p0f);
  EXPECT_EQ(Generator(0).uniform<double>(1000).to_vector()[0],
            ((0x6627e8d5 >> 1) * 0x1p22 + (0xe169c58d >> 10)) * 0x1p-53);
}

template <class T>
void check_same_everywhere() {
  const Generator start(0x123456789abcdef, (int64_t{1} << 32) - 500);
  const Matrix<T> uniform = Generator(start).uniform<T>(37, 53, Device::cpu());
  const Matrix<T> normal = Generator(start).normal<T>(37, 53, Device::cpu());
  for_each_instruction_set([&] {
    for (const Arrangement how : std::span(arrangements, cases(6, 3, sizeof(T) == 4 ? 2 : 1))) {
      SCOPED_TRACE(how);
      SampleMatrix<T> a(37, 53, how);
      a = Generator(start).uniform(a);
      EXPECT_TRUE(same_bits(a, uniform));
      a = Generator(start).normal(a);
      EXPECT_TRUE(near(a, normal, 4));
    }
  });
}

TEST(Random, FloatsAreTheSameOnEveryDeviceAndLayout) { check_same_everywhere<float>(); }
TEST(Random, DoublesAreTheSameOnEveryDeviceAndLayout) { check_same_everywhere<double>(); }

TEST(Random, DrawsFollowEachOtherAndRepeatWhenComputedAgain) {
  Generator random(5);
  const auto first = random.uniform<float>(1000), second = random.uniform<float>(1000);
  EXPECT_EQ(random.position(), 2000);
  const Vector<float> both = Generator(5).uniform<float>(2000);
  EXPECT_EQ(second.to_vector(), both.segment(1000, 1000).to_vector());
  EXPECT_EQ(first.to_vector(), both.segment(0, 1000).to_vector());
  EXPECT_EQ(first.to_vector(), first.to_vector());
  EXPECT_NE(first.to_vector(), Generator(6).uniform<float>(1000).to_vector());
}

/// Kolmogorov's statistic, which passes 1.95 for one sample in a thousand.
template <class T>
double distance_from(std::vector<T> sample, double (*distribution)(double)) {
  std::ranges::sort(sample);
  const auto n = static_cast<double>(sample.size());
  double distance = 0;
  for (std::size_t i = 0; i < sample.size(); ++i)
    distance = std::max(distance, std::abs(distribution(sample[i]) - i / n));
  return distance * std::sqrt(n);
}

TEST(Random, NumbersHaveTheirDistributions) {
  constexpr int64_t n = 100000;
  const auto even = [](double x) { return x; };
  const auto bell = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  Generator random(1);
  const std::vector<float> uniform = random.uniform<float>(n).to_vector();
  EXPECT_GE(std::ranges::min(uniform), 0);
  EXPECT_LT(std::ranges::max(uniform), 1);
  EXPECT_LT(distance_from(uniform, even), 1.95);
  EXPECT_LT(distance_from(random.uniform<double>(n).to_vector(), even), 1.95);
  EXPECT_LT(distance_from(random.normal<double>(n).to_vector(), bell), 1.95);
  const std::vector<float> normal = random.normal<float>(n).to_vector();
  EXPECT_LT(distance_from(normal, bell), 1.95);
  EXPECT_LT(std::abs(std::inner_product(normal.begin() + 1, normal.end(), normal.begin(), 0.0)), 4 * std::sqrt(n));
}

TEST(Random, EveryPermutationIsEquallyLikely) {
  Generator random(2);
  std::map<std::vector<int64_t>, int> counts;
  for (int draw = 0; draw < 6000; ++draw) ++counts[random.permutation(3, Device::cpu()).to_vector()];
  ASSERT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) {
    EXPECT_TRUE(std::ranges::is_permutation(order, std::vector{0, 1, 2}));
    EXPECT_NEAR(count, 1000, 120);
  }
  EXPECT_TRUE(same_bits(Generator(3).permutation(100), Generator(3).permutation(100, Device::cpu())));
}

TEST(Random, RefusesANegativeSize) {
  Generator random(1);
  EXPECT_ERROR(ArgumentError, random.normal<float>(-2, 3), "-2x3");
  EXPECT_ERROR(ArgumentError, random.permutation(-1), "-1");
  EXPECT_EQ(random.position(), 0);
}

TEST(Random, AUniformNumberStaysBelowOneInANarrowerType) {
  Generator random(3);
  auto h = Vector<half>::uninitialized(30000);
  h = random.uniform(h);
  EXPECT_EQ(max(h).value(), 1 - 0x1p-11F);
  EXPECT_EQ(max(cast<bfloat16>(random.uniform<double>(30000))).value(), 1 - 0x1p-8F);
}

}  // namespace
}  // namespace gable::test
