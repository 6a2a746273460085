#pragma once

// When spans check their arguments, and what a failed check does.

#include <gable/error.hpp>
#include <gable/span/space.hpp>

#include <cstdint>
#include <cstdio>

namespace gable::detail::spans {

#ifdef GABLE_BOUNDS_CHECK
constexpr bool check_elements = true;
#else
constexpr bool check_elements = false;
#endif

/// Making a span is checked on the host, where it is rare next to using one.
constexpr bool check_ranges = check_elements || !GABLE_DEVICE_PASS;

/// Throws `Exception` on the host, and stops the kernel on a GPU.
/// `format` has one %lld for each number, and ends in a newline so that a GPU thread prints its line in one call.
template <class Exception, class... Numbers>
[[noreturn]] GABLE_HOST_DEVICE void refuse([[maybe_unused]] const char* format, [[maybe_unused]] Numbers... numbers) {
#if defined(__CUDA_ARCH__)
  printf(format, static_cast<long long>(numbers)...);
  __trap();
  __builtin_unreachable();
#elif GABLE_DEVICE_PASS
  __builtin_trap();
#else
  char message[256];
  message[std::snprintf(message, sizeof message, format, static_cast<long long>(numbers)...) - 1] = '\0';
  throw Exception(message);
#endif
}

GABLE_HOST_DEVICE constexpr bool index_within(std::int64_t index, std::int64_t size) {
  return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(size);
}

GABLE_HOST_DEVICE constexpr bool range_within(std::int64_t first, std::int64_t count, std::int64_t size) {
  return first >= 0 && count >= 0 && count <= size - first;
}

/// Whether 32 bits hold the sizes, the strides, the number of elements and the distance between any two elements.
GABLE_HOST_DEVICE constexpr bool fits_32_bits(std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                                              std::int64_t col_stride) {
  constexpr std::int64_t most = INT32_MAX;
  const auto fits = [](std::int64_t n) { return -most <= n && n <= most; };
  const auto reach = [](std::int64_t n, std::int64_t stride) { return (n - 1) * (stride < 0 ? -stride : stride); };
  if (rows < 0 || cols < 0 || !fits(rows) || !fits(cols) || !fits(row_stride) || !fits(col_stride)) return false;
  return rows * cols == 0 || (fits(rows * cols) && fits(reach(rows, row_stride) + reach(cols, col_stride)));
}

}  // namespace gable::detail::spans
