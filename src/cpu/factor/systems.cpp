// The steps of `solve` and `inverse`. portable/systems.hpp has the method.
#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "cpu/factor/each_item.hpp"
#include "portable/careful_solve.hpp"

namespace gable::detail {
namespace {

/// One item in a local copy. Its order is N or, if that is 0, any small one.
template <class T, int N>
class SmallSystem {
 public:
  SmallSystem(const Systems& systems, std::int64_t item) : s_(systems), item_(item), order_(static_cast<int>(s_.n)) {}

  Verdict solve() {
    const bool in_range = equilibrate();
    factor();
    if (!in_range || !passes_screen()) return Verdict::doubtful;
    if (s_.cols == 1) {
      solve_columns<1>(0, 1);
    } else {
      for (std::int64_t first = 0; first < s_.cols; first += most) {
        solve_columns<most>(first, static_cast<int>(std::min<std::int64_t>(s_.cols - first, most)));
      }
    }
    return Verdict::solved;
  }

 private:
  using Real = real_t<T>;
  static constexpr int most = N > 0 ? N : largest_small_order;

  int n() const { return N > 0 ? N : order_; }

  bool equilibrate() {
    std::fill_n(col_scales_, n(), 0);
    int excess = 0;
    for (int i = 0; i < n(); ++i) {
      Real row_peak = 0;
      for (int j = 0; j < n(); ++j) {
        const Real size = taxicab(lu_[i][j] = s_.a.at<T>(item_, i, j));
        col_scales_[j] = larger(col_scales_[j], size);
        row_peak = larger(row_peak, size);
      }
      excess -= exponent_of(row_peak);
    }
    for (int j = 0; j < n(); ++j) excess += exponent_of(col_scales_[j]);
    for (int j = 0; j < n(); ++j) col_scales_[j] = scales_columns(excess, n()) ? scale_for(col_scales_[j]) : 1;
    bool in_range = true;
    for (int i = 0; i < n(); ++i) {
      Real sum = 0;
      for (int j = 0; j < n(); ++j) sum += taxicab(lu_[i][j] *= col_scales_[j]);
      in_range = in_range && sum >= faintest_row<Real>;
      row_scales_[i] = scale_for(sum);
      for (int j = 0; j < n(); ++j) lu_[i][j] *= row_scales_[i];
    }
    return in_range;
  }

  /// A bad pivot leaves numbers that fail the screen.
  void factor() {
    std::iota(rows_, rows_ + n(), 0);
    for (int k = 0; k < n(); ++k) {
      int best = k;
      Real largest = -1;
      for (int i = k; i < n(); ++i) {
        const Real size = taxicab(lu_[rows_[i]][k]);
        best = size > largest ? i : best;
        largest = larger(largest, size);
      }
      std::swap(rows_[k], rows_[best]);
      const T* top = lu_[rows_[k]];
      for (int i = k + 1; i < n(); ++i) {
        T* row = lu_[rows_[i]];
        const T multiplier = row[k] /= top[k];
        for (int j = k + 1; j < n(); ++j) row[j] -= multiplier * top[j];
      }
    }
  }

  bool passes_screen() const {
    T probe[most];
    for (int i = 0; i < n(); ++i) {
      T rest{};
      for (int k = 0; k < i; ++k) rest -= lu_[rows_[i]][k] * probe[k];
      probe[i] = pushed_out(rest, 1);
    }
    Real size = 0, peak = 0, least_scale = row_scales_[0], most_scale = least_scale;
    for (int i = n() - 1; i >= 0; --i) {
      const T* row = lu_[rows_[i]];
      T rest{};
      for (int k = n() - 1; k > i; --k) rest -= row[k] * probe[k];
      for (int k = i; k < n(); ++k) peak = larger(peak, taxicab(row[k]));
      probe[i] = pushed_out(rest, taxicab(probe[i])) / row[i];
      size += taxicab(probe[i]);
      least_scale = smaller(least_scale, row_scales_[i]);
      most_scale = larger(most_scale, row_scales_[i]);
    }
    return size < largest_inverse(1 / (greedy_margin * epsilon_of<Real>), least_scale, most_scale, n()) &&
           peak <= most_growth;
  }

