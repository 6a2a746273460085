#pragma once

#include "portable/small/householder.hpp"

// Jacobi's method for the eigenpairs of a small item (Rutishauser, 1966), and its one-sided form for the SVD (Hestenes,
// 1958). An item is first scaled by a power of two. One that is not finite takes no sweep, and has NaN for its values.
namespace gable::detail {

/// Far more than any item needs.
constexpr int most_sweeps = 40;

/// The rotation of two columns that makes the Hermitian matrix ((p, g), (ḡ, q)) diagonal.
template <class T>
struct Rotation {
  using Real = real_t<T>;

  /// It is the identity unless it is `wanted`.
  template <class Mask>
  GABLE_INLINED Rotation(Real p, Real q, T g, Mask wanted) {
    const Real half_gap = (q - p) * Real(0.5), squares = squared_magnitude(g);
    const Real radius = quick_root(half_gap * half_gap + (squares + Real(negligible_squares<lane_t<T>>)));
    const Real ratio = pick(wanted, quick_reciprocal(half_gap + with_sign_of(half_gap, radius)), Real(0));
    shift = squares * ratio;
    squared_tangent = shift * ratio;
    cosine = quick_inverse_root(Real(1) + squared_tangent);
    sine = g * (ratio * cosine);
  }

  template <bool Exchanges>
  GABLE_INLINED void turn(T& x, T& y) const {
    const T first = x * cosine - conj(sine) * y, second = y * cosine + sine * x;
    x = Exchanges ? second : first;
    y = Exchanges ? first : second;
  }
  template <bool Exchanges>
  GABLE_INLINED void turn_diagonal(Real& p, Real& q) const {
    const Real first = p - shift, second = q + shift;
    p = Exchanges ? second : first;
    q = Exchanges ? first : second;
  }

  T sine;
  Real cosine, squared_tangent, shift;
};

/// Calls `visit(p, q)`, with p < q, until each column has met each other one. With `Size::neighbours_only`, the visit
/// must exchange the two, as in odd-even transposition sort: that loop has a short body, which compiles quickly.
template <class Size, class Visit>
GABLE_INLINED void sweep_pairs(const Size& size, const Visit& visit) {
  const int n = size.cols;
  if constexpr (Size::neighbours_only) {
    GABLE_KEEP_LOOP
    for (int round = 0; round < n; round += 2) {
      GABLE_UNROLL
      for (int i = 0; i < n - 1; ++i) {
        const int p = i < n / 2 ? 2 * i : 2 * (i - n / 2) + 1;
        visit(p, p + 1);
      }
    }
  } else {
    GABLE_UNROLL
    for (int p = 0; p < n; ++p) {
      GABLE_UNROLL
      for (int q = p + 1; q < n; ++q) visit(p, q);
    }
  }
}

template <class Mask, class T>
GABLE_INLINED void exchange_if(Mask wanted, T& x, T& y) {
  const T first = pick(wanted, y, x);
  y = pick(wanted, x, y);
  x = first;
}

template <class Deal = WholeItem, class T, int Slots, int Most>
GABLE_INLINED void set_identity(T (&v)[Slots][Most], int n) {
  GABLE_UNROLL
  for (int s = 0; s < ceil_div(n, Deal::lanes); ++s) {
    GABLE_UNROLL
    for (int j = 0; j < n; ++j) v[s][j] = T(real_t<T>(Deal::row_of(s) == j ? 1 : 0));
  }
}

/// What Jacobi's method made of an item, as a number in each lane: 0, or 1 if it did not converge, or 2 if the item is
/// not finite. These are the values of `Verdict`.
template <class Real, class Mask>
GABLE_INLINED Real jacobi_status(Real squares, Mask unsettled) {
  return pick(nan_unless_finite(squares) == Real(0), pick(unsettled, Real(1), Real(0)), Real(2));
}

template <class T, int Most, class Size>
struct SmallEigh {
  using Real = real_t<T>;

  T a[Most][Most];  ///< the caller fills its lower triangle
  T vectors[Most][Most];
  Real values[Most];
  Size size;

