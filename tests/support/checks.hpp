#pragma once

#include <gtest/gtest.h>

#include "support/reference.hpp"

// Each check goes inside EXPECT_TRUE, and says where and by how much it failed. `actual` is any owner or view. NaNs
// and infinities must be where they are expected. A vector fits a row or a column.
namespace gable::test {

/// Each element is the expected number, rounded to the array's type.
testing::AssertionResult equals(const detail::Array& actual, const Reference& expected);

/// Each element is within `epsilons` ε max(|expected|, floor).
testing::AssertionResult near(const detail::Array& actual, const Reference& expected, double epsilons,
                              double floor = 0);

/// netlib's test: each element's error over ε times its magnitude is at most max(16, √terms).
testing::AssertionResult matches(const detail::Array& actual, const Expected& expected);

/// The same shape and bits, for any element type and on any two devices.
testing::AssertionResult same_bits(const detail::Array& a, const detail::Array& b);

using Words = std::initializer_list<std::string_view>;

testing::AssertionResult mentions(std::string_view text, Words words);
testing::AssertionResult threw_otherwise(const char* message);

/// `call()` throws an E whose message holds each of `words`.
template <class E, class Callable>
testing::AssertionResult throws(const Callable& call, Words words = {}) {
  try {
    call();
  } catch (const std::exception& error) {
    return dynamic_cast<const E*>(&error) != nullptr ? mentions(error.what(), words) : threw_otherwise(error.what());
  }
  return threw_otherwise(nullptr);
}

}  // namespace gable::test

/// EXPECT_ERROR(ShapeError, gemm(1, a, b, 0, c), "gemm", "3x4"). An expression with a bare comma needs parentheses.
#define EXPECT_ERROR(Type, expression, ...) \
  EXPECT_TRUE(::gable::test::throws<Type>([&] { static_cast<void>(expression); }, {__VA_ARGS__}))