  template <int Cols>
  void solve_columns(std::int64_t first, int given) const {
    const int cols = Cols == 1 ? 1 : given;
    T x[most][Cols];
    const auto take_out = [&](int i, int k) {
      const T element = lu_[rows_[i]][k];
      for (int c = 0; c < cols; ++c) x[i][c] -= element * x[k][c];
    };
    for (int i = 0; i < n(); ++i) {
      const int row = rows_[i];
      for (int c = 0; c < cols; ++c) {
        x[i][c] = (s_.b.data == nullptr ? T(row == first + c) : s_.b.at<T>(item_, row, first + c)) * row_scales_[row];
      }
      for (int k = 0; k < i; ++k) take_out(i, k);
    }
    for (int i = n() - 1; i >= 0; --i) {
      for (int k = n() - 1; k > i; --k) take_out(i, k);
      for (int c = 0; c < cols; ++c) x[i][c] /= lu_[rows_[i]][i];
      for (int c = 0; c < cols; ++c) s_.x.at<T>(item_, i, first + c) = x[i][c] * col_scales_[i];
    }
  }

  const Systems& s_;
  std::int64_t item_;
  int order_;
  T lu_[most][most + (N == 0)];
  Real row_scales_[most], col_scales_[most];
  int rows_[most];
};

template <class T>
Verdict solve_small_system(const Systems& s, std::int64_t item) {
  if (s.n == 2) return SmallSystem<T, 2>(s, item).solve();
  if (s.n == 3) return SmallSystem<T, 3>(s, item).solve();
  if (s.n == 4) return SmallSystem<T, 4>(s, item).solve();
  return SmallSystem<T, 0>(s, item).solve();
}

/// `Systems::report`, for threads that share the alarm.
void report_from_thread(const Systems& s, std::int64_t item, Verdict verdict) {
  s.status[item] = verdict;
  if (verdict != Verdict::solved && s.alarm != nullptr) std::atomic_ref(*s.alarm).store(1, std::memory_order_relaxed);
}

/// Calls `work(T(), item, first, last)` for ranges of up to `side` rows or columns, each with `length` elements.
template <class Work>
void for_each_band(DType type, const Systems& s, std::int64_t side, std::int64_t length, const Work& work) {
  const std::int64_t bands = ceil_div(s.n, side);
  for_each_item(type, s.count * bands, std::min(side, s.n) * length * 2, [&](auto zero, std::int64_t band) {
    const std::int64_t first = band % bands * side;
    work(zero, band / bands, first, std::min(first + side, s.n));
  });
}

/// Combines `term(k)` for k below `count`, in a few independent chains so that the loop vectorises.
template <class Term, class Combine>
auto fold_terms(std::int64_t count, const Term& term, const Combine& combine) {
  constexpr int chains = 8;
  decltype(term(0)) parts[chains] = {}, result = 0;
  std::int64_t k = 0;
  for (; k + chains <= count; k += chains) {
    for (int c = 0; c < chains; ++c) parts[c] = combine(parts[c], term(k + c));
  }
  for (; k < count; ++k) result = combine(result, term(k));
  for (const auto part : parts) result = combine(result, part);
  return result;
}

constexpr std::int64_t peak_lines = 512;

/// The largest magnitude of `count` elements. Floating-point maxima do not vectorise, but those of their bits do.
template <class T>
double peak_of(const T* first, std::int64_t count, std::int64_t step) {
  if constexpr (is_same<real_t<T>, float>) {
    std::int32_t most = 0;
    for (std::int64_t i = 0; i < count; ++i)
      most = std::max(most, std::bit_cast<std::int32_t>(taxicab(first[i * step])));
    return std::bit_cast<float>(most);
  } else {
    return fold_terms(
        count, [&](std::int64_t i) { return taxicab(first[i * step]); },
        [](double a, double b) { return larger(a, b); });
  }
}

/// The largest magnitude of each of the rows or columns from `first` to `last`, which are `apart` elements apart and
/// have their own elements `along` apart.
template <class T>
void find_peaks(const T* matrix, std::int64_t n, std::int64_t apart, std::int64_t along, std::int64_t first,
                std::int64_t last, double* peaks) {
  if (along == 1) {
    for (std::int64_t j = first; j < last; ++j) {
      peaks[j] = peak_of(matrix + j * apart, n, 1);
    }
    return;
  }
  real_t<T> most[peak_lines];
  std::fill_n(most, last - first, 0);
  for (std::int64_t i = 0; i < n; ++i) {
    const T* across = matrix + i * along + first * apart;
    for (std::int64_t j = 0; j < last - first; ++j) most[j] = larger(most[j], taxicab(across[j * apart]));
  }
  std::copy_n(most, last - first, peaks + first);
}

/// The rows that are summed and then written while they are in the cache.
constexpr std::int64_t band_rows = 32;

template <class T>
void scale_rows(const LargeSystems& s, std::int64_t item, std::int64_t first, std::int64_t last) {
  using Wide = wide_t<T>;
  const double* col_scales = s.col_scales + item * s.n;
  const std::int64_t n = s.n, rows = last - first, down = s.a.row, across = s.a.col;
  const T* corner = &s.a.at<T>(item, first, 0);
  double scales[band_rows] = {};
  for (std::int64_t j = 0; j < n && down == 1; ++j) {
    for (std::int64_t i = 0; i < rows; ++i)
      scales[i] += taxicab(static_cast<Wide>(corner[i + j * across]) * col_scales[j]);
  }
  for (std::int64_t i = 0; i < rows && down != 1; ++i) {
    const auto size = [&](std::int64_t j) {
      return taxicab(static_cast<Wide>(corner[i * down + j * across]) * col_scales[j]);
    };
    scales[i] = fold_terms(n, size, std::plus());
  }
  for (std::int64_t i = 0; i < rows; ++i) s.row_scales[item * n + first + i] = scales[i] = row_scale_for(scales[i]);

  // Each line of the cache is used whole before the next, since the rows of a large matrix may all share one set.
  constexpr std::int64_t side = 16;
  T* const to = &s.factors.at<T>(item, first, 0);
  const std::int64_t to_down = s.factors.row, to_across = s.factors.col;
  for (std::int64_t left = 0; left < n; left += side) {
    const std::int64_t cols = std::min(side, n - left);
    T tile[band_rows][side];
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < cols; ++j) {
        const auto element = static_cast<Wide>(corner[i * down + (left + j) * across]);
        tile[i][j] = static_cast<T>(element * col_scales[left + j] * scales[i]);
      }
    }
    for (std::int64_t j = 0; j < cols; ++j) {
      for (std::int64_t i = 0; i < rows; ++i) to[i * to_down + (left + j) * to_across] = tile[i][j];
    }
  }
}

