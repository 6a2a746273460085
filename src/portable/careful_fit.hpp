#pragma once

#include "portable/rank.hpp"
#include "portable/small/jacobi.hpp"

namespace gable::detail {

/// Of `wide_t`, in the workspace of a `CarefulFit`.
GABLE_PORTABLE int64_t careful_fit_elements(const Fits& fits) {
  return (fits.rows + smaller(fits.rows, fits.n) + 4) * (fits.n + fits.cols) + fits.rows;
}

/// Settles an item whose rank is in doubt, in double precision. It makes the equations of the unit columns orthogonal
/// by one-sided Jacobi, drops those that are rounding, and finds the shortest solution of the rest in the caller's
/// units. A `Team` is as for `CarefulSolve`.
template <class T, class Team>
class CarefulFit {
 public:
  using Wide = wide_t<T>;

  GABLE_PORTABLE CarefulFit(const Fits& fits, int64_t item, Wide* workspace, Team team)
      : s_(fits),
        item_(item),
        n_(static_cast<int>(fits.n)),
        width_(static_cast<int>(fits.n + fits.cols)),
        rows_(static_cast<int>(fits.rows)),
        equations_(workspace),
        spare_(equations_ + fits.rows * width_),
        direction_(spare_ + smaller(fits.rows, fits.n) * width_),
        scales_(reinterpret_cast<double*>(direction_ + fits.rows)),
        lengths_(scales_ + width_),
        weights_(lengths_ + width_),
        sizes_(weights_ + width_),
        team_(team) {}

  GABLE_PORTABLE Verdict run() {
    if (!read_unit_columns()) return Verdict::not_finite;
    if (rows_ > n_) {
      for (int k = 0; k < n_; ++k) eliminate(k, k, k);
      take_spare(n_);
    }
    const double cutoff = rank_cutoff(epsilon_of<real_t<T>>, rows_);
    make_rows_orthogonal();
    const double noise = cutoff * op::math::sqrt(sizes_[largest(rows_, [&](int i) { return row_squares(i); })]);
    drop_rows(noise);

    // A solution that is unique is best found in the units of the unit columns.
    const bool unique = rows_ == n_;
    const double least_scale = scales_[largest(n_, [&](int j) { return lengths_[j] > 0 ? 1 / scales_[j] : 0; })];
    each(n_, [&](int j) { weights_[j] = unique ? 1 : lengths_[j] > 0 ? least_scale / scales_[j] * lengths_[j] : 0; });
    const double heaviest = weights_[largest(n_, [&](int j) { return weights_[j]; })];
    const double lightest = weights_[largest(n_, [&](int j) { return weights_[j] > 0 ? 1 / weights_[j] : 0; })];
    if (heaviest > harmless_spread * lightest) grade(2 * noise);
    make_weighted_rows_orthonormal();

    each(n_, [&](int j) {
      for (int c = n_; c < width_; ++c) {
        Wide sum = 0.0;
        for (int i = 0; i < rows_; ++i) sum += conj(at(i, j)) * at(i, c);
        sum *= unique ? scales_[j] / scales_[c] / lengths_[j] : least_scale / scales_[c];
        s_.x.at<T>(item_, j, c - n_) = static_cast<T>(rows_ == 0 ? Wide(0.0) : sum);
      }
    });
    return Verdict::solved;
  }

 private:
  GABLE_PORTABLE Wide& at(int i, int j) const { return equations_[int64_t{i} * width_ + j]; }

  template <class Work>
  GABLE_PORTABLE void each(int count, const Work& work) const {
    for (int i = team_.rank; i < count; i += team_.size) work(i);
    team_.sync();
  }

  /// The first index at which `size` is largest. They are all left in `sizes_`.
  template <class Size>
  GABLE_PORTABLE int largest(int count, const Size& size) const {
    team_.sync();
    each(count, [&](int i) { sizes_[i] = size(i); });
    int best = 0;
    for (int i = 1; i < count; ++i) best = sizes_[i] > sizes_[best] ? i : best;
    return best;
  }

  GABLE_PORTABLE double column_length(int j) const {
    double squares = 0;
    for (int i = 0; i < rows_; ++i) squares += squared_magnitude(at(i, j));
    return op::math::sqrt(squares);
  }
  GABLE_PORTABLE Wide row_product(int p, int q) const {
    Wide sum = 0.0;
    for (int j = 0; j < n_; ++j) sum += conj(at(p, j)) * at(q, j);
    return sum;
  }
  GABLE_PORTABLE double row_squares(int i) const { return real_part(row_product(i, i)); }

