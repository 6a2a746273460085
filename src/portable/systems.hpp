#pragma once

#include "portable/numbers.hpp"

// What the back ends share of `solve` and `inverse`. Each item's columns are scaled by powers of two, which changes no
// digit, unless it is the rows that differ in size. Then its rows are, until the magnitudes in each add up to between 1
// and 2. It is factored by LU, and a cheap screen passes it unless its inverse or its factors look large. Only the
// others get a closer look.
namespace gable::detail {

/// An item's status. Users never see `doubtful`, which is what the screen gives an item that it does not pass.
enum class Verdict : int32_t { solved, singular, not_finite, unstable, doubtful };

/// The largest order that is factored in registers.
constexpr int largest_small_order = 32;

template <class Real>
constexpr Real epsilon_of = is_same<Real, float> ? 0x1p-23 : 0x1p-52;
/// A row whose magnitudes add up to less may have lost digits to underflow.
template <class Real>
constexpr Real faintest_row = is_same<Real, float> ? 0x1p-100 : 0x1p-960;
/// The largest element of U that the screen passes.
constexpr int most_growth = 4;
/// Rounding leaves a singular item with a smallest singular value of about ε / 5. The screen's estimates of the
/// inverse's norm must stay below 1 / ε by these factors, which allow for their being too low.
constexpr int greedy_margin = 16, random_margin = 8;

/// The biased exponent of `size`, kept to where its power of two and the reciprocal of that are normal.
template <class Real>
GABLE_PORTABLE int exponent_of(Real size) {
  if constexpr (is_same<Real, float>) {
    uint32_t bits = 0;
    memcpy(&bits, &size, sizeof size);
    return smaller(larger(static_cast<int>(bits >> 23 & 0xff), 1), 253);
  } else {
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof size);
    return smaller(larger(static_cast<int>(bits >> 52 & 0x7ff), 1), 2045);
  }
}

/// The power of two that brings `size` to between 1 and 2, as far as a normal number can.
template <class Real>
GABLE_PORTABLE Real scale_for(Real size) {
  if constexpr (is_same<Real, float>) {
    const uint32_t bits = static_cast<uint32_t>(254 - exponent_of(size)) << 23;
    memcpy(&size, &bits, sizeof size);
  } else {
    const uint64_t bits = static_cast<uint64_t>(2046 - exponent_of(size)) << 52;
    memcpy(&size, &bits, sizeof size);
  }
  return size;
}

/// Whether to scale the columns. `excess` is the sum of the exponents of the columns' largest elements, less that for
/// the rows. Both sums bound the determinant, and the side whose units differ gives the tighter bound.
GABLE_PORTABLE bool scales_columns(int64_t excess, int64_t n) { return excess <= n; }

/// The ratio of row scales above which they count as very different.
constexpr int lopsided = 256;
GABLE_PORTABLE int64_t lopsided_inverse(int64_t n) { return 64 * n; }

/// Where the rows needed very different scales, those may be wrong for the choice of pivots. That would show as a large
/// inverse, so this gives the largest estimate of its norm that passes: `limit`, or less for such an item.
template <class Real>
GABLE_PORTABLE Real largest_inverse(Real limit, Real least_row_scale, Real most_row_scale, int64_t n) {
  return most_row_scale / lopsided > least_row_scale ? smaller(limit, static_cast<Real>(lopsided_inverse(n))) : limit;
}

/// The scale of a large item's row. It is 0 for a faint row, so that the item is tried again with other scales.
GABLE_PORTABLE double row_scale_for(double sum) { return sum < faintest_row<double> ? 0 : scale_for(sum); }

/// `sum`, moved away from 0 by `step`. A right-hand side that is chosen like this during a substitution makes the
/// solution nearly as large as it can be, as in LINPACK's estimate (Cline, Moler, Stewart and Wilkinson, 1979).
template <class T>
GABLE_PORTABLE T pushed_out(T sum, real_t<T> step) {
  return sum + T(op::math::copysign(step, real_part(sum)));
}

/// The factors' product F is A only to within rounding, which can exceed ε ‖A‖ and so hide that A is singular. But then
/// A nearly annihilates the v that F shrinks most, so that the drift ‖v - F⁻¹ A v‖ is as large as ‖v‖. This is the most
/// that passes; with more, a solution would have no correct digit.
constexpr double most_drift = 0.5;

