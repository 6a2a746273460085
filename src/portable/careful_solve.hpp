#pragma once

#include "portable/coefficient.hpp"
#include "portable/systems.hpp"

namespace gable::detail {

/// Of `wide_t`, in the workspace of a `CarefulSolve`.
GABLE_PORTABLE constexpr int64_t careful_solve_elements(int64_t n) { return n * (2 * (n | 1) + 5); }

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
        rows(reinterpret_cast<int*>(col_scales + n)),
        cols(rows + n) {}

  Square lu, solved;
  Wide *left, *right;
  double *row_scales, *col_scales;
  int *rows, *cols;
};

/// Settles an item that the screen doubts, in double precision and with complete pivoting. It is solved if some
/// scaling of its rows and columns brings its condition number in the 2-norm to 1 / ε or less.
///
/// A `Team` has the `rank` of this thread among `size`, which is a multiple of its `lanes`; a barrier, `sync`; and
/// `reduce`, a barrier that gives every thread the same combination of their values.
template <class T, class Team>
class CarefulSolve {
 public:
  using Wide = wide_t<T>;

  GABLE_PORTABLE CarefulSolve(const Systems& systems, int64_t item, Wide* workspace, Team team)
      : s_(systems), item_(item), n_(static_cast<int>(systems.n)), w_(workspace, n_), team_(team) {}