  /// False if A is not finite.
  GABLE_PORTABLE bool read_unit_columns() const {
    each(width_, [&](int j) {
      double peak = 0;
      for (int i = 0; i < rows_; ++i) {
        at(i, j) = static_cast<Wide>(j < n_ ? s_.a.at<T>(item_, i, j) : s_.b.at<T>(item_, i, j - n_));
        peak = larger(peak, largest_part(at(i, j)));
      }
      scales_[j] = scale_for(peak);
      for (int i = 0; i < rows_; ++i) at(i, j) *= scales_[j];
      lengths_[j] = column_length(j);
      for (int i = 0; i < rows_ && j < n_ && lengths_[j] > 0; ++i) at(i, j) /= lengths_[j];
    });
    return sizes_[largest(n_, [&](int j) { return nan_unless_finite(lengths_[j]) == 0 ? 0 : 1; })] == 0;
  }

  /// A step of modified Gram-Schmidt, done twice so that no rounding of its sums is left. It takes column `pivot` out
  /// of those from `first` on, and writes what it took as a spare row.
  GABLE_PORTABLE void eliminate(int pivot, int first, int spare_row) const {
    const double length = column_length(pivot);
    each(rows_, [&](int i) { direction_[i] = length > 0x1p-400 ? at(i, pivot) / length : Wide(0.0); });
    each(width_, [&](int j) {
      Wide taken = 0.0;
      for (int pass = 0; pass < 2 && j >= first; ++pass) {
        Wide part = 0.0;
        for (int i = 0; i < rows_; ++i) part += conj(direction_[i]) * at(i, j);
        for (int i = 0; i < rows_; ++i) at(i, j) -= direction_[i] * part;
        taken += part;
      }
      spare_[int64_t{spare_row} * width_ + j] = taken;
    });
  }

  GABLE_PORTABLE void take_spare(int rows) {
    Wide* const old = equations_;
    equations_ = spare_;
    spare_ = old;
    rows_ = rows;
  }

  /// In round r of a sweep, each row meets the one whose number adds up with its own to r.
  GABLE_PORTABLE void make_rows_orthogonal() const {
    constexpr double squared_epsilon = epsilon_of<double> * epsilon_of<double>;
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      each(rows_, [&](int p) { weights_[p] = 0; });
      for (int round = 0; round < rows_; ++round) {
        each(rows_, [&](int p) {
          const int q = (round + rows_ - p) % rows_;
          if (q <= p) return;
          const double first = row_squares(p), second = row_squares(q);
          const Wide dot = row_product(p, q);
          const double lengths = (first + squared_epsilon) * (second + squared_epsilon);
          if (squared_magnitude(dot) <= n_ * squared_epsilon * lengths) return;
          const Rotation<Wide> rotation(first, second, dot, true);
          for (int j = 0; j < width_; ++j) rotation.template turn<false>(at(p, j), at(q, j));
          weights_[p] = 1;
        });
      }
      if (sizes_[largest(rows_, [&](int p) { return weights_[p]; })] == 0) return;
    }
  }

  /// Keeps the rows whose squares, in `sizes_`, are above those of `noise`.
  GABLE_PORTABLE void drop_rows(double noise) {
    int kept = 0;
    for (int i = 0; i < rows_; ++i) {
      if (sizes_[i] <= noise * noise) continue;
      each(width_, [&](int j) { at(kept, j) = at(i, j); });
      ++kept;
    }
    rows_ = kept;
  }

  /// Turns the equations so that each in turn settles the heaviest column that is left, and clears what is left of a
  /// column once that is no more than `noise`. Otherwise the shortest solution could lean on that.
  GABLE_PORTABLE void grade(double noise) {
    int rank = 0;
    for (; rank < rows_; ++rank) {
      const int pivot = largest(n_, [&](int j) {
        const double length = column_length(j);
        for (int i = 0; i < rows_ && length <= noise; ++i) at(i, j) = 0.0;
        return length <= noise ? 0 : length * weights_[j];
      });
      if (sizes_[pivot] == 0) break;
      eliminate(pivot, 0, rank);
    }
    take_spare(rank);
  }

  /// By Gram-Schmidt, which unlike reflections keeps small elements right beside huge ones.
  GABLE_PORTABLE void make_weighted_rows_orthonormal() const {
    const auto multiply_row = [&](int i, double factor) {
      for (int j = 0; j < width_; ++j) at(i, j) *= factor;
    };
    each(rows_, [&](int i) {
      double peak = 0;
      for (int j = 0; j < n_; ++j) peak = larger(peak, largest_part(at(i, j) *= weights_[j]));
      multiply_row(i, scale_for(peak));
    });
    for (int pass = 0; pass < 2; ++pass) {
      for (int p = 0; p < rows_; ++p) {
        each(1, [&](int) { multiply_row(p, 1 / op::math::sqrt(row_squares(p))); });
        each(rows_, [&](int q) {
          if (q <= p) return;
          const Wide part = row_product(p, q);
          for (int j = 0; j < width_; ++j) at(q, j) -= at(p, j) * part;
        });
      }
    }
  }

  const Fits& s_;
  int64_t item_;
  int n_, width_, rows_;
  Wide *equations_, *spare_, *direction_;
  double *scales_, *lengths_, *weights_, *sizes_;
  Team team_;
};

}  // namespace gable::detail
