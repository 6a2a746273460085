#include "expr/common.hpp"

namespace gable::test {
namespace {

template <class T>
class Integers : public testing::Test {};
using IntegerTypes = testing::Types<int32_t, int64_t>;
TYPED_TEST_SUITE(Integers, IntegerTypes);

TYPED_TEST(Integers, WrapAroundAndNeverTrap) {
  using T = TypeParam;
  constexpr T top = std::numeric_limits<T>::max(), bottom = std::numeric_limits<T>::min();
  const auto x = Vector<T>::from({7, -7, top, bottom, 5, -1, 0});
  const auto y = Vector<T>::from({2, 2, 1, -1, 0, -3, 0});
  const Reference expected = Reference::from_rows({{9, -5, bottom, top, 5, -4, 0},
                                                   {5, -9, top - 1, bottom + 1, 5, 2, 0},
                                                   {14, -14, top, bottom, 0, 3, 0},
                                                   {3, -3, top, bottom, 0, 0, 0},
                                                   {1, -1, 0, 0, 0, -1, 0},
                                                   {49, 49, top, 0, 1, -1, 1},
                                                   {-7, 7, -top, bottom, -5, 1, 0},
                                                   {7, 7, top, bottom, 5, 1, 0},
                                                   {1, -1, 1, -1, 1, -1, 0},
                                                   {7, 0, top, 0, 5, 0, 0},
                                                   {2, -7, 1, bottom, 0, -3, 0},
                                                   {7, 2, top, -1, 5, -1, 0},
                                                   {2, 0, 1, bottom, 0, -3, 0},
                                                   {7, -5, top, -1, 5, -1, 0},
                                                   {5, -5, top - 1, top, 5, 2, 0},
                                                   {-8, 6, bottom, top, -6, 0, -1},
                                                   {0, 1, 0, 1, 0, 0, 0},
                                                   {0, 1, 0, 1, 0, 0, 1},
                                                   {0, 0, 0, 0, 0, 0, 1}});
  for_each_instruction_set([&] {
    EXPECT_TRUE(equals(stacked<T>(x, {x + y, x - y, x * y, x / y, x % y, pow(x, y), -x, abs(x), sign(x), relu(x),
                                      minimum(x, y), maximum(x, y), x & y, x | y, x ^ y, ~x, x < y, x <= y, x == y}),
                       expected));
  });
}

TEST(Masks, CombineAndCountAsZeroAndOne) {
  const auto p = Vector<bool>::from({false, false, true, true}), q = Vector<bool>::from({false, true, false, true});
  const Reference expected = Reference::from_rows({{0, 0, 0, 1},
                                                   {0, 1, 1, 1},
                                                   {0, 1, 1, 0},
                                                   {1, 1, 0, 0},
                                                   {1, 1, 0, 0},
                                                   {0, 1, 0, 0},
                                                   {0, 1, 1, 1},
                                                   {1, 1, 0, 1},
                                                   {0, 1, 1, 2}});
  EXPECT_TRUE(equals(stacked<int32_t>(p, {p & q, p | q, p ^ q, ~p, !p, p < q, maximum(p, q), where(p, q, true), p + q}),
                     expected));
}

TEST(Integers, ReduceWithoutLosingDigits) {
  constexpr int64_t big = (int64_t{1} << 60) + 1;
  const auto x = Vector<int64_t>::from({big, 2, big, -5});
  EXPECT_EQ(sum(x).value(), 2 * big - 3);
  EXPECT_EQ(max(x).value(), big);
  EXPECT_EQ(cumsum(x).to_vector(), (std::vector<int64_t>{big, big + 2, 2 * big + 2, 2 * big - 3}));
  const auto small = Vector<int32_t>::from({INT32_MAX, INT32_MAX, 2});
  EXPECT_EQ(sum(small).value(), int64_t{1} << 32);
  EXPECT_EQ(mean(small).value(), 0x1p32 / 3);
}

TEST(Integers, CompoundAssignmentsUpdateInPlace) {
  auto x = Vector<int32_t>::from({12, 7});
  x += 4;
  x *= 3;
  x %= 10;
  EXPECT_EQ(x.to_vector(), (std::vector{8, 3}));
  if (on_emulator()) return;
  x |= 6;
  x ^= 1;
  x &= 13;
  x -= 1;
  x /= 3;
  EXPECT_EQ(x.to_vector(), (std::vector{4, 1}));
}

}  // namespace
}  // namespace gable::test
