#pragma once

#include "portable/steps/lists.hpp"

namespace gable::detail::steps {

/// The product of an item's pivots, with the sign of its permutation, which this sorts. Powers of two are counted
/// apart, so that only a determinant which is itself out of range overflows or underflows.
struct Determinants {
  static constexpr const char *name = "determinants", *file = "steps/determinants.cu";
  Values factors, products;
  int32_t* permutations;
  int64_t n;

  GABLE_PORTABLE void operator()(int64_t item) const {
    constexpr double step = 0x1p400;
    int32_t* const order = permutations + item * n;
    complex128 product = 1.0;
    int64_t steps = 0;
    const auto near_one = [&](complex128 z) {
      for (; taxicab(z) > step && taxicab(z) <= Rescaling<double>::most; ++steps) z *= 1 / step;
      for (; taxicab(z) < 1 / step && taxicab(z) > 0; --steps) z *= step;
      return z;
    };
    for (int64_t i = 0; i < n; ++i) {
      const complex128 pivot = near_one(factors[(item * n + i) * n + i]);
      product = near_one(factors.parts == 1 ? complex128(product.re * pivot.re) : product * pivot);
      for (int32_t there = order[i]; there != i; product = -product) {
        const int32_t next = order[there];
        order[there] = there;
        there = next;
      }
    }
    for (; steps > 0; --steps) product *= step;
    for (; steps < 0; ++steps) product *= 1 / step;
    products.set(item, product + complex128(0.0));
  }
};

}  // namespace gable::detail::steps
