#pragma once

#include "portable/base.hpp"

// Random numbers as pure functions of a counter and a seed, so that any element can be computed anywhere.
namespace gable::detail::op {

struct RandomBits {
  uint32_t a, b, c, d;
};

struct Philox {
  static constexpr int rounds = 10;
  static constexpr uint32_t first_factor = 0xD2511F53, second_factor = 0xCD9E8D57;
  static constexpr uint32_t low_key_step = 0x9E3779B9, high_key_step = 0xBB67AE85;
};

/// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"), with the counter's upper half zero.
GABLE_PORTABLE RandomBits philox(int64_t counter, int64_t seed) {
  RandomBits x{static_cast<uint32_t>(counter), static_cast<uint32_t>(static_cast<uint64_t>(counter) >> 32), 0, 0};
  auto key_low = static_cast<uint32_t>(seed);
  auto key_high = static_cast<uint32_t>(static_cast<uint64_t>(seed) >> 32);
  for (int round = 0; round < Philox::rounds; ++round) {
    const uint64_t p = uint64_t{Philox::first_factor} * x.a;
    const uint64_t q = uint64_t{Philox::second_factor} * x.c;
    x = {static_cast<uint32_t>(q >> 32) ^ x.b ^ key_low, static_cast<uint32_t>(q),
         static_cast<uint32_t>(p >> 32) ^ x.d ^ key_high, static_cast<uint32_t>(p)};
    key_low += Philox::low_key_step;
    key_high += Philox::high_key_step;
  }
  return x;
}

/// The leading bits of two words as a number in [0, 1). Every step is exact.
template <class T>
GABLE_PORTABLE T fraction(uint32_t high, uint32_t low) {
  if constexpr (is_same<T, float>) {
    return static_cast<float>(static_cast<int32_t>(high >> 8)) * 0x1p-24f;
  } else {
    return static_cast<int32_t>(high >> 1) * 0x1p-31 + static_cast<int32_t>(low >> 10) * 0x1p-53;
  }
}

template <class T>
GABLE_PORTABLE T uniform(int64_t counter, int64_t seed) {
  const RandomBits x = philox(counter, seed);
  return fraction<T>(x.a, x.b);
}

/// What the Box-Muller transform starts from: a number in (0, 1] and an angle, the same to the bit everywhere.
template <class T>
struct Polar {
  T tail, angle;
};

template <class T>
GABLE_PORTABLE Polar<T> polar(RandomBits x) {
  const T angle = fraction<T>(x.c, x.d) * static_cast<T>(6.283185307179586);
  if constexpr (is_same<T, float>) {
    // The second word fills in small values, or the tails would end at 5.8 standard deviations.
    return {fraction<T>(x.a, 0) + (fraction<T>(x.b, 0) + 0x1p-24f) * 0x1p-24f, angle};
  } else {
    return {1 - fraction<T>(x.a, x.b), angle};
  }
}

template <class T>
GABLE_PORTABLE T normal(int64_t counter, int64_t seed) {
#ifndef GABLE_KERNEL_SOURCE
  namespace math = ::std;
#endif
  const Polar<T> p = polar<T>(philox(counter, seed));
  return math::sqrt(-2 * math::log(p.tail)) * math::cos(p.angle);
}

}  // namespace gable::detail::op
