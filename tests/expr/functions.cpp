#include <algorithm>
#include <numbers>
#include <random>

#include "expr/common.hpp"

namespace gable::test {
namespace {

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {Limits::quiet_NaN()};
  for (const T x : {T(0), Limits::denorm_min(), Limits::min(), Limits::epsilon(), T(0.5), T(1), T(1.5), T(2), T(2.5),
                    T(3), T(100), T(1e10), Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {x, -x});
  }
  return values;
}

/// Special values, every magnitude, the ranges where functions bend or overflow, and the zeros of sine and cosine.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = special_values<T>();
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  const double overflow = std::log(Limits::max());
  for (int i = 0; i < 1500; ++i) {
    for (const double scale : {1.0, 6.0, 25.0, 1.2 * overflow, 2e6}) values.push_back(T(scale * unit(engine)));
    values.push_back(std::ldexp(T(unit(engine)), int(unit(engine) * (Limits::max_exponent + Limits::digits))));
    values.push_back(T(1 + std::ldexp(unit(engine), -i % Limits::digits)));
    values.push_back(T(i * i % 100003 * std::numbers::pi_v<Wide> / 2));
  }
  return values;
}

/// Within `ulps` units in the last place, with the right infinities, NaNs and, for exact results, signs of zero.
template <class T>
testing::AssertionResult within_ulps(T actual, Wide exact, double ulps) {
  using Limits = std::numeric_limits<T>;
  const T rounded = static_cast<T>(exact);
  const Wide unit = std::ldexp(Wide(Limits::epsilon()), std::ilogb(std::max(std::abs(rounded), Limits::min())));
  const bool right = std::isnan(rounded)   ? std::isnan(actual)
                     : std::isinf(rounded) ? actual == rounded
                     : exact == 0          ? actual == 0 && std::signbit(actual) == std::signbit(rounded)
                                           : std::abs(actual - exact) <= ulps * unit;
  if (right) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual << " is " << std::abs(actual - exact) / unit << " ulps from " << exact;
}

template <class T>
struct Function {
  const char* name;
  Expr<T> value;
  Wide (*exact)(Wide, Wide);
  double ulps;
};

template <class T>
void check_functions(const Vector<T>& x, const Vector<T>& y, const std::vector<Function<T>>& functions) {
  std::vector<Expr<T>> values;
  values.reserve(functions.size());
  for (const auto& function : functions) values.push_back(function.value);
  const std::vector<T> xs = x.to_vector(), ys = y.to_vector();
  for_each_instruction_set([&] {
    const std::vector<T> results = stacked(x, values).to_vector();
    const T* result = results.data();
    for (const auto& [name, value, exact, ulps] : functions) {
      for (std::size_t i = 0, failures = 0; i < xs.size() && failures < 3; ++i) {
        const auto verdict = within_ulps(result[i], exact(xs[i], ys[i]), ulps);
        if (!verdict) ADD_FAILURE() << name << " of " << xs[i] << ", " << ys[i] << ": " << verdict.message();
        failures += !verdict;
      }
      result += xs.size();
    }
  });
}

/// 0 where exp(-a) overflows T, as the formula has it.
template <class T>
Wide plain_sigmoid(Wide a, Wide /*unused*/) {
  return std::isinf(static_cast<T>(std::exp(-a))) ? 0 : 1 / (1 + std::exp(-a));
}

template <class T>
class RealFunctions : public testing::Test {};
using RealTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(RealFunctions, RealTypes);

// The bounds are those that docs/expressions.md states.
TYPED_TEST(RealFunctions, OfOneValueAreWithinTheirUlps) {
  using T = TypeParam;
  const auto x = Vector<T>::from(arguments<T>());
  check_functions<T>(
      x, x,
      {{"negate", -x, [](Wide a, Wide) { return -a; }, 0},
       {"abs", abs(x), [](Wide a, Wide) { return std::abs(a); }, 0},
       {"sign", sign(x), [](Wide a, Wide) -> Wide { return std::isnan(a) ? a : (a > 0) - (a < 0); }, 0},
       {"relu", relu(x), [](Wide a, Wide) -> Wide { return a <= 0 ? 0 : a; }, 0},
       {"floor", floor(x), [](Wide a, Wide) { return std::floor(a); }, 0},
       {"ceil", ceil(x), [](Wide a, Wide) { return std::ceil(a); }, 0},
       {"round", round(x), [](Wide a, Wide) { return std::nearbyint(a); }, 0},
       {"isnan", isnan(x), [](Wide a, Wide) -> Wide { return std::isnan(a); }, 0},
       {"isinf", isinf(x), [](Wide a, Wide) -> Wide { return std::isinf(a); }, 0},
       {"square", square(x), [](Wide a, Wide) -> Wide { return T(a) * T(a); }, 0},
       {"sqrt", sqrt(x), [](Wide a, Wide) -> Wide { return std::sqrt(T(a)); }, 0},
       {"rsqrt", rsqrt(x), [](Wide a, Wide) { return 1 / std::sqrt(a); }, 2},
       {"exp", exp(x), [](Wide a, Wide) { return std::exp(a); }, 2},
       {"expm1", expm1(x), [](Wide a, Wide) { return std::expm1(a); }, 2},
       {"log", log(x), [](Wide a, Wide) { return std::log(a); }, 2},
       {"log1p", log1p(x), [](Wide a, Wide) { return std::log1p(a); }, 2},
       {"sin", sin(x), [](Wide a, Wide) { return std::sin(a); }, 3},
       {"cos", cos(x), [](Wide a, Wide) { return std::cos(a); }, 3},
       {"tanh", tanh(x), [](Wide a, Wide) { return std::tanh(a); }, 3},
       {"erf", erf(x), [](Wide a, Wide) { return std::erf(a); }, 2},
       {"sigmoid", sigmoid(x), plain_sigmoid<T>, 4},
       {"softplus", softplus(x), [](Wide a, Wide) { return a > 100 ? a : std::log1p(std::exp(a)); }, 4}});
}