  GABLE_PORTABLE Verdict run() const {
    read();
    if (sum_over(w_.lu, [](Wide x) { return taxicab(x * 0.0); }) != 0) return Verdict::not_finite;

    constexpr int scalings = 4;
    double before = 0;
    for (int scaling = 0; scaling < scalings; ++scaling) {
      if (scaling > 0) read();
      const bool has_even_columns = scale(scaling);
      const double size = norm_of(w_.lu);
      factor();
      each_element(0, n_, 0, n_, [&](int i, int j) { w_.solved[i][j] = i == j ? 1.0 : 0.0; });
      substitute(n_);
      const double gain = norm_of(w_.solved), condition = size * gain;
      // The scaling that comes from an inverse is near the best, however lopsided.
      const double most = 1 / epsilon_of<real_t<T>>, limit = scaling < 2 && is_lopsided(w_.row_scales, lopsided)
                                                                 ? smaller<double>(most, lopsided_inverse(n_))
                                                                 : most;
      // Factors in double cannot hide that an item of floats is singular.
      if (condition <= limit && (!is_same<Wide, T> || drift(gain) <= most_drift)) {
        if (s_.b.data == nullptr) write_inverse();
        for (int64_t first = 0; first < s_.cols && s_.b.data != nullptr; first += n_) solve_columns(first);
        return Verdict::solved;
      }
      if (scaling == 2 && condition > before / 2 && condition < 2 * before) break;
      if (scaling == 0 && has_even_columns) ++scaling;  // so starting with the rows would change little
      before = condition;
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

  /// Over the rows [`top`, `bottom`) and the columns [`left`, `right`).
  template <class Work>
  GABLE_PORTABLE void each_element(int top, int bottom, int left, int right, const Work& work) const {
    constexpr int across = Team::lanes;
    for (int i = top + team_.rank / across; i < bottom; i += team_.size / across) {
      for (int j = left + team_.rank % across; j < right; j += across) work(i, j);
    }
    team_.sync();
  }

  template <class Term>
  GABLE_PORTABLE double total(const Term& term) const {
    double sum = 0;
    for (int i = team_.rank; i < n_; i += team_.size) sum += term(i);
    return team_.reduce(sum, [](double a, double b) { return a + b; });
  }

  template <class Term>
  GABLE_PORTABLE double sum_over(const Square& m, const Term& term) const {
    double sum = 0;
    each_element(0, n_, 0, n_, [&](int i, int j) { sum += term(m[i][j]); });
    return team_.reduce(sum, [](double a, double b) { return a + b; });
  }

  /// The largest size so far, and the first place that has it.
  struct Peak {
    double size;
    int col, row;

    GABLE_PORTABLE Peak or_else(Peak b) const {
      return b.size > size || (b.size == size && (b.col < col || (b.col == col && b.row < row))) ? b : *this;
    }
  };
  GABLE_PORTABLE Peak peak_of_team(Peak own) const {
    return team_.reduce(own, [](Peak a, Peak b) { return a.or_else(b); });
  }

  template <class Value>
  static GABLE_PORTABLE void exchange(Value& a, Value& b) {
    const Value held = a;
    a = b;
    b = held;
  }

  GABLE_PORTABLE Wide stored(int i, int j) const { return static_cast<Wide>(s_.a.at<T>(item_, i, j)); }

  GABLE_PORTABLE void read() const {
    each_element(0, n_, 0, n_, [&](int i, int j) { w_.lu[i][j] = stored(i, j); });
  }

  /// Whether the largest of n scales is more than `ratio` times the least.
  GABLE_PORTABLE bool is_lopsided(const double* scales, double ratio) const {
    struct Ends {
      double least, most;
    } own{scales[0], scales[0]};
    for (int i = team_.rank; i < n_; i += team_.size)
      own = {smaller(own.least, scales[i]), larger(own.most, scales[i])};
    own = team_.reduce(own, [](Ends a, Ends b) { return Ends{smaller(a.least, b.least), larger(a.most, b.most)}; });
    return own.most / ratio > own.least;
  }

  /// Scales `lu`, and tells whether the columns' first scales were alike. Scaling 0 starts with the columns, and 1 with
  /// the rows. Later ones weight each column by the size of its row of the last inverse, which is a step towards the
  /// best scaling (Bauer, Optimally scaled matrices, 1963).
  GABLE_PORTABLE bool scale(int scaling) const {
    each([&](int k) {
      double most = 0;
      for (int i = 0; i < n_; ++i) most = larger(most, taxicab(scaling < 2 ? w_.lu[i][k] : w_.solved[k][i]));
      if (scaling < 2) {
        w_.col_scales[k] = scaling == 0 ? scale_for(most) : 1;
      } else {
        w_.col_scales[w_.cols[k]] = scale_for(1 / (w_.col_scales[w_.cols[k]] * most));
      }
    });
    const bool is_even = !is_lopsided(w_.col_scales, 2);
    each_element(0, n_, 0, n_, [&](int i, int j) { w_.lu[i][j] *= w_.col_scales[j]; });
    each([&](int i) {
      double sum = 0;
      for (int j = 0; j < n_; ++j) sum += taxicab(w_.lu[i][j]);
      w_.row_scales[i] = row_scale_for(sum);
      w_.rows[i] = w_.cols[i] = i;
    });
    each_element(0, n_, 0, n_, [&](int i, int j) { w_.lu[i][j] *= w_.row_scales[i]; });
    if (scaling >= 2) return is_even;
    each([&](int j) {
      double sum = 0;
      for (int i = 0; i < n_; ++i) sum += taxicab(w_.lu[i][j]);
      const double more = sum < faintest_row<double> ? 1 : scale_for(sum);
      w_.col_scales[j] *= more;
      for (int i = 0; i < n_ && more != 1; ++i) w_.lu[i][j] *= more;
    });
    return is_even;
  }

  /// The 2-norm, by the power method from the longest row. It leaves a vector of that length in `left`.
  GABLE_PORTABLE double norm_of(const Square& m) const {
    Peak peak{0, 0, 0};
    each([&](int i) {
      double squares = 0;
      for (int j = 0; j < n_; ++j) squares += squared_magnitude(m[i][j]);
      peak = peak.or_else({squares, 0, i});
    });
    const int longest = peak_of_team(peak).row;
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

  /// Makes L D U, with ones on the diagonals of L and U. A zero pivot leaves NaN, which fails the test of the condition
  /// number.
  GABLE_PORTABLE void factor() const {
    for (int k = 0; k < n_ - 1; ++k) {
      Peak peak{0, k, k};
      each_element(k, n_, k, n_, [&](int i, int j) {
        if (k > 0) w_.lu[i][j] -= w_.lu[i][k - 1] * w_.lu[k - 1][j];
        peak = peak.or_else({taxicab(w_.lu[i][j]), j, i});
      });
      peak = peak_of_team(peak);
      const Wide pivot = w_.lu[peak.row][peak.col];
      team_.sync();
      each([&](int j) {
        exchange(w_.lu[k][j], w_.lu[peak.row][j]);
        if (j != 0) return;
        exchange(w_.rows[k], w_.rows[peak.row]);
        exchange(w_.cols[k], w_.cols[peak.col]);
      });
      each([&](int i) {
        exchange(w_.lu[i][k], w_.lu[i][peak.col]);
        if (i > k) w_.lu[i][k] /= pivot;
      });
    }
    const int last = n_ - 1;
    if (team_.rank == 0 && last > 0) w_.lu[last][last] -= w_.lu[last][last - 1] * w_.lu[last - 1][last];
    team_.sync();
    each_element(0, last, 0, n_, [&](int i, int j) {
      if (j > i) w_.lu[i][j] /= w_.lu[i][i];
    });
  }

  /// In the first `cols` columns of `solved`.
  GABLE_PORTABLE void substitute(int cols) const {
    const auto take_out = [&](int k, int top, int bottom) {
      each_element(top, bottom, 0, cols, [&](int i, int j) { w_.solved[i][j] -= w_.lu[i][k] * w_.solved[k][j]; });
    };
    for (int k = 0; k < n_ - 1; ++k) take_out(k, k + 1, n_);
    each_element(0, n_, 0, cols, [&](int i, int j) { w_.solved[i][j] /= w_.lu[i][i]; });
    for (int k = n_ - 1; k > 0; --k) take_out(k, 0, k);
  }

  /// From that of the factors, which `solved` holds.
  GABLE_PORTABLE void write_inverse() const {
    each_element(0, n_, 0, n_, [&](int i, int j) {
      const int row = w_.cols[i], col = w_.rows[j];
      s_.x.at<T>(item_, row, col) = static_cast<T>(w_.solved[i][j] * w_.row_scales[col] * w_.col_scales[row]);
    });
  }

  /// Up to n columns of X, by way of `solved`.
  GABLE_PORTABLE void solve_columns(int64_t first) const {
    const int cols = static_cast<int>(smaller<int64_t>(n_, s_.cols - first));
    each_element(0, n_, 0, cols, [&](int i, int j) {
      const int row = w_.rows[i];
      w_.solved[i][j] = static_cast<Wide>(s_.b.at<T>(item_, row, first + j)) * w_.row_scales[row];
    });
    substitute(cols);
    each_element(0, n_, 0, cols, [&](int i, int j) {
      s_.x.at<T>(item_, w_.cols[i], first + j) = static_cast<T>(w_.solved[i][j] * w_.col_scales[w_.cols[i]]);
    });
  }

  const Systems& s_;
  int64_t item_;
  int n_;
  CarefulWorkspace<T> w_;
  Team team_;
};

}  // namespace gable::detail
