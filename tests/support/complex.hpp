#pragma once

#include <complex>

#include "support/reference.hpp"

// Complex matrices as References, in which each number takes two columns.
namespace gable::test {

using WideComplex = std::complex<Wide>;

inline WideComplex entry(const Reference& a, int64_t k, int64_t i, int64_t j) {
  return {a(k, i, 2 * j), a(k, i, 2 * j + 1)};
}

/// The matrices whose entries are `value(k, i, j)`.
template <class Value>
Reference complex_reference(int64_t count, int64_t rows, int64_t cols, const Value& value) {
  Reference a(count, rows, 2 * cols);
  for (int64_t e = 0; e < a.size() / 2; ++e) {
    const WideComplex z = value(e / cols / rows, e / cols % rows, e % cols);
    a[2 * e] = z.real();
    a[2 * e + 1] = z.imag();
  }
  return a;
}

Reference complex_transpose(const Reference& a);
Reference conjugate(Reference a);
inline Reference adjoint(const Reference& a) { return conjugate(complex_transpose(a)); }

/// Real matrices of twice the size that multiply as the complex ones do, and whose transposes are the adjoints.
Reference embedded(const Reference& a);

/// As `product`. As in netlib's testers, the magnitude of a number is |re| + |im|.
Expected complex_product(WideComplex alpha, const Reference& a, const Reference& b, WideComplex beta = 0,
                         const Reference& c = {});

}  // namespace gable::test
