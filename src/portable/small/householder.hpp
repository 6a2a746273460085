#pragma once

#include "portable/small/lane_math.hpp"

// Householder QR (Householder, 1958) of a small item. Its rows may be dealt round a few lanes: a `Deal` has their
// number in `lanes`, the `row_of` a slot in this lane, and the `sum`, `peak` and value `of_row` across them. `any`
// tells whether a condition holds in some lane of those that run in step.
namespace gable::detail {

/// H = I - tau v vᴴ, with v = (1, scale x₁, scale x₂, …), takes x to Hᴴ x = (beta, 0, 0, …), as in LAPACK.
template <class T>
struct Reflector {
  T tau, scale;
  real_t<T> beta;
};

/// `tail` is |x₁|² + |x₂|² + …, in an item or a column whose largest element is about 1.
template <class T>
GABLE_PORTABLE Reflector<T> reflector(T head, real_t<T> tail) {
  using Real = real_t<T>;
  const Real zero(0), stray = tail + imag_part(head) * imag_part(head);
  const Real squares = stray + real_part(head) * real_part(head);
  const auto trivial = (stray == zero) | (squares < Real(negligible_squares<lane_t<T>>));
  const Real beta = -with_sign_of(real_part(head), square_root(pick(trivial, Real(1), squares)));
  const T step = head - T(beta);
  T scale;
  if constexpr (is_same<T, Real>) {
    scale = Real(1) / step;
  } else {
    scale = conj(step) / squared_magnitude(step);
  }
  return {pick(trivial, T(zero), -step / beta), pick(trivial, T(zero), scale), pick(trivial, real_part(head), beta)};
}

/// The deal of a thread that holds a whole item.
struct WholeItem {
  static constexpr int lanes = 1;
  // clang-format off
  static GABLE_PORTABLE int row_of(int slot) { return slot; }
  template <class T> static GABLE_PORTABLE T sum(T x) { return x; }
  template <class T> static GABLE_PORTABLE T peak(T x) { return x; }
  template <class T> static GABLE_PORTABLE T of_row(T x, int /*row*/) { return x; }
  template <class Mask> static GABLE_PORTABLE bool any(Mask holds) { return any_lane(holds); }
  // clang-format on
};

/// An item in `a`, whose spare rows are zero. It ends as R, with the reflectors below the diagonal, or as Q.
template <class T, int Slots, int Cols, class Size, class Deal = WholeItem>
struct SmallQr {
  using Real = real_t<T>;

  T a[Slots][Cols];
  T tau[Cols];
  Size size;

  GABLE_INLINED int slots() const { return ceil_div(size.rows, Deal::lanes); }
  GABLE_INLINED int steps() const { return smaller<int>(size.rows, size.cols); }

  /// Scales column `j` by the power of two that it gives, so that no square leaves the range.
  GABLE_INLINED Real balance(int j) {
    Real peak(0);
    GABLE_UNROLL
    for (int s = 0; s < slots(); ++s) peak = greatest(peak, largest_part(a[s][j]));
    const Real scale = scale_for(Deal::peak(peak));
    GABLE_UNROLL
    for (int s = 0; s < slots(); ++s) a[s][j] = a[s][j] * scale;
    return scale;
  }

  /// Also multiplies the `beside` columns after the item's own by Qᴴ.
  GABLE_INLINED void factor(int beside = 0) {
    GABLE_UNROLL
    for (int k = 0; k < steps(); ++k) {
      const int holder = k / Deal::lanes;
      Real tail(0);
      GABLE_UNROLL
      for (int s = start(k); s < slots(); ++s) {
        if (s >= holder) tail = tail + (is_below(s, k) ? squared_magnitude(a[s][k]) : Real(0));
      }
      const Reflector<T> h = reflector(Deal::of_row(a[holder][k], k), Deal::sum(tail));
      tau[k] = h.tau;
      GABLE_UNROLL
      for (int s = start(k); s < slots(); ++s) {
        if (s >= holder) a[s][k] = is_below(s, k) ? a[s][k] * h.scale : Deal::row_of(s) == k ? T(h.beta) : a[s][k];
      }
      reflect(k, conj(h.tau), size.cols + beside);
    }
  }

  /// Overwrites the factors with the first `cols` columns of Q.
  GABLE_INLINED void form_q(int cols) {
    GABLE_UNROLL
    for (int done = 0; done < cols; ++done) {
      const int k = cols - 1 - done;
      const bool reflects = k < steps();
      if (reflects) reflect(k, tau[k], cols);
      GABLE_UNROLL
      for (int s = 0; s < slots(); ++s) {
        a[s][k] = reflects && s >= k / Deal::lanes ? unit(s, k) - tau[k] * vector(s, k) : unit(s, k);
      }
    }
  }

