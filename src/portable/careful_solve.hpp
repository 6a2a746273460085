#pragma once

#include "portable/coefficient.hpp"
#include "portable/systems.hpp"

namespace gable::detail {

/// Of `wide_t`, in the workspace of a `CarefulSolve`.
GABLE_PORTABLE constexpr int64_t careful_solve_elements(int64_t n) { return n * (2 * (n | 1) + 7); }

/// The memory that a `CarefulSolve` of order `n` works in.
template <class T>
struct CarefulWorkspace {
  using Wide = wide_t<T>;

  /// Its rows have an odd pitch, so that threads may go along either axis in shared memory.
  struct Square {
    Wide* data;
    int pitch;
    GABLE_PORTABLE Wide* operator[](int i) const { return data + i * pitch; }
  };

  GABLE_PORTABLE CarefulWorkspace(Wide* memory, int n)
      : lu{memory, n | 1},
        solved{lu[n], n | 1},
        left(solved[n]),
        right(left + n),
        row_scales(reinterpret_cast<double*>(right + n)),
        col_scales(row_scales + n),
        sizes(col_scales + n),
        rows(reinterpret_cast<int*>(sizes + n)),
        cols(rows + n),
        found(cols + n) {}

  Square lu, solved;
  Wide *left, *right;
  double *row_scales, *col_scales, *sizes;
  int *rows, *cols, *found;
};

/// Settles an item that the screen doubts, in double precision and with complete pivoting. It is solved if some
/// scaling of its rows and columns brings its condition number in the 2-norm to 1 / ε or less.
///
/// A `Team` has the `rank` of this thread among `size`, and a barrier, `sync`.
template <class T, class Team>
class CarefulSolve {
 public:
  using Wide = wide_t<T>;

  GABLE_PORTABLE CarefulSolve(const Systems& systems, int64_t item, Wide* workspace, Team team)
      : s_(systems), item_(item), n_(static_cast<int>(systems.n)), w_(workspace, n_), team_(team) {}

  GABLE_PORTABLE Verdict run() const {
    const double zero = total([&](int i) {
      double sum = 0;
      for (int j = 0; j < n_; ++j) sum += taxicab(stored(i, j) * 0.0);
      return sum;
    });
    if (zero != 0) return Verdict::not_finite;

    constexpr int scalings = 4;
    for (int scaling = 0; scaling < scalings; ++scaling) {
      scale(scaling);
      const double size = norm_of(w_.lu);
      factor();
      each([&](int c) {
        for (int i = 0; i < n_; ++i) w_.solved[i][c] = i == c ? 1.0 : 0.0;
        substitute(c);
      });
      const double gain = norm_of(w_.solved);
      double least = w_.row_scales[0], most = least;
      for (int i = 1; i < n_; ++i) least = smaller(least, w_.row_scales[i]), most = larger(most, w_.row_scales[i]);
      // The scaling that comes from an inverse is near the best, however lopsided.
      const double limit = largest_inverse(1.0 / epsilon_of<real_t<T>>, scaling < 2 ? least : most, most, n_);
      team_.sync();
      if (size * gain <= limit && drift(gain) <= most_drift) {
        each([&](int c) {
          for (int64_t j = c; j < s_.cols; j += n_) solve_column(c, j);
        });
        return Verdict::solved;
      }
    }
    return Verdict::singular;
  }

 private:
  using Square = typename CarefulWorkspace<T>::Square;

  template <class Work>
  GABLE_PORTABLE void each(const Work& work) const {
    for (int i = team_.rank; i < n_; i += team_.size) work(i);
    team_.sync();
  }

  template <class Term>
  GABLE_PORTABLE double total(const Term& term) const {
    each([&](int i) { w_.sizes[i] = term(i); });
    double sum = 0;
    for (int i = 0; i < n_; ++i) sum += w_.sizes[i];
    team_.sync();
    return sum;
  }

  template <class Size>
  GABLE_PORTABLE int largest(const Size& size) const {
    each([&](int i) { w_.sizes[i] = size(i); });
    int best = n_ - 1;
    for (int i = n_ - 2; i >= 0; --i) best = w_.sizes[i] >= w_.sizes[best] ? i : best;
    team_.sync();
    return best;
  }

  template <class Value>
  static GABLE_PORTABLE void exchange(Value& a, Value& b) {
    const Value held = a;
    a = b;
    b = held;
  }

  GABLE_PORTABLE Wide stored(int i, int j) const { return static_cast<Wide>(s_.a.at<T>(item_, i, j)); }

  /// Fills `lu`. Scaling 0 starts with the columns, and 1 with the rows. Later ones weight each column by the size of
  /// its row of the last inverse, which is a step towards the best scaling (Bauer, Optimally scaled matrices, 1963).
  GABLE_PORTABLE void scale(int scaling) const {
    each([&](int k) {
      double most = 0;
      for (int i = 0; i < n_; ++i) most = larger(most, taxicab(scaling < 2 ? stored(i, k) : w_.solved[k][i]));
      if (scaling < 2) {
        w_.col_scales[k] = scaling == 0 ? scale_for(most) : 1;
      } else {
        w_.col_scales[w_.cols[k]] = scale_for(1 / (w_.col_scales[w_.cols[k]] * most));
      }
    });
    each([&](int i) {
      double sum = 0;
      for (int j = 0; j < n_; ++j) sum += taxicab(w_.lu[i][j] = stored(i, j) * w_.col_scales[j]);
      w_.row_scales[i] = row_scale_for(sum);
      for (int j = 0; j < n_; ++j) w_.lu[i][j] *= w_.row_scales[i];
      w_.rows[i] = w_.cols[i] = i;
    });
    if (scaling >= 2) return;
    each([&](int j) {
      double sum = 0;
      for (int i = 0; i < n_; ++i) sum += taxicab(w_.lu[i][j]);
      const double more = sum < faintest_row<double> ? 1 : scale_for(sum);
      w_.col_scales[j] *= more;
      for (int i = 0; i < n_; ++i) w_.lu[i][j] *= more;
    });
  }

