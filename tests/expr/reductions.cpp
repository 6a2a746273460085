#include <algorithm>
#include <numeric>

#include "expr/shapes.hpp"

namespace gable::test {
namespace {

Wide plain_mean(Line x) { return plain_sum(x) / x.size(); }
Wide plain_norm(Line x) { return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), Wide{0})); }
Wide plain_variance(Line x) {
  const Wide centre = plain_mean(x);
  Wide squares = 0;
  for (const Wide value : x) squares += (value - centre) * (value - centre);
  return squares / x.size();
}

template <class T>
Vector<T> as_vector(const Scalar<T>& x) {
  return Vector<T>::from({x.value()}, Device::cpu());
}
template <class T>
Reduced<T> as_vector(const Reduced<T>& x) {
  return x;
}

template <class T, class... Direction>
void check_reductions(const SampleBatch<T>& a, Direction... per) {
  const auto plain = [&](Wide (*function)(Line)) { return reduced(a.initial(), {per...}, function); };
  using Result = decltype(sum(a, per...));
  const Result results[] = {sum(a, per...), mean(a, per...), variance(a, per...), norm(a, per...),
                            min(a, per...), max(a, per...),  logsumexp(a, per...)};
  EXPECT_TRUE(near(as_vector(results[0]), plain(plain_sum), 8));
  EXPECT_TRUE(near(as_vector(results[1]), plain(plain_mean), 8));
  EXPECT_TRUE(near(as_vector(results[2]), plain(plain_variance), 16, 0.5));
  const auto both = mean_and_variance(a, per...);
  EXPECT_TRUE(near(as_vector(both.mean), plain(plain_mean), 8));
  EXPECT_TRUE(near(as_vector(both.variance), plain(plain_variance), 16, 0.5));
  EXPECT_TRUE(equals(as_vector(mean_and_variance(a, per..., 1).mean), as_vector(both.mean)));
  EXPECT_TRUE(near(as_vector(results[3]), plain(plain_norm), 8));
  EXPECT_TRUE(equals(as_vector(results[4]), plain([](Line x) { return std::ranges::min(x); })));
  EXPECT_TRUE(equals(as_vector(results[5]), plain([](Line x) { return std::ranges::max(x); })));
  EXPECT_TRUE(near(as_vector(results[6]), plain(plain_logsumexp), 8, 1));
}

/// Rounding makes many ties, of which the first must win.
template <class... Direction>
void check_searches(const SampleBatch<float>& a, Direction... per) {
  Reference steps = a.initial();
  for (Wide& x : steps) x = std::floor(x * 8);
  const auto plain = [&](Wide (*function)(Line)) { return reduced(steps, {per...}, function); };
  const auto x = floor(a * 8);
  const struct {
    decltype(argmin(x, per...)) least, most;
    decltype(any(x, per...)) some, each;
  } found = {argmin(x, per...), argmax(x, per...), any(x == 31, per...), all(x, per...)};
  EXPECT_TRUE(
      equals(as_vector(found.least), plain([](Line v) -> Wide { return std::ranges::min_element(v) - v.begin(); })));
  EXPECT_TRUE(
      equals(as_vector(found.most), plain([](Line v) -> Wide { return std::ranges::max_element(v) - v.begin(); })));
  EXPECT_TRUE(equals(as_vector(found.some), plain([](Line v) -> Wide { return std::ranges::count(v, 31) > 0; })));
  EXPECT_TRUE(equals(as_vector(found.each), plain([](Line v) -> Wide { return std::ranges::count(v, 0) == 0; })));
}

template <class T>
void sweep_reductions(const std::vector<LineCase>& list) {
  for (const LineCase& c : list) {
    SCOPED_TRACE(c);
    const SampleBatch<T> a(c.count, c.rows, c.cols, c.arrangement, {.low = 0, .high = 4});
    c.per ? check_reductions(a, *c.per) : check_reductions(a);
  }
}

TEST(Reductions, OfFloatsAgreeWithPlainLoops) { sweep_reductions<float>(line_cases(18, 6)); }
TEST(Reductions, OfDoublesAgreeWithPlainLoops) { sweep_reductions<double>(line_cases(6, 3)); }