  /// Overwrites an item with no more columns than rows with the first `cols` columns of the Q whose R has no negative
  /// diagonal. That takes twice the arithmetic of `factor` and `form_q`, and far less code: each step finds its column
  /// in the first place, and the columns go round.
  GABLE_INLINED void orthonormalize(int cols) {
    const int n = size.cols;
    Real signs[Cols];
    const auto go_round = [&](bool forwards) {
      rotate(tau, n, forwards);
      rotate(signs, n, forwards);
      GABLE_UNROLL
      for (int s = 0; s < slots(); ++s) rotate(a[s], n, forwards);
    };
    const auto reflect_later = [&](int k, T factor, int end) {
      GABLE_UNROLL
      for (int j = 1; j < end; ++j) {
        T dot(Real(0));
        GABLE_UNROLL
        for (int s = 0; s < slots(); ++s) accumulate(dot, conj(a[s][0]), a[s][j]);
        dot = Deal::sum(dot) * pick(j < n - k || j >= n, -factor, T(Real(0)));
        GABLE_UNROLL
        for (int s = 0; s < slots(); ++s) accumulate(a[s][j], a[s][0], dot);
      }
    };

    GABLE_KEEP_LOOP
    for (int k = 0; k < n; ++k) {
      T head(Real(0));
      Real tail(0);
      GABLE_UNROLL
      for (int s = 0; s < slots(); ++s) {
        head = pick(Deal::row_of(s) == k, a[s][0], head);
        tail = tail + pick(Deal::row_of(s) > k, squared_magnitude(a[s][0]), Real(0));
      }
      const Reflector<T> h = reflector(Deal::of_row(head, k), Deal::sum(tail));
      tau[0] = h.tau;
      signs[0] = with_sign_of(h.beta, Real(1));
      GABLE_UNROLL
      for (int s = 0; s < slots(); ++s) a[s][0] = pick(Deal::row_of(s) > k, a[s][0] * h.scale, unit(s, k));
      reflect_later(k, conj(h.tau), n);
      go_round(true);
    }
    GABLE_UNROLL
    for (int j = n; j < cols; ++j) {
      GABLE_UNROLL
      for (int s = 0; s < slots(); ++s) a[s][j] = unit(s, j);
    }
    GABLE_KEEP_LOOP
    for (int k = n - 1; k >= 0; --k) {
      go_round(false);
      reflect_later(k, tau[0], cols);
      GABLE_UNROLL
      for (int s = 0; s < slots(); ++s) a[s][0] = (unit(s, k) - tau[0] * a[s][0]) * signs[0];
    }
  }

 private:
  /// Moves the first of `n` values to the end, or the last to the front.
  template <class Value>
  static GABLE_INLINED void rotate(Value (&x)[Cols], int n, bool forwards) {
    const Value moved = x[forwards ? 0 : n - 1];
    GABLE_UNROLL
    for (int j = 1; j < n; ++j) x[forwards ? j - 1 : n - j] = x[forwards ? j : n - j - 1];
    x[forwards ? n - 1 : 0] = moved;
  }

  static GABLE_INLINED T unit(int s, int k) { return T(Real(Deal::row_of(s) == k ? 1 : 0)); }
  /// Of a loop over the slots from row `k` on. NVRTC does not always unroll one that starts at a quotient.
  static GABLE_INLINED int start(int k) { return Deal::lanes == 1 ? k : 0; }
  static GABLE_INLINED bool is_below(int s, int k) { return s > k / Deal::lanes || Deal::row_of(s) > k; }
  GABLE_INLINED T vector(int s, int k) const { return is_below(s, k) ? a[s][k] : unit(s, k); }

  /// Applies I - factor v vᴴ, with the v of column `k`, to the later columns before `end`.
  GABLE_INLINED void reflect(int k, T factor, int end) {
    const int holder = k / Deal::lanes;
    GABLE_UNROLL
    for (int j = k + 1; j < end; ++j) {
      T dot = conj(vector(holder, k)) * a[holder][j];
      GABLE_UNROLL
      for (int s = start(k); s < slots(); ++s) {
        if (s > holder) accumulate(dot, conj(a[s][k]), a[s][j]);
      }
      dot = -factor * Deal::sum(dot);
      GABLE_UNROLL
      for (int s = start(k); s < slots(); ++s) {
        if (s >= holder) accumulate(a[s][j], vector(s, k), dot);
      }
    }
  }
};

}  // namespace gable::detail