  /// The 2-norm, by the power method from the longest row. It leaves a vector of that length in `left`.
  GABLE_PORTABLE double norm_of(const Square& m) const {
    const int longest = largest([&](int i) {
      double squares = 0;
      for (int j = 0; j < n_; ++j) squares += squared_magnitude(m[i][j]);
      return squares;
    });
    each([&](int i) { w_.left[i] = i == longest ? 1.0 : 0.0; });
    double length = 1;
    for (int step = 0; step < 3; ++step) {
      const double across = op::math::sqrt(total([&](int j) {
        Wide sum = 0.0;
        for (int i = 0; i < n_; ++i) sum += conj(m[i][j]) * w_.left[i];
        return squared_magnitude(w_.right[j] = sum / length);
      }));
      length = op::math::sqrt(total([&](int i) {
        Wide sum = 0.0;
        for (int j = 0; j < n_; ++j) sum += m[i][j] * w_.right[j];
        return squared_magnitude(w_.left[i] = sum / across);
      }));
    }
    return length;
  }

  /// ‖v - F⁻¹ A v‖ for the unit vector v that the inverse F⁻¹ of the factors stretches most, by `gain`.
  GABLE_PORTABLE double drift(double gain) const {
    const Wide splitter = Coefficient{splitting_factor, nullptr, splitting_factor}.as<Wide>();
    each([&](int i) {
      const int row = w_.rows[i];
      Wide high = 0.0, low = 0.0;
      for (int j = 0; j < n_; ++j) {
        const int col = w_.cols[j];
        const Wide term = stored(row, col) * w_.col_scales[col] * w_.row_scales[row] * (w_.left[j] / gain);
        const Wide part = term + splitter - splitter;
        high += part;
        low += term - part;
      }
      w_.right[i] = high + low;
    });
    return op::math::sqrt(total([&](int i) {
      Wide rest = w_.left[i] / gain;
      for (int k = 0; k < n_; ++k) rest -= w_.solved[i][k] * w_.right[k];
      return squared_magnitude(rest);
    }));
  }

  /// A zero pivot leaves NaN, which fails the test of the condition number.
  GABLE_PORTABLE void factor() const {
    for (int k = 0; k < n_ - 1; ++k) {
      const int col = largest([&](int j) {
        int best = k;
        for (int i = k + 1; i < n_ && j >= k; ++i) best = taxicab(w_.lu[i][j]) > taxicab(w_.lu[best][j]) ? i : best;
        w_.found[j] = best;
        return j < k ? -1.0 : taxicab(w_.lu[best][j]);
      });
      const int row = w_.found[col];
      each([&](int j) {
        exchange(w_.lu[k][j], w_.lu[row][j]);
        if (j != 0) return;
        exchange(w_.rows[k], w_.rows[row]);
        exchange(w_.cols[k], w_.cols[col]);
      });
      each([&](int i) { exchange(w_.lu[i][k], w_.lu[i][col]); });
      each([&](int i) {
        if (i <= k) return;
        const Wide multiplier = w_.lu[i][k] /= w_.lu[k][k];
        for (int j = k + 1; j < n_; ++j) w_.lu[i][j] -= multiplier * w_.lu[k][j];
      });
    }
  }

  /// In column `c` of `solved`.
  GABLE_PORTABLE void substitute(int c) const {
    for (int i = 1; i < n_; ++i) {
      Wide rest = w_.solved[i][c];
      for (int k = 0; k < i; ++k) rest -= w_.lu[i][k] * w_.solved[k][c];
      w_.solved[i][c] = rest;
    }
    for (int i = n_ - 1; i >= 0; --i) {
      Wide rest = w_.solved[i][c];
      for (int k = i + 1; k < n_; ++k) rest -= w_.lu[i][k] * w_.solved[k][c];
      w_.solved[i][c] = rest / w_.lu[i][i];
    }
  }

  /// Column `j` of X, by way of column `c` of `solved`.
  GABLE_PORTABLE void solve_column(int c, int64_t j) const {
    for (int i = 0; i < n_; ++i) {
      const int row = w_.rows[i];
      const Wide given =
          s_.b.data == nullptr ? Wide(row == j ? 1.0 : 0.0) : static_cast<Wide>(s_.b.at<T>(item_, row, j));
      w_.solved[i][c] = given * w_.row_scales[row];
    }
    substitute(c);
    for (int i = 0; i < n_; ++i) {
      s_.x.at<T>(item_, w_.cols[i], j) = static_cast<T>(w_.solved[i][c] * w_.col_scales[w_.cols[i]]);
    }
  }

  const Systems& s_;
  int64_t item_;
  int n_;
  CarefulWorkspace<T> w_;
  Team team_;
};

}  // namespace gable::detail
