#include <sstream>

#include "expr/common.hpp"

namespace gable::test {
namespace {

static_assert(std::is_trivial_v<half> && sizeof(half) == 2 && sizeof(bfloat16) == 2);
static_assert(half(1.5).bits() == 0x3e00 && bfloat16(-2).bits() == 0xc000);
static_assert(std::numeric_limits<half>::max() == 65504 && std::numeric_limits<half>::min() == 0x1p-14F);
static_assert(std::numeric_limits<bfloat16>::epsilon() == 0x1p-7F &&
              std::numeric_limits<bfloat16>::max() == 0x1.fep127F);
static_assert(std::is_same_v<decltype(Matrix<half>() + Matrix<bfloat16>()), Expr<float>>);
static_assert(std::is_same_v<decltype(sum(Matrix<half>())), Scalar<float>>);

/// What the bits of a number that is not negative mean, by the format's definition. Infinity is one step past the rest.
template <class T>
double meaning_of(int bits) {
  using Limits = std::numeric_limits<T>;
  const int unit = 1 << (Limits::digits - 1), exponent = bits / unit, fraction = bits % unit;
  return std::ldexp(exponent == 0 ? 2 * fraction : unit + fraction,
                    exponent + Limits::min_exponent - Limits::digits - 1);
}

template <class T>
std::vector<int> bits_of(const Vector<T>& x) {
  std::vector<int> bits;
  for (const T element : x.to_vector()) bits.push_back(element.bits());
  return bits;
}

/// Every tie between two neighbours, and the numbers next to it, with either sign.
template <class T, class From>
void check_rounding() {
  std::vector<From> values;
  std::vector<int> expected;
  const int end = std::numeric_limits<T>::infinity().bits();
  for (int low = 0; low < end; low += on_emulator() && low > 2 && low < end - 64 ? 31 : 1) {
    const auto tie = static_cast<From>((meaning_of<T>(low) + meaning_of<T>(low + 1)) / 2);
    values.insert(values.end(), {tie, std::nextafter(tie, From{0}), -std::nextafter(tie, From{INFINITY})});
    expected.insert(expected.end(), {low + low % 2, low, (low + 1) | 0x8000});
  }
  values.insert(values.end(), {std::numeric_limits<From>::max(), -INFINITY, -0.0});
  expected.insert(expected.end(), {end, end | 0x8000, 0x8000});
  EXPECT_TRUE(bits_of(Vector<T>(cast<T>(Vector<From>::from(values)))) == expected);
  EXPECT_TRUE(bits_of(Vector<T>::from(std::vector<T>(values.begin(), values.end()))) == expected);
  const Vector<T> nan = cast<T>(Vector<From>::full(40, NAN));
  for (const float x : nan.to_vector()) EXPECT_TRUE(std::isnan(x));
}

template <class T>
void check_widening() {
  std::vector<T> all(1 << 16);
  for (int bits = 0; bits < 1 << 16; ++bits) all[bits] = T::from_bits(bits);
  const std::vector<float> widened = cast<float>(Vector<T>::from(all)).to_vector();
  const int end = std::numeric_limits<T>::infinity().bits();
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const int size = bits & 0x7fff;
    const double expected = std::copysign(size == end ? HUGE_VAL : meaning_of<T>(size), 0x7fff - bits);
    for (const float x : {widened[bits], float{all[bits]}}) {
      ASSERT_TRUE(size > end ? std::isnan(x) : x == expected && std::signbit(x) == (bits != size)) << bits;
    }
  }
}

TEST(Halves, EveryNumberWidensExactly) {
  for_each_instruction_set(check_widening<half>);
  for_each_instruction_set(check_widening<bfloat16>);
}

TEST(Halves, RoundOnceToTheNearestEven) {
  for_each_instruction_set([] {
    check_rounding<half, float>();
    check_rounding<half, double>();
    check_rounding<bfloat16, float>();
    check_rounding<bfloat16, double>();
  });
}

TEST(Halves, AStatementComputesInFloat) {
  auto x = Vector<half>::from({300, 2048, 1});
  // The square overflows a half, the sum has more digits, and the factor is not one.
  x = (x * x + 1 - x * x * 0.5F) * 0x1p-26 * 0x1p16 - x;
  EXPECT_EQ(bits_of(x), bits_of(Vector<half>::from({45001 / 1024.0 - 300, 0x1p-10, 1.5 / 1024 - 1})));
  EXPECT_EQ((cast<half>(Vector<float>::from({2049})) + 1).to_vector()[0], 2049);
}

/// Small integers, which both types hold.
float level(int64_t i, int64_t j) { return static_cast<float>((7 * i + 3 * j) % 23 - 11); }

template <class T>
Matrix<T> levels(int64_t rows, int64_t cols) {
  std::vector<T> values(rows * cols);
  for (int64_t k = 0; k < rows * cols; ++k) values[k] = level(k / cols, k % cols);
  return Matrix<T>::from(rows, cols, values);
}

TEST(Halves, TakeAnyLayoutAndAlignment) {
  const auto a = levels<half>(72, 72);
  const auto b = levels<bfloat16>(72, 72);
  for (const int64_t first : {0, 1, 8}) {
    const int64_t n = 72 - first;
    auto out = Matrix<half>::full(72, 72, 99);
    out.block(0, first, 72, n) = a.block(0, first, 72, n) * b.block(0, 0, 72, n);
    out.block(0, first, 72, n) += a.block(first, 0, n, 72).t();
    EXPECT_TRUE(equals(Matrix<float>(out.view()), tabulated(72, 72, [&](int64_t i, int64_t j) {
                         return j < first ? 99 : level(i, j) * level(i, j - first) + level(j, i);
                       })));
  }
}

TEST(Halves, ReduceInFloat) {
  EXPECT_EQ(sum(Vector<half>::full(100003, 1)), 100003);
  const auto a = levels<bfloat16>(300, 40);
  const Reference same = tabulated(300, 40, level);
  for (const Per per : {Per::row, Per::col}) EXPECT_TRUE(equals(sum(a, per), reduced(same, per, plain_sum)));
  EXPECT_EQ(max(a) + argmax(a).col(), 11 + 15);
}

TEST(Halves, SoftmaxAndRunningSumsRoundOnlyTheirResults) {
  for (const int64_t cols : {10, 200}) {
    auto a = levels<half>(9, cols);
    const int64_t passes = detail::event_count(detail::Event::pass);
    a = log_softmax(a, Per::row);
    EXPECT_EQ(detail::event_count(detail::Event::pass) - passes, 1);
    const Reference expected = with_lines(tabulated(9, cols, level), Per::row, [](Line x) {
      const Wide total = plain_logsumexp(x);
      for (Wide& element : x) element -= total;
    });
    EXPECT_TRUE(near(Matrix<float>(a.view()), expected, 0x1p12 + 16, 1));
  }
  auto x = Vector<half>::full(4096, 1);
  x = cumsum(x);
  EXPECT_EQ(x(4095).value(), 4096);
}

TEST(Halves, ElementsUpdateAndPrint) {
  auto a = Matrix<half>::from_rows({{1, 2.5}, {0.1, 4}});
  auto x = Vector<double>::zeros(1);
  a(0, 0) += 0.5;
  a(0, 1) *= a(1, 1);
  a(1, 1) = sum(x) - 3;
  x(0) = a(0, 1);
  const float read = a(0, 0);
  EXPECT_EQ(read + x(0), 11.5);
  std::ostringstream text;
  text << a << ' ' << a(0, 0);
  EXPECT_EQ(text.str(), "[[     1.5       10]\n [0.099976       -3]] 1.5");
}

TEST(Halves, GatherAndScatter) {
  const auto a = levels<half>(5, 24);
  EXPECT_TRUE(equals(Matrix<float>(cast<float>(gather_rows(a, Vector<int>::from({4, 2, 0})))),
                     tabulated(3, 24, [](int64_t i, int64_t j) { return level(4 - 2 * i, j); })));
  auto counts = Vector<half>::zeros(2);
  scatter_add(Vector<float>::full(4096, 1), Vector<int>::full(4096, 1), counts);
  EXPECT_EQ(counts(1).value(), 4096);
}

}  // namespace
}  // namespace gable::test