TEST(Reductions, AgreeWithPlainLoopsInEveryInstructionSet) {
  if (on_gpu()) GTEST_SKIP() << "instruction sets are the CPU's";
  std::vector<LineCase> list = line_cases(0, 0);
  list.resize(5);
  for_each_instruction_set([&] {
    sweep_reductions<float>(list);
    sweep_reductions<double>(list);
  });
}

TEST(Reductions, SearchesFindTheFirstOfEqualElements) {
  for (const LineCase& c : line_cases(12, 3)) {
    SCOPED_TRACE(c);
    const SampleBatch<float> a(c.count, c.rows, c.cols, c.arrangement, {.low = 0, .high = 4});
    c.per ? check_searches(a, *c.per) : check_searches(a);
  }
}

TEST(Reductions, PositionsAreRelativeToTheView) {
  const auto a = Matrix<float>::from_rows({{9, 0, 0}, {0, 1, 5}, {0, 5, 2}});
  const auto [i, j] = argmax(a.block(1, 1, 2, 2).t());
  EXPECT_EQ(i, 0);
  EXPECT_EQ(j, 1);
}

/// Rows of `length` that hold `rows` in every 97th column, and `padding` elsewhere.
template <class T>
Matrix<T> padded_rows(const Reference& rows, int64_t length, Wide padding) {
  auto a = Matrix<T>::uninitialized(rows.rows(), length);
  tabulated(rows.rows(), length, [&](int64_t i, int64_t j) {
    return j % 97 == 0 && j / 97 < rows.cols() ? rows(i, j / 97) : padding;
  }).store(a);
  return a;
}

TEST(Reductions, TreatNanAndInfinityAsNumPyDoes) {
  constexpr Wide inf = infinity, nan = not_a_number;
  const Reference rows = Reference::from_rows({{1, nan, nan}, {inf, 2, inf}, {-inf, inf, 0}, {0, -inf, -1}});
  for (const int64_t length : {200, 70000}) {
    const auto a = padded_rows<double>(rows, length, 0);
    const Reduced<double> r[] = {sum(a, Per::row),  min(a, Per::row),      max(a, Per::row),
                                 norm(a, Per::row), variance(a, Per::row), logsumexp(a, Per::row)};
    EXPECT_TRUE(equals(r[0], Reference::from_rows({{nan, inf, nan, -inf}})));
    EXPECT_TRUE(equals(r[1], Reference::from_rows({{nan, 0, -inf, -inf}})));
    EXPECT_TRUE(equals(r[2], Reference::from_rows({{nan, inf, inf, 0}})));
    EXPECT_TRUE(equals(r[3], Reference::from_rows({{nan, inf, inf, inf}})));
    EXPECT_TRUE(equals(r[4], Reference::from_rows({{nan, nan, nan, nan}})));
    EXPECT_TRUE(near(r[5], Reference::from_rows({{nan, inf, inf, std::log(length - 2 + std::exp(-1.0L))}}), 4));
    const Reduced<int64_t> at[] = {argmin(a, Per::row), argmax(a, Per::row)};
    EXPECT_TRUE(equals(at[0], Reference::from_rows({{97, 1, 0, 97}})));
    EXPECT_TRUE(equals(at[1], Reference::from_rows({{97, 0, 97, 0}})));
    if (on_emulator()) break;
  }
}

TEST(Reductions, LogsumexpNeitherOverflowsNorTripsOnMasks) {
  const auto a = padded_rows<float>(Reference::from_rows({{1000, 1000}, {-1000, -infinity}, {-infinity, -infinity}}),
                                    200, -infinity);
  EXPECT_TRUE(near(logsumexp(a, Per::row), Reference::from_rows({{1000 + std::log(2.0L), -1000, -infinity}}), 1));
}

TEST(Reductions, NormsNeitherOverflowNorUnderflow) {
  EXPECT_FLOAT_EQ(norm(Vector<float>::from({1e20f, 1, 1})), 1e20f);
  EXPECT_FLOAT_EQ(norm(Vector<float>::from({3e-30f, 4e-30f, 0})), 5e-30f);
  const Reference rows =
      Reference::from_rows({{3e300, 4e300}, {3e-300, 4e-300}, {1e308, 1}, {0x3p-1074, 0x4p-1074}, {0, 0}});
  EXPECT_TRUE(near(norm(padded_rows<double>(rows, 200, 0), Per::row),
                   Reference::from_rows({{5e300, 5e-300, 1e308, 0x5p-1074, 0}}), 2));
}

