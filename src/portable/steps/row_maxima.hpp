#pragma once

#include "portable/steps/blocks.hpp"

// The steps that find the largest magnitude in each row of a matrix.
namespace gable::detail::steps {

constexpr const char* maxima_kernels = "steps/row_maxima.cu";

/// Magnitudes that turns raise at the same time. Doubles that are not negative have the order of their bits.
struct Maxima {
  double* values;

  GABLE_PORTABLE void raise(int64_t i, complex128 element) const {
    const double size = element.im == 0 ? magnitude(element.re) : magnitude(element);
    unsigned long long bits = 0;
    memcpy(&bits, &size, sizeof bits);
    auto* const largest = reinterpret_cast<unsigned long long*>(values + i);
#ifdef GABLE_KERNEL_SOURCE
    if (bits > *largest) atomicMax(largest, bits);
#else
    unsigned long long seen = __atomic_load_n(largest, __ATOMIC_RELAXED);
    while (bits > seen &&
           !__atomic_compare_exchange_n(largest, &seen, bits, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
};

struct SparseRowMaxima {
  static constexpr const char *name = "sparse_row_maxima", *file = maxima_kernels;
  Maxima maxima;
  Values values;
  GABLE_PORTABLE void operator()(int64_t row, int64_t k) const { maxima.raise(row, values[k]); }
};

/// Each row takes `ceil_div(order, stretch)` turns.
struct SquareRowMaxima {
  static constexpr const char *name = "square_row_maxima", *file = maxima_kernels;
  static constexpr int stretch = 256;
  Maxima maxima;
  Square a;
  int64_t order;
  GABLE_PORTABLE void operator()(int64_t turn) const {
    const int64_t row = turn % order, first = turn / order * stretch;
    for (int64_t col = first; col < smaller(first + stretch, order); ++col) maxima.raise(row, a(row, col));
  }
};

}  // namespace gable::detail::steps