template <class T>
void scale_row(T* to, std::int64_t to_step, const T* from, std::int64_t from_step, std::int64_t size, double scale) {
  for (std::int64_t j = 0; j < size; ++j)
    to[j * to_step] = static_cast<T>(static_cast<wide_t<T>>(from[j * from_step]) * scale);
}

template <class T>
void start_line(const LargeSystems& s, std::int64_t item, std::int64_t i) {
  T* row = &s.y.at<T>(item, i, 0);
  const std::int64_t source = s.permutation[item * s.n + i];
  if (s.b.data == nullptr) {
    std::fill_n(row, s.n, T{});
    row[source] = 1;
    return;
  }
  scale_row(row, 1, &s.b.at<T>(item, source, 0), s.b.col, s.cols, s.row_scales[item * s.n + source]);
  for (std::int64_t j = s.cols; j < s.width; ++j) row[j] = s.probe(i, j);
}

/// Row and column `i`.
template <class T>
void finish_line(const LargeSystems& systems, std::int64_t item, std::int64_t i) {
  const LargeSystems s = systems;  // which no store can then change
  const T *probes = &s.y.at<T>(item, i, s.first_probe()), *column = &s.factors.at<T>(item, 0, i);
  const auto square = [&](std::int64_t j) { return squared_magnitude(static_cast<wide_t<T>>(probes[j])); };
  s.weights[item * s.n + i] = s.weight_of(fold_terms(s.width - s.first_probe(), square, std::plus()));
  s.peaks[item * s.n + i] = peak_of(column, i + 1, s.factors.row);
  if (s.b.data != nullptr) {
    return scale_row(&s.x.at<T>(item, i, 0), s.x.col, &s.y.at<T>(item, i, 0), 1, s.cols, s.col_scales[item * s.n + i]);
  }
  T* row = &s.x.at<T>(item, i, 0);
  const double *row_scales = s.row_scales + item * s.n, col_scale = s.col_scales[item * s.n + i];
  for (std::int64_t j = 0; j < s.n; ++j)
    row[j] = static_cast<T>(static_cast<wide_t<T>>(row[j]) * row_scales[j] * col_scale);
}

