#pragma once

#include "portable/base.hpp"

namespace gable::detail::gpu {

/// Division by a number that the host knows, as a multiplication (Granlund and Montgomery, 1994).
struct FastDivisor {
  int64_t value;
  uint64_t multiplier;  ///< for dividends of 32 bits or, if it was made `wide`, of 64
  int64_t shift;
};

#ifdef GABLE_KERNEL_SOURCE
/// For an `n` that is not negative.
template <class Index>
__device__ inline Index quotient(Index n, const FastDivisor& d) {
  if constexpr (sizeof(Index) == 4) {
    return (__umulhi(n, static_cast<uint32_t>(d.multiplier)) + n) >> static_cast<int>(d.shift);
  } else {
    return (__umul64hi(n, d.multiplier) + n) >> static_cast<int>(d.shift);
  }
}
#else
inline FastDivisor fast_divisor(int64_t value, bool wide) {
  const int shift = value == 1 ? 0 : 64 - __builtin_clzl(value - 1);
  const uint64_t excess = (uint64_t{1} << shift) - value;
  __extension__ using Product = unsigned __int128;
  const auto multiplier = wide ? static_cast<uint64_t>((Product{excess} << 64) / value) : (excess << 32) / value;
  return {value, multiplier + 1, shift};
}
#endif

}  // namespace gable::detail::gpu
