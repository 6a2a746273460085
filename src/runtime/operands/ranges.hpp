#pragma once

#include <gable/detail/operand.hpp>

#include <algorithm>

namespace gable::detail {

/// A range of indices along `axis`, which the caller knows to be inside `a`.
inline Operand range_of(Operand a, Axis axis, std::int64_t first, std::int64_t count) {
  a.data = static_cast<std::byte*>(a.data) + first * a.strides[axis] * std::int64_t{a.element_size};
  a.shape[axis] = count;
  return a;
}

/// Calls `work(first, count)` for consecutive ranges of at most `longest` that cover [0, size).
template <class Work>
void for_each_range(std::int64_t size, std::int64_t longest, const Work& work) {
  for (std::int64_t first = 0; first < size;) {
    const std::int64_t count = std::min(longest, size - first);
    work(first, count);
    first += count;
  }
}

}  // namespace gable::detail
