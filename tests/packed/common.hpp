#pragma once

#include <gable/gable.hpp>

#include "support/support.hpp"

namespace gable::test {

/// The lower triangle of `a`, row by row.
inline Reference packed_rows(const Reference& a) {
  Reference elements(a.rows() * (a.rows() + 1) / 2);
  for (int64_t i = 0, at = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j <= i; ++j) elements[at++] = a(i, j);
  }
  return elements;
}

enum class Form : std::uint8_t { symmetric, lower, unit_lower };

/// A packed matrix of random numbers in poisoned storage.
template <class T>
struct SamplePacked {
  explicit SamplePacked(int64_t n, Arrangement how = {}) : n(n), elements(n * (n + 1) / 2, how) {}
  explicit SamplePacked(const Reference& a, Arrangement how = {}) : n(a.rows()), elements(packed_rows(a), how) {}

  SymmetricPackedView<T> symmetric() const { return SymmetricPackedView<T>::wrap(elements); }
  TriangularPackedView<T> lower() const { return TriangularPackedView<T>::wrap(elements); }

  /// The whole matrix as it was at first.
  Reference dense(Form form) const {
    Reference a(n, n);
    for (int64_t i = 0, at = 0; i < n; ++i) {
      for (int64_t j = 0; j <= i; ++j) {
        a(i, j) = elements.initial()[at++];
        if (form == Form::symmetric) a(j, i) = a(i, j);
      }
      if (form == Form::unit_lower) a(i, i) = 1;
    }
    return a;
  }

  int64_t n;
  SampleVector<T> elements;
};

/// Whether the packed elements are the lower triangle of a product.
inline testing::AssertionResult matches_packed(const detail::Array& elements, const Expected& dense) {
  return matches(elements, {packed_rows(dense.value), packed_rows(dense.magnitude), dense.terms});
}

/// A lower triangle whose inverse is small, with its own diagonal or with ones there.
template <class T>
Reference well_conditioned(int64_t n) {
  Reference a = random_reference(detail::dtype_of<T>, 1, n, n, {.low = -2.0 / n, .high = 2.0 / n});
  for (int64_t i = 0; i < n; ++i) a(i, i) = (i % 2 == 0 ? 1 : -1) * (1 + i % 5 * 0.25);
  return a;
}

using RealTypes = testing::Types<float, double>;

}  // namespace gable::test
