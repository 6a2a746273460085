#pragma once

#include "gpu/kernels/blas/arguments.hpp"

namespace gable::detail::gpu::blas {

/// sum += a b, in nothing but fused operations.
template <class Number>
__device__ inline void add_term(Number& sum, Number a, Number b) {
  if constexpr (is_complex_number<Number>) {
    sum.re = fma(-a.im, b.im, fma(a.re, b.re, sum.re));
    sum.im = fma(a.im, b.re, fma(a.re, b.im, sum.im));
  } else {
    sum = fma(a, b, sum);
  }
}

/// A Result's factors in the kernel's type.
struct Factors {
  __device__ explicit Factors(const Result& result)
      : alpha(result.alpha.as<T>()),
        beta(result.beta.as<T>()),
        reads(!result.beta.is(0)),
        scales(!result.alpha.is(1)) {}

  /// An element's new value. `old` counts only if `reads`.
  __device__ T combine(T sum, T old, bool real) const {
    if (!is_complex_number<T> || scales) sum = alpha * sum;  // a complex 1 would turn an infinity into NaN
    if (reads) add_term(sum, beta, real ? T(real_part(old)) : old);
    return real ? T(real_part(sum)) : sum;
  }

  T alpha, beta;
  bool reads, scales;
};

__device__ inline void write_element(const Result& result, int64_t i, int64_t j, T sum) {
  const Factors factors(result);
  T* element = result.c.at<T>(0, i, j);
  *element = factors.combine(sum, factors.reads ? *element : T(0), result.hermitian && i == j);
}

}  // namespace gable::detail::gpu::blas
