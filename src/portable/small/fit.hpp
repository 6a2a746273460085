#pragma once

#include "portable/rank.hpp"
#include "portable/small/householder.hpp"

namespace gable::detail {

/// Least squares for a small item with no more columns than rows, by QR. The caller fills `qr` with A and, beside it,
/// the right-hand sides.
template <class T, int Slots, int Cols, int Sides, class Size, class Deal = WholeItem>
struct SmallFit {
  using Real = real_t<T>;

  SmallQr<T, Slots, Cols + Sides, Size, Deal> qr;
  T x[Cols][Sides];

  /// Gives whether the item passes the screen at `least`. If not, or if A is not finite, X has no meaning.
  GABLE_INLINED auto run(int sides, double least) {
    const int n = qr.size.cols;
    Real scales[Cols + Sides], squares[Cols];
    T probe[Cols];
    GABLE_UNROLL
    for (int j = 0; j < n + sides; ++j) scales[j] = qr.balance(j);
    qr.factor(sides);

    GABLE_UNROLL
    for (int k = n - 1; k >= 0; --k) {
      const auto r = [&](int j) { return Deal::of_row(qr.a[k / Deal::lanes][j], k); };
      T rest(Real(0));
      GABLE_UNROLL
      for (int c = 0; c < sides; ++c) x[k][c] = r(n + c);
      GABLE_UNROLL
      for (int j = k + 1; j < n; ++j) {
        const T element = -r(j);
        squares[j] = squares[j] + squared_magnitude(element);
        accumulate(rest, element, probe[j]);
        GABLE_UNROLL
        for (int c = 0; c < sides; ++c) accumulate(x[k][c], element, x[j][c]);
      }
      const Real pivot = real_part(r(k));
      squares[k] = pivot * pivot;
      // The probe's right-hand side is chosen as in `pushed_out`.
      probe[k] = (rest + T(with_sign_of(real_part(rest), Real(1)))) * quick_reciprocal(pivot);
      GABLE_UNROLL
      for (int c = 0; c < sides; ++c) x[k][c] = x[k][c] / pivot;
    }

    Real gain(0);
    GABLE_UNROLL
    for (int j = 0; j < n; ++j) {
      gain = gain + squares[j] * squared_magnitude(probe[j]);
      GABLE_UNROLL
      for (int c = 0; c < sides; ++c) x[j][c] = x[j][c] * (scales[j] * scale_for(scales[n + c]));
    }
    const auto clear = static_cast<lane_t<T>>(least);
    return gain * Real(clear * clear) < Real(1);
  }
};

}  // namespace gable::detail
