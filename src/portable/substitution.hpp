#pragma once

#include "portable/numbers.hpp"

namespace gable::detail {

/// How a solve uses one triangle of its matrix: not at all, with ones for the diagonal, or with the stored diagonal.
enum class Sweep : int { none, unit, stored };

/// Whether `pivot` is a finite number, not 0, that is subnormal or whose reciprocal may be. Multiplying by that
/// reciprocal is then no substitute for dividing.
template <class T>
GABLE_PORTABLE bool is_extreme(T pivot) {
  using Real = real_t<T>;
  constexpr Real least = is_same<Real, float> ? 0x1p-125 : 0x1p-1021;
  const Real size = larger(taxicab(real_part(pivot)), taxicab(imag_part(pivot)));
  return (size > 0 && size < least) || (size > 1 / least && size <= Rescaling<Real>::most);
}

/// Divides by two multiplications. The first is by a power of two, so that the reciprocal can be one that is in range.
template <class T>
class Divisor {
 public:
  Divisor() = default;
  GABLE_PORTABLE explicit Divisor(T pivot)
      : shift_(!is_extreme(pivot)   ? 1.0F
               : taxicab(pivot) < 1 ? 0x1p60F
                                    : 0x1p-8F),
        reciprocal_(T(1) / (pivot * shift_)) {}

  GABLE_PORTABLE T into(T x) const { return x * shift_ * reciprocal_; }

 private:
  real_t<T> shift_;
  T reciprocal_;
};

}  // namespace gable::detail