TYPED_TEST(RealFunctions, OfTwoValuesAreWithinTheirUlps) {
  using T = TypeParam;
  std::vector<T> xs, ys;
  for (const T a : special_values<T>()) {
    for (const T b : special_values<T>()) {
      xs.push_back(a);
      ys.push_back(b);
    }
  }
  for (const Wide a : random_reference(detail::dtype_of<T>, 1, 1, 3000, {.low = -2, .high = 20})) xs.push_back(T(a));
  for (const Wide b : random_reference(detail::dtype_of<T>, 1, 1, 3000, {.low = -40, .high = 40})) ys.push_back(T(b));
  const auto x = Vector<T>::from(xs), y = Vector<T>::from(ys);
  check_functions<T>(
      x, y,
      {{"add", x + y, [](Wide a, Wide b) -> Wide { return T(a) + T(b); }, 0},
       {"subtract", x - y, [](Wide a, Wide b) -> Wide { return T(a) - T(b); }, 0},
       {"multiply", x * y, [](Wide a, Wide b) -> Wide { return T(a) * T(b); }, 0},
       {"divide", x / y, [](Wide a, Wide b) -> Wide { return T(a) / T(b); }, 0},
       {"modulo", x % y, [](Wide a, Wide b) { return std::fmod(a, b); }, 0},
       {"uncontracted", x * y - x, [](Wide a, Wide b) -> Wide { return T(Wide(T(a) * T(b))) - T(a); }, 0},
       {"minimum", minimum(x, y), [](Wide a, Wide b) { return std::isunordered(a, b) ? a + b : std::min(b, a); }, 0},
       {"maximum", maximum(x, y), [](Wide a, Wide b) { return std::isunordered(a, b) ? a + b : std::max(b, a); }, 0},
       {"clamp", clamp(x, -1, 2), [](Wide a, Wide) { return std::clamp<Wide>(a, -1, 2); }, 0},
       {"where", where(x, y, 7), [](Wide a, Wide b) { return a != 0 ? b : 7; }, 0},
       {"<", x < y, [](Wide a, Wide b) -> Wide { return a < b; }, 0},
       {"<=", x <= y, [](Wide a, Wide b) -> Wide { return a <= b; }, 0},
       {">", x > y, [](Wide a, Wide b) -> Wide { return a > b; }, 0},
       {">=", x >= y, [](Wide a, Wide b) -> Wide { return a >= b; }, 0},
       {"==", x == y, [](Wide a, Wide b) -> Wide { return a == b; }, 0},
       {"!=", x != y, [](Wide a, Wide b) -> Wide { return a != b; }, 0},
       {"&&", x && y, [](Wide a, Wide b) -> Wide { return a != 0 && b != 0; }, 0},
       {"||", x || y, [](Wide a, Wide b) -> Wide { return a != 0 || b != 0; }, 0},
       {"!", !x, [](Wide a, Wide) -> Wide { return a == 0; }, 0},
       {"pow", pow(x, y), [](Wide a, Wide b) { return std::pow(a, b); }, 4}});
}

TYPED_TEST(RealFunctions, CastsToIntegersTruncateAndSaturate) {
  using T = TypeParam;
  const auto x = Vector<T>::from({T(1.9), T(-1.9), T(3e9), T(-3e9), T(1e30), T(-infinity), T(not_a_number), T(-0.0)});
  constexpr Wide top32 = INT32_MAX, top64 = INT64_MAX;
  for_each_instruction_set([&] {
    EXPECT_TRUE(equals(stacked<int64_t>(x, {cast<int64_t>(cast<int32_t>(x)), cast<int64_t>(x), cast<bool>(x)}),
                       Reference::from_rows({{1, -1, top32, -top32 - 1, top32, -top32 - 1, 0, 0},
                                             {1, -1, 3e9, -3e9, top64, -top64 - 1, 0, 0},
                                             {1, 1, 1, 1, 1, 1, 1, 0}})));
  });
}

TEST(Functions, AResultDoesNotDependOnWhereItsElementLies) {
  const auto x = Vector<float>::from(arguments<float>());
  const Vector<float> forwards = sin(x) + exp(x) * pow(x, 1.5f);
  const Vector<float> backwards = sin(x.reversed()) + exp(x.reversed()) * pow(x.reversed(), 1.5f);
  EXPECT_TRUE(equals(backwards.reversed(), forwards));
}

}  // namespace
}  // namespace gable::test
