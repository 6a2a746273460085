// Sums in which small terms stand beside large ones.
#include <gable/complex.hpp>

#include <algorithm>
#include <numeric>
#include <random>

#include "expr/shapes.hpp"

namespace gable::test {
namespace {

/// In each line one element is 0, and the others are so far below it that their exponentials vanish beside 1.
template <class T>
void check_beside_one(int64_t lines, int64_t length) {
  SCOPED_TRACE(testing::Message() << lines << " lines of " << length);
  const auto top = [&](int64_t line) { return line * 7919 % length; };
  const SampleMatrix<T> a(tabulated(lines, length, [&](int64_t i, int64_t j) { return j == top(i) ? 0 : -60; }));
  const Wide small = static_cast<Wide>(length - 1) * std::exp(-60.0L);
  const Reference sums = tabulated(1, lines, [&](int64_t, int64_t) { return small; });
  const Reference logs = tabulated(lines, length, [&](int64_t i, int64_t j) { return j == top(i) ? -small : -60; });
  const Matrix<T> turned = transpose(a);
  const double epsilons = 16 + static_cast<double>(length) / 8 * (sizeof(T) == 8);
  EXPECT_TRUE(near(logsumexp(a, Per::row), sums, epsilons));
  EXPECT_TRUE(near(logsumexp(turned, Per::col), sums, epsilons));
  EXPECT_TRUE(near(Matrix<T>(log_softmax(a, Per::row)), logs, epsilons));
  EXPECT_TRUE(near(Matrix<T>(log_softmax(turned, Per::col)), logs.t(), epsilons));
}

TEST(SmallTerms, AreNotLostBesideOneInALogarithm) {
  EXPECT_NEAR(logsumexp(Vector<double>::from({0, -40})), 4.248354255291589e-18, 1e-32);
  for_each_instruction_set([] {
    for (const auto& [lines, length] : {std::pair{300, 2}, {5, 301}, {2, 40001}}) {
      check_beside_one<float>(lines, length);
      if (!on_emulator()) check_beside_one<double>(lines, length);
    }
  });
}

TEST(SmallTerms, AreNotLostInAComplexLogarithm) {
  const std::complex<double> z = log(Vector<std::complex<double>>::full(1, {1, 1e-10})).to_vector()[0];
  EXPECT_NEAR(z.real(), 5e-21, 1e-35);
  EXPECT_NEAR(z.imag(), 1e-10, 1e-25);
}

/// Weights of many sizes, half of them 0, and with long runs of zeros too.
Reference weights(const LineCase& c) {
  std::mt19937_64 engine(c.rows + c.cols);
  std::uniform_real_distribution<float> uniform;
  Reference w(c.count, c.rows, c.cols);
  for (int64_t n = 0; n < w.size(); ++n) {
    w[n] = uniform(engine) < 0.5 || n / 3000 % 5 == 3
               ? 0
               : std::ldexp(uniform(engine), static_cast<int>(engine() % 50) - 40);
  }
  return w;
}

template <class T>
void check_running_sums(const LineCase& c, Wide sign) {
  SCOPED_TRACE(c);
  Reference w = weights(c);
  for (Wide& x : w) x = static_cast<T>(sign * x / 3);
  auto a = Batch<T>::uninitialized(c.count, c.rows, c.cols);
  w.store(a);
  const Batch<T> sums = c.per ? cumsum(a, *c.per) : cumsum(a);
  const auto plain = [](Line x) { std::partial_sum(x.begin(), x.end(), x.begin()); };
  EXPECT_TRUE(near(sums, with_lines(w, c.per, plain), sizeof(T) == 4 ? 0.51 : 4));

  const Reference steps =
      with_lines(sums, c.per, [](Line x) { std::adjacent_difference(x.begin(), x.end(), x.begin()); });
  int64_t wrong = 0;
  for (int64_t n = 0; n < w.size(); ++n) wrong += sign * steps[n] < 0 || (w[n] == 0 && steps[n] != 0) ? 1 : 0;
  EXPECT_EQ(wrong, 0);
}

TEST(SmallTerms, ARunningSumNeverMovesAgainstItsTermAndStaysAccurate) {
  using enum Arrangement;
  std::vector<LineCase> list = line_cases(14, 5);
  list.push_back({1, 1, 300000, row_major, {}});
  if (!on_emulator())
    list.insert(list.end(), {{1, 300001, 3, row_major, Per::col}, {1, 4500, 260, row_major, Per::row}});
  for (const LineCase& c : list) {
    check_running_sums<double>(c, c.rows % 2 == 0 ? -1 : 1);
    if (!on_emulator()) check_running_sums<float>(c, 1);
  }
}

TEST(SmallTerms, ALongRunningSumOfEqualTermsDoesNotDrift) {
  const int64_t n = on_emulator() ? 100000 : 5000000;
  const auto tenths = Matrix<double>::full(n / 2, 2, 0.1);
  const auto times = [](int64_t count) { return static_cast<Wide>(count) * 0.1; };
  EXPECT_TRUE(near(Vector<double>(cumsum(tenths.flat())),
                   tabulated(1, n, [&](int64_t, int64_t j) { return times(j + 1); }), 3));
  EXPECT_TRUE(near(Matrix<double>(cumsum(tenths, Per::col)),
                   tabulated(n / 2, 2, [&](int64_t i, int64_t) { return times(i + 1); }), 3));
}

TEST(SmallTerms, ARunningSumPassesOnInfinitiesAndNaNs) {
  auto x = Vector<double>::full(70000, 1);
  x[40001] = HUGE_VAL;
  x[50002] = -HUGE_VAL;
  const auto expected = [](int64_t, int64_t j) { return j < 40001 ? j + 1 : j < 50002 ? infinity : not_a_number; };
  EXPECT_TRUE(equals(Vector<double>(cumsum(x)), tabulated(1, 70000, expected)));
}

TEST(SmallTerms, AreSummedBeforeAScatterRoundsThemTo16Bits) {
  auto x = Vector<half>::zeros(2);
  scatter_add(Vector<float>::full(1024, 0x1p-30F), Vector<int>::full(1024, 1), x);
  EXPECT_EQ(static_cast<float>(x[1]), 0x1p-20F);
}

}  // namespace
}  // namespace gable::test