/// To add terms with no rounding to speak of, each is split at this many times a bound on their magnitudes' sum. Their
/// high parts then add up exactly (Rump, Ogita and Oishi, Accurate floating-point summation, 2008).
constexpr double splitting_factor = 0x1p20;

/// At least five probes, and as many more as make a row of the right-hand sides a whole number of wide loads.
GABLE_PORTABLE int64_t width_with_probes(int64_t cols) { return round_up(cols + 5, 8); }

/// A batch of matrices, with strides in elements.
struct StridedItems {
  void* data;
  int64_t item, row, col;

  template <class T>
  GABLE_PORTABLE T& at(int64_t k, int64_t i, int64_t j) const {
    return static_cast<T*>(data)[k * item + i * row + j * col];
  }
};

/// A X = B for each item. Nothing is conjugated, and X lies apart from the others.
struct Systems {
  StridedItems a, b, x;  ///< a B with no data is the identity
  int64_t count, n, cols;
  Verdict* status;
  int32_t* alarm;  ///< unless it is null, set to 1 when a status is not `solved`

  GABLE_PORTABLE void report(int64_t item, Verdict verdict) const {
    status[item] = verdict;
    if (verdict != Verdict::solved && alarm != nullptr) *alarm = 1;
  }

  // Above `largest_small_order`, the screen solves for some columns of random numbers beside B, the probes.
  GABLE_PORTABLE int64_t first_probe() const { return b.data == nullptr ? 0 : cols; }
  /// An element of the probes, which are uniform with a variance of 1, and the same for every item.
  GABLE_PORTABLE float probe(int64_t i, int64_t j) const {
    auto bits = static_cast<uint32_t>(i * 16 + j - cols + 1) * 0x9e3779b9U;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return static_cast<float>(static_cast<int32_t>(bits)) * 0x1.bb67aep-31F;
  }

  /// What the screen needs of some of an item's rows.
  struct Summary {
    double weight = 0, peak = 0, least_scale = Rescaling<double>::most, most_scale = 0;

    GABLE_PORTABLE Summary operator+(Summary b) const {
      return {weight + b.weight, larger(peak, b.peak), smaller(least_scale, b.least_scale),
              larger(most_scale, b.most_scale)};
    }
  };

  /// Where many elements are alike, so are their rounding errors, which then add up to about √n ε / 10 times the peak.
  template <class T>
  GABLE_PORTABLE bool passes(Summary all) const {
    const double margin = larger<double>(random_margin, 2 * op::math::sqrt(static_cast<double>(n)) * all.peak);
    const double limit = largest_inverse(1 / (margin * epsilon_of<real_t<T>>), all.least_scale, all.most_scale, n);
    return all.weight < limit * limit && all.peak <= most_growth;
  }
  template <class T>
  GABLE_PORTABLE void screen(int64_t item, Summary all) const {
    report(item, passes<T>(all) ? Verdict::solved : Verdict::doubtful);
  }
};

/// The same for items that take several passes.
struct LargeSystems : Systems {
  StridedItems factors;  ///< the scaled matrices, and then L and U
  StridedItems y;        ///< the scaled B and the probes, and then their solutions. For an inverse, X itself
  int64_t width;         ///< of `y`
  // Each of these has n numbers for each item.
  const int32_t* permutation;
  double *col_scales, *row_scales;
  double* weights;  ///< the mean square of a row of the probes' solutions, which estimates that row's of the inverse
  double* peaks;    ///< the largest magnitude in a column of U
  // Until then, those two hold the largest magnitudes of A's columns and of its rows.
  bool given_scales;  ///< `col_scales` starts with what the columns are to be multiplied by, roughly

  /// An inverse is its own probe.
  GABLE_PORTABLE double weight_of(double squares) const {
    return b.data == nullptr ? squares : squares / static_cast<double>(width - cols);
  }

  /// Once the largest magnitudes are known.
  GABLE_PORTABLE int excess(int64_t item, int64_t i) const {
    return exponent_of(weights[item * n + i]) - exponent_of(peaks[item * n + i]);
  }
  GABLE_PORTABLE double col_scale(int64_t item, int64_t j, int64_t excesses) const {
    return given_scales || scales_columns(excesses, n) ? scale_for(weights[item * n + j]) : 1;
  }

  GABLE_PORTABLE Summary summary(int64_t item, int64_t i) const {
    const int64_t at = item * n + i;
    return {weights[at], peaks[at], row_scales[at], row_scales[at]};
  }
};

}  // namespace gable::detail
