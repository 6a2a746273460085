#pragma once

#include <cstddef>
#include <cstdint>

namespace gable::bench {

/// CUB's radix sort of one line, or its segmented sort of several, between `offsets`. With no `work`, it only gives the
/// bytes that this needs.
std::size_t cub_sort(const float* from, float* to, int count, int lines, const int* offsets, void* work,
                     std::size_t bytes);

}  // namespace gable::bench
