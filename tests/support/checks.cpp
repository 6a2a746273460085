#include "support/checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gable::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult& at_position(AssertionResult&& result, const detail::Operand& a, int64_t n) {
  result << "at (";
  if (a.rank == 3) result << n / a.cols() / a.rows() << ", ";
  if (a.rank >= 2) result << n / a.cols() % a.rows() << ", ";
  return result << n % a.cols() << ") of " << shape_text(a) << ": ";
}

bool shapes_fit(const detail::Operand& a, const Reference& b) {
  const int64_t parts = parts_of(a.type);
  if (a.rank == 1) return a.size() * parts == b.size() && b.count() == 1 && (b.rows() == 1 || b.cols() == parts);
  return a.count() == b.count() && a.rows() == b.rows() && a.cols() * parts == b.cols();
}

/// Element n may be off by `limit` ε `scale(n)`.
template <class Scale>
AssertionResult compare(const detail::Array& array, const Reference& expected, Wide limit, Scale scale) {
  const detail::Operand& a = operand_of(array);
  if (!shapes_fit(a, expected)) {
    return AssertionFailure() << "the shape is " << shape_text(a) << ", not " << expected.count() << 'x'
                              << expected.rows() << 'x' << expected.cols();
  }
  const Reference actual(a);
  const Wide unit = epsilon(a.type);
  int64_t wrong = 0, first = 0;
  for (int64_t n = 0; n < actual.size(); ++n) {
    const Wide got = actual[n], want = expected[n];
    if (got == rounded_to(a.type, want) || (std::isnan(got) && std::isnan(want))) continue;
    if (std::isfinite(got) && std::isfinite(want) && std::abs(got - want) <= limit * unit * scale(n)) continue;
    if (wrong++ == 0) first = n;
  }
  if (wrong == 0) return AssertionSuccess();
  AssertionResult result = at_position(AssertionFailure(), a, first / parts_of(a.type));
  result << actual[first] << " should be " << expected[first];
  if (limit > 0) {
    const Wide ratio = std::abs(actual[first] - expected[first]) / (unit * scale(first));
    result << ", an error ratio of " << static_cast<float>(ratio) << " against a limit of "
           << static_cast<float>(limit);
  }
  return result << "; wrong elements: " << wrong;
}

}  // namespace

AssertionResult equals(const detail::Array& actual, const Reference& expected) { return near(actual, expected, 0); }

AssertionResult near(const detail::Array& actual, const Reference& expected, double epsilons, double floor) {
  return compare(actual, expected, epsilons, [&](int64_t n) { return std::max<Wide>(std::abs(expected[n]), floor); });
}

AssertionResult matches(const detail::Array& actual, const Expected& expected) {
  const Wide limit = std::max(16.0, std::sqrt(static_cast<double>(expected.terms)));
  return compare(actual, expected.value, limit, [&](int64_t n) { return expected.magnitude[n]; });
}

AssertionResult same_bits(const detail::Array& a, const detail::Array& b) {
  const detail::Operand &x = operand_of(a), &y = operand_of(b);
  if (!std::ranges::equal(x.shape, y.shape) || x.element_size != y.element_size) {
    return AssertionFailure() << shape_text(x) << ' ' << name_of(x.type) << " against " << shape_text(y) << ' '
                              << name_of(y.type);
  }
  const auto left = bytes_of(x), right = bytes_of(y);
  const auto differs = std::ranges::mismatch(left, right).in1;
  if (differs == left.end()) return AssertionSuccess();
  return at_position(AssertionFailure(), x, (differs - left.begin()) / x.element_size) << "the bits differ";
}

AssertionResult mentions(std::string_view text, Words words) {
  for (const std::string_view word : words) {
    if (text.find(word) == text.npos) return AssertionFailure() << '"' << word << "\" is not in: " << text;
  }
  return AssertionSuccess() << text;
}

AssertionResult threw_otherwise(const char* message) {
  if (message == nullptr) return AssertionFailure() << "nothing was thrown";
  return AssertionFailure() << "another type of error was thrown: " << message;
}

}  // namespace gable::test