  /// Gives the status.
  GABLE_INLINED Real run(bool with_vectors) {
    const int n = size.cols;
    Real peak(0), squares(0);
    GABLE_UNROLL
    for (int i = 0; i < n; ++i) {
      peak = greatest(peak, absolute(real_part(a[i][i])));
      GABLE_UNROLL
      for (int j = 0; j < i; ++j) peak = greatest(peak, largest_part(a[i][j]));
    }
    const Real scale = scale_for(peak);
    GABLE_UNROLL
    for (int i = 0; i < n; ++i) {
      values[i] = real_part(a[i][i]) * scale;
      squares = squares + values[i] * values[i];
      GABLE_UNROLL
      for (int j = 0; j < i; ++j) a[i][j] = a[i][j] * scale;
    }
    if (with_vectors) set_identity(vectors, n);

    constexpr lane_t<T> epsilon = epsilon_of<lane_t<T>>;
    Real rest = off_diagonal();
    squares = squares + rest;
    const Real enough = squares * Real(epsilon * epsilon / 8);
    GABLE_KEEP_LOOP
    for (int sweep = 0; sweep < most_sweeps && any_lane(enough < rest); ++sweep) {
      const auto unsettled = enough < rest;
      sweep_pairs(size, [&](int p, int q) { rotate(p, q, unsettled, with_vectors); });
      rest = pick(unsettled, off_diagonal(), rest);
    }

    sweep_pairs(size, [&](int p, int q) {
      const auto descends = values[q] < values[p];
      exchange_if(descends, values[p], values[q]);
      GABLE_UNROLL
      for (int i = 0; i < (with_vectors ? n : 0); ++i) exchange_if(descends, vectors[i][p], vectors[i][q]);
    });
    const Real unscale = scale_for(scale) + nan_unless_finite(squares);
    GABLE_UNROLL
    for (int i = 0; i < n; ++i) values[i] = values[i] * unscale;
    return jacobi_status(squares, enough < rest);
  }

 private:
  GABLE_INLINED Real off_diagonal() const {
    Real sum(0);
    GABLE_UNROLL
    for (int i = 1; i < size.cols; ++i) {
      GABLE_UNROLL
      for (int j = 0; j < i; ++j) sum = sum + squared_magnitude(a[i][j]);
    }
    return sum;
  }

  GABLE_INLINED T element(int i, int j) const { return i > j ? a[i][j] : conj(a[j][i]); }
  GABLE_INLINED void set_element(int i, int j, T x) { a[larger(i, j)][smaller(i, j)] = i > j ? x : conj(x); }

  template <class Mask>
  GABLE_INLINED void rotate(int p, int q, Mask wanted, bool with_vectors) {
    constexpr bool exchanges = Size::neighbours_only;
    const Rotation<T> rotation(values[p], values[q], element(p, q), wanted);
    rotation.template turn_diagonal<exchanges>(values[p], values[q]);
    a[q][p] = T(Real(0));
    GABLE_UNROLL
    for (int i = 0; i < size.cols; ++i) {
      if (with_vectors) rotation.template turn<exchanges>(vectors[i][p], vectors[i][q]);
      if (i == p || i == q) continue;
      T x = element(i, p), y = element(i, q);
      rotation.template turn<exchanges>(x, y);
      set_element(i, p, x);
      set_element(i, q, y);
    }
  }
};

/// For an item with no more columns than rows. The columns of A V are made orthogonal, and U is the Q of their QR,
/// which is orthonormal at any rank. The rows of A and of V are dealt as in householder.hpp.
template <class T, int Slots, int LeftCols, int Cols, class Size, class Deal = WholeItem>
struct SmallSvd {
  using Real = real_t<T>;

  SmallQr<T, Slots, LeftCols, Size, Deal> left;  ///< the caller fills its `a` and `size`, and finds U there
  T right[ceil_div(Cols, Deal::lanes)][Cols];
  Real values[Cols];

