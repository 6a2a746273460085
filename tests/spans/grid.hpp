#pragma once

#include <gable/span.hpp>

#include <numeric>
#include <vector>

namespace gable::test {

using Ints = std::vector<int>;

/// 0, 1, 2, ...: each element is its own offset.
inline Ints offsets(int count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

template <class Span>
Ints listed(const Span& span) {
  return {span.begin(), span.end()};
}

}  // namespace gable::test
