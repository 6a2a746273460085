#pragma once

#include <cmath>

#include "common.hpp"

// Each formula takes many operations in one kernel, with a weight for each, so that none can pass for another.
namespace user {

/// The elements of the `x` of the real formulas, and of the `n` of the integer ones.
inline constexpr std::array xs = {0.3, 1.7};
inline constexpr std::array ns = {6, 13};

template <class Array, class F>
Numbers for_each_of(const Array& values, F formula) {
  return {Complex(formula(values[0])), Complex(formula(values[1]))};
}

/// Unqualified, so that one text serves numbers, arrays and distributed arrays.
inline constexpr auto standard_functions = [](const auto& x) {
  using namespace std;
  return abs(-x) + 2 * floor(x) + 3 * ceil(x) + 5 * round(x) + 7 * sqrt(x) + 11 * exp(x) + 13 * expm1(x) - 17 * log(x) +
         19 * log1p(x) + 23 * sin(x) + 29 * cos(x) + 31 * tanh(x) + 37 * erf(x) + pow(x, x) / 41;
};

inline constexpr auto integer_operators = [](const auto& n) {
  return n % 4 + 2 * (n & 5) + 3 * (n | 3) + 5 * (n ^ 9) + 7 * ~n + 11 * (n < 13) + 13 * (n <= 6) + 17 * (n > 6) +
         19 * (n >= 13) + 23 * (n == 6) + 29 * (n != 6) + 31 * (n > 1 && n < 7) + 37 * (n < 1 || n > 7) + 41 * !(n > 7);
};

template <class X>
auto other_functions(const X& x) {
  return gb::where(x > 1, x, 2) + 3 * gb::minimum(x, 1) + 5 * gb::maximum(x, 1) + 7 * gb::clamp(x, 0.5, 1.5) +
         11 * gb::square(x) + 13 * gb::sign(x - 1) + 17 * gb::relu(x - 1) + 19 * gb::rsqrt(x) + 23 * gb::sigmoid(x) +
         29 * gb::softplus(x) + 31 * gb::cast<double>(gb::isnan(gb::sqrt(x - 1))) +
         37 * gb::cast<double>(gb::isinf(1 / gb::floor(x))) + gb::real(gb::conj(x)) + gb::imag(x) + gb::arg(-x);
}

inline double other_functions(double x) {
  return (x > 1 ? x : 2) + 3 * std::min(x, 1.0) + 5 * std::max(x, 1.0) + 7 * std::clamp(x, 0.5, 1.5) + 11 * x * x +
         (x > 1 ? 13 + 17 * (x - 1) : -13 + 31 + 37) + 19 / std::sqrt(x) + 23 / (1 + std::exp(-x)) +
         29 * std::log1p(std::exp(x)) + x + std::acos(-1.0);
}

template <class N>
N& update_in_every_way(N& n) {
  return (((((((n += 9) -= 2) *= 5) /= 2) %= 23) &= 29) |= 2) ^= 7;
}

/// Computes all of the formulas, for `xs` and `ns` in owners of any kind.
template <class X, class N>
void expect_formulas(const X& x, N n) {
  EXPECT_TRUE(agree(numbers(X(standard_functions(x))), for_each_of(xs, standard_functions)));
  EXPECT_TRUE(agree(numbers(X(other_functions(x))), for_each_of(xs, [](double e) { return other_functions(e); })));
  EXPECT_TRUE(agree(numbers(N(integer_operators(n))), for_each_of(ns, integer_operators)));
  EXPECT_TRUE(agree(numbers(update_in_every_way(n)), for_each_of(ns, [](int e) { return update_in_every_way(e); })));
}

/// For the elements of `counting()` in a matrix of any kind.
template <class A>
void expect_reductions_of_rows(const A& a) {
  constexpr gb::Per row = gb::Per::row;
  EXPECT_HOLDS(gb::sum(a, row), 3, 7);
  EXPECT_HOLDS(gb::mean(a, row), 1.5, 3.5);
  EXPECT_HOLDS(gb::variance(a, row, 1), 0.5, 0.5);
  EXPECT_HOLDS(gb::mean_and_variance(a, row, 1).variance, 0.5, 0.5);
  EXPECT_HOLDS(gb::min(a, row), 1, 3);
  EXPECT_HOLDS(gb::max(a, row), 2, 4);
  EXPECT_HOLDS(gb::norm(a, row), std::sqrt(5.0), 5);
  EXPECT_HOLDS(gb::logsumexp(gb::log(a), row), std::log(3.0), std::log(7.0));
  EXPECT_HOLDS(gb::any(a > 3, row), 0, 1);
  EXPECT_HOLDS(gb::all(a > 1, row), 0, 1);
  EXPECT_HOLDS(gb::argmin(a, row), 0, 0);
  EXPECT_HOLDS(gb::argmax(a, row), 1, 1);
  EXPECT_HOLDS(A(gb::softmax(gb::log(a), row)), 1. / 3, 2. / 3, 3. / 7, 4. / 7);
  EXPECT_HOLDS(A(gb::exp(gb::log_softmax(gb::log(a), row))), 1. / 3, 2. / 3, 3. / 7, 4. / 7);
}

/// Likewise.
template <class A>
void expect_whole_reductions(const A& a) {
  EXPECT_HOLDS(gb::sum(a), 10);
  EXPECT_HOLDS(gb::mean(a), 2.5);
  EXPECT_HOLDS(gb::variance(a), 1.25);
  EXPECT_HOLDS(gb::mean_and_variance(a).mean, 2.5);
  EXPECT_HOLDS(gb::variance(a, 1), 5.0 / 3);
  EXPECT_HOLDS(gb::min(a), 1);
  EXPECT_HOLDS(gb::max(a), 4);
  EXPECT_HOLDS(gb::norm(a), std::sqrt(30.0));
  EXPECT_HOLDS(gb::logsumexp(gb::log(a)), std::log(10.0));
  EXPECT(gb::any(a > 3) && !gb::all(a > 3) && gb::argmin(a) == 0 && gb::argmax(a) == 3);
}

}  // namespace user