  /// Finds `left_cols` columns of U, and with them V. Gives the status.
  GABLE_INLINED Real run(int left_cols) {
    const int m = left.size.rows, n = left.size.cols;
    const bool with_vectors = left_cols > 0;
    Real peak(0);
    for_each_element([&](T x) { peak = greatest(peak, largest_part(x)); });
    peak = Deal::peak(peak);
    // A rotation squares the squares of the columns, so that those of small ones need room below.
    const Real scale = scale_for(peak), raise = scale_for(greatest(peak * scale, Real(0x1p-60))) * Real(0x1p20);
    for_each_element([&](T& x) { x = x * scale * raise; });
    if (with_vectors) set_identity<Deal>(right, n);

    constexpr lane_t<T> squared_epsilon = epsilon_of<lane_t<T>> * epsilon_of<lane_t<T>>;
    const Real squares = measure_columns();
    const Real noise = squares * Real(squared_epsilon / 4);
    auto unsettled = Real(0) < noise;
    GABLE_KEEP_LOOP
    for (int sweep = 0; sweep < most_sweeps && Deal::any(unsettled); ++sweep) {
      Real cosines(0), tangents(0);  // the largest squares
      sweep_pairs(left.size, [&](int p, int q) {
        T dot(Real(0));
        GABLE_UNROLL
        for (int i = 0; i < left.slots(); ++i) accumulate(dot, conj(left.a[i][p]), left.a[i][q]);
        dot = Deal::sum(dot);
        const Real lengths = (absolute(values[p]) + noise) * (absolute(values[q]) + noise);
        const Rotation<T> rotation(values[p], values[q], dot, unsettled);
        cosines = greatest(cosines, squared_magnitude(dot) * quick_reciprocal(lengths));
        tangents = greatest(tangents, rotation.squared_tangent);
        rotate(rotation, p, q, with_vectors);
      });
      measure_columns();
      // What a sweep leaves between two columns is what later rotations brought there from other pairs.
      unsettled =
          unsettled & (Real(squared_epsilon * static_cast<lane_t<T>>(2 * m)) < cosines * greatest(cosines, tangents));
    }

    sweep_pairs(left.size, [&](int p, int q) {
      const auto ascends = values[p] < values[q];
      exchange_if(ascends, values[p], values[q]);
      GABLE_UNROLL
      for (int i = 0; i < (with_vectors ? left.slots() : 0); ++i) {
        exchange_if(ascends, left.a[i][p], left.a[i][q]);
        if (i < right_slots()) exchange_if(ascends, right[i][p], right[i][q]);
      }
    });
    const Real unscale = scale_for(scale) + nan_unless_finite(squares);
    GABLE_UNROLL
    for (int j = 0; j < n; ++j) values[j] = square_root(values[j]) * scale_for(raise) * unscale;
    if (with_vectors) form_left(left_cols);
    return jacobi_status(squares, unsettled);
  }

 private:
  GABLE_INLINED int right_slots() const { return ceil_div(left.size.cols, Deal::lanes); }

  template <class Visit>
  GABLE_INLINED void for_each_element(const Visit& visit) {
    GABLE_UNROLL
    for (int i = 0; i < left.slots(); ++i) {
      GABLE_UNROLL
      for (int j = 0; j < left.size.cols; ++j) visit(left.a[i][j]);
    }
  }

  /// Puts the squared length of each column in `values`, and gives their sum.
  GABLE_INLINED Real measure_columns() {
    Real sum(0);
    GABLE_UNROLL
    for (int j = 0; j < left.size.cols; ++j) {
      values[j] = Real(0);
      GABLE_UNROLL
      for (int i = 0; i < left.slots(); ++i) values[j] = values[j] + squared_magnitude(left.a[i][j]);
      values[j] = Deal::sum(values[j]);
      sum = sum + values[j];
    }
    return sum;
  }

  GABLE_INLINED void rotate(const Rotation<T>& rotation, int p, int q, bool with_vectors) {
    constexpr bool exchanges = Size::neighbours_only;
    rotation.template turn_diagonal<exchanges>(values[p], values[q]);
    GABLE_UNROLL
    for (int i = 0; i < left.slots(); ++i) {
      rotation.template turn<exchanges>(left.a[i][p], left.a[i][q]);
      if (with_vectors && i < right_slots()) rotation.template turn<exchanges>(right[i][p], right[i][q]);
    }
  }

  /// V takes the signs of R's diagonal.
  GABLE_INLINED void form_left(int cols) {
    // The unrolled sums over many lanes are a little faster, but any more of them would take seconds to compile.
    constexpr int most_unrolled_bytes = 600;
    if constexpr (Deal::lanes >= 8 && Cols * LeftCols * sizeof(T) > most_unrolled_bytes)
      return left.orthonormalize(cols);
    left.factor();
    GABLE_UNROLL
    for (int j = 0; j < left.size.cols; ++j) {
      const Real sign = with_sign_of(Deal::of_row(real_part(left.a[j / Deal::lanes][j]), j), Real(1));
      GABLE_UNROLL
      for (int i = 0; i < right_slots(); ++i) right[i][j] = right[i][j] * sign;
    }
    left.form_q(cols);
  }
};

}  // namespace gable::detail
