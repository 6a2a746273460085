#pragma once

// This folder stands for the programs of Gable's users, and uses all of the public API and nothing else. A change that
// needs a line here edited or removed may break such programs: it needs a gain for them, and its upgrade step in
// CHANGELOG.md. tools/check_api.py lists any public declaration that this folder does not use.

#include <gable/complex.hpp>
#include <gable/gable.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

namespace user {

namespace gb = gable;
using std::int64_t;
using Complex = std::complex<double>;
using Mat = gb::Matrix<double>;
using Vec = gb::Vector<double>;
using Many = gb::Batch<double>;
using ComplexMat = gb::Matrix<Complex>;
using Numbers = std::vector<Complex>;

inline constexpr Complex i{0, 1};
inline constexpr gb::Device cpu = gb::Device::cpu();

template <class A, class B>
inline constexpr bool same = std::is_same_v<A, B>;

/// The elements of any matrix or expression, row by row.
template <class X>
Numbers numbers(const X& x) {
  if constexpr (requires { x.to_dense(); }) {
    return numbers(x.to_dense());
  } else if constexpr (requires { x.gathered(); }) {
    return numbers(x.gathered());
  } else if constexpr (requires { x.to_vector(); }) {
    Numbers all;
    for (const auto element : x.to_vector()) all.emplace_back(element);
    return all;
  } else {
    return {Complex(x.value())};
  }
}

inline testing::AssertionResult agree(const Numbers& actual, const Numbers& expected) {
  const auto close = [](Complex a, Complex b) { return std::abs(a - b) <= 1e-7 * (1 + std::abs(b)); };
  if (std::ranges::equal(actual, expected, close)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it holds " << testing::PrintToString(actual);
}

template <class X>
std::string printed(X&& x) {
  std::ostringstream out;
  out << std::forward<X>(x);
  return out.str();
}

inline Mat counting() { return Mat::from_rows({{1, 2}, {3, 4}}); }
/// L Lᵀ for L = {{2, 0}, {1, 2}}.
inline Mat definite() { return Mat::from_rows({{4, 2}, {2, 5}}); }
inline Vec one_two() { return Vec::from({1, 2}); }
inline Many two_items() { return Many::from(2, 2, 2, {1, 2, 3, 4, 5, 6, 7, 8}); }

}  // namespace user

#define EXPECT_HOLDS(x, ...) EXPECT_TRUE(::user::agree(::user::numbers(x), {__VA_ARGS__}))
#define EXPECT_ALIKE(x, y) EXPECT_TRUE(::user::agree(::user::numbers(x), ::user::numbers(y)))
/// For host values. It prints less than EXPECT_EQ does, and compiles much faster.
#define EXPECT(...) EXPECT_TRUE((__VA_ARGS__))
