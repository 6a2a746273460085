#include "support/complex.hpp"

namespace gable::test {
namespace {

Wide taxicab(WideComplex z) { return std::abs(z.real()) + std::abs(z.imag()); }

}  // namespace

Reference complex_transpose(const Reference& a) {
  return complex_reference(a.count(), a.cols() / 2, a.rows(),
                           [&](int64_t k, int64_t i, int64_t j) { return entry(a, k, j, i); });
}

Reference conjugate(Reference a) {
  for (int64_t e = 1; e < a.size(); e += 2) a[e] = -a[e];
  return a;
}

Reference embedded(const Reference& a) {
  return complex_reference(a.count(), 2 * a.rows(), a.cols() / 2, [&](int64_t k, int64_t i, int64_t j) {
    const WideComplex z = entry(a, k, i / 2, j);
    return i % 2 == 0 ? z : WideComplex(-z.imag(), z.real());
  });
}

Expected complex_product(WideComplex alpha, const Reference& a, const Reference& b, WideComplex beta,
                         const Reference& c) {
  Expected result = product(1, a, embedded(b));
  result.terms /= 2;
  for (int64_t e = 0; e < result.value.size(); e += 2) {
    const WideComplex old = beta == Wide{0} ? 0 : WideComplex(c[e], c[e + 1]);
    const WideComplex sum = alpha * WideComplex(result.value[e], result.value[e + 1]) + beta * old;
    const Wide terms = result.magnitude[e] + result.magnitude[e + 1];
    result.value[e] = sum.real();
    result.value[e + 1] = sum.imag();
    result.magnitude[e] = result.magnitude[e + 1] = taxicab(alpha) * terms + taxicab(beta) * taxicab(old);
  }
  return result;
}

}  // namespace gable::test