TEST(Reductions, MeansOfDoublesNeitherOverflowNorUnderflow) {
  for (const double x : {std::numeric_limits<double>::max() / 1.5, 3 * std::numeric_limits<double>::denorm_min()}) {
    auto a = Matrix<double>::full(600, 40, x);
    a.col(1) = -x;
    EXPECT_NEAR(mean(a.col(0)).value() / x, 1, 1e-13);
    EXPECT_TRUE(near(mean(a, Per::col), tabulated(1, 40, [=](int64_t, int64_t j) { return j == 1 ? -x : x; }), 200));
  }
}

TEST(Reductions, ALargeMeanDoesNotSpoilTheVariance) {
  const SampleVector<float> x(100000, {}, {.low = 1e6, .high = 1e6 + 4});
  EXPECT_TRUE(near(as_vector(variance(x)), reduced(x, {}, plain_variance), 16));
  const SampleVector<double> y(100000, {}, {.low = 1e9, .high = 1e9 + 4});
  EXPECT_NEAR(variance(y), reduced(y, {}, plain_variance)[0], 1e-7);
}

TEST(Reductions, VarianceTakesDegreesOfFreedom) {
  const auto x = Vector<double>::from({1, 2, 3, 6});
  EXPECT_DOUBLE_EQ(variance(x, 1), 14.0 / 3);
  EXPECT_EQ(variance(x, 5).value(), infinity);
}

TEST(Reductions, OfNoElementsGiveTheIdentityOrThrow) {
  const auto none = Matrix<float>::zeros(0, 3);
  EXPECT_EQ(sum(none, Per::col).to_vector(), std::vector<float>(3));
  EXPECT_EQ(max(none, Per::row).size(), 0);
  EXPECT_EQ(norm(none).value(), 0);
  EXPECT_TRUE(std::isnan(mean(none).value()));
  EXPECT_EQ(logsumexp(none).value(), -infinity);
  EXPECT_FALSE(any(none).value());
  EXPECT_TRUE(all(none).value());
  EXPECT_ERROR(ShapeError, max(none), "max", "0x3");
  EXPECT_ERROR(ShapeError, argmin(none, Per::col), "argmin", "0x3");
}

TEST(Reductions, LeaveAVectorARowBesideAMatrixInWhere) {
  const auto a = Matrix<float>::from_rows({{1, 2}, {3, 5}});
  const auto keep = Vector<float>::from({1, 0});
  EXPECT_EQ(where(keep, a, mean(a, Per::row)).to_vector(), (std::vector<float>{1, 1.5, 3, 4}));
  EXPECT_EQ(where(keep, mean(a, Per::row), 0).to_vector(), (std::vector<float>{1.5, 0}));
}

TEST(Reductions, TraceSumsEachDiagonal) {
  const auto many = Batch<float>::from(2, 2, 2, {1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(trace(many[1]).value(), 13);
  EXPECT_EQ(trace(many).to_vector(), (std::vector<float>{5, 13}));
}

TEST(Reductions, AllcloseFollowsNumPy) {
  const auto close = [](float a, float b) {
    return allclose(Vector<float>::from({1, a}), Vector<float>::from({1, b}), 1e-3, 1e-6).value();
  };
  constexpr float inf = infinity;
  EXPECT_TRUE(close(1000.9f, 1000));
  EXPECT_FALSE(close(1001.1f, 1000));
  EXPECT_TRUE(close(5e-7f, 0));
  EXPECT_TRUE(close(inf, inf));
  EXPECT_FALSE(close(-inf, inf));
  EXPECT_FALSE(close(1, inf));
  EXPECT_FALSE(close(not_a_number, not_a_number));
}

TEST(Reductions, RepeatToTheBitWithAnyNumberOfThreads) {
  const SampleMatrix<double> a(3000, 101);
  const int threads = cpu_threads();
  const auto results = [&](int count) {
    set_cpu_threads(count);
    return std::tuple(sum(a).value(), variance(a, Per::col).to_vector(), cumsum(a).to_vector());
  };
  EXPECT_TRUE(results(1) == results(5));
  set_cpu_threads(threads);
}

}  // namespace
}  // namespace gable::test