struct CpuSystemKernels final : SystemKernels {
  void solve_small(const Call& /*call*/, const Operand& a, const Operand& /*b*/, const Operand& /*x*/,
                   const Systems& s) const override {
    for_each_item(a.type, s.count, s.n * s.n * (s.n + s.cols),
                  [&]<class T>(T, std::int64_t item) { report_from_thread(s, item, solve_small_system<T>(s, item)); });
  }

  void settle_small(const Call& /*call*/, DType type, const Systems& s) const override {
    for_each_item(type, s.count, s.n * s.n, [&]<class T>(T, std::int64_t item) {
      if (s.status[item] != Verdict::doubtful) return;
      CarefulWorkspace<T> workspace;
      report_from_thread(s, item, CarefulSolve<T, OneThread>(s, item, workspace, {}).run());
    });
  }

  void equilibrate(const Call& /*call*/, DType type, const LargeSystems& s) const override {
    for_each_band(type, s, peak_lines, s.n, [&]<class T>(T, std::int64_t item, std::int64_t first, std::int64_t last) {
      const T* a = &s.a.at<T>(item, 0, 0);
      find_peaks(a, s.n, s.a.col, s.a.row, first, last, s.weights + item * s.n);
      find_peaks(a, s.n, s.a.row, s.a.col, first, last, s.peaks + item * s.n);
      for (std::int64_t j = item * s.n + first; j < item * s.n + last && s.given_scales; ++j)
        s.weights[j] = 1 / s.col_scales[j];
    });
    for_each_item(type, s.count, 16 * s.n, [&](auto /*type*/, std::int64_t item) {
      std::int64_t excess = 0;
      for (std::int64_t i = 0; i < s.n; ++i) excess += s.excess(item, i);
      for (std::int64_t j = 0; j < s.n; ++j) s.col_scales[item * s.n + j] = s.col_scale(item, j, excess);
    });
    for_each_band(type, s, band_rows, s.n, [&]<class T>(T, std::int64_t item, std::int64_t first, std::int64_t last) {
      scale_rows<T>(s, item, first, last);
    });
  }

  void start(const Call& /*call*/, DType type, const LargeSystems& s) const override {
    for_each_band(type, s, 16, s.width, [&]<class T>(T, std::int64_t item, std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) start_line<T>(s, item, i);
    });
  }

  void finish(const Call& /*call*/, DType type, const LargeSystems& s) const override {
    for_each_band(type, s, 16, s.n + s.width,
                  [&]<class T>(T, std::int64_t item, std::int64_t first, std::int64_t last) {
                    for (std::int64_t i = first; i < last; ++i) finish_line<T>(s, item, i);
                  });
    with_field_type(type, [&]<class T>(T) {
      for (std::int64_t item = 0; item < s.count; ++item) {
        LargeSystems::Summary all;
        for (std::int64_t i = 0; i < s.n; ++i) all = all + s.summary(item, i);
        s.screen<T>(item, all);
      }
    });
  }
};

const Provide<SystemKernels, CpuSystemKernels> provide_system_kernels;

}  // namespace
}  // namespace gable::detail
