// The steps of `solve` and `inverse`. portable/systems.hpp has the method.
#include <gable/detail/term.hpp>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "cpu/factor/columns.hpp"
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
    if constexpr (!is_complex_number<T>) {
      // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias
      typedef T Vector __attribute__((vector_size(16)));
      for (std::int64_t first = 0; first < s_.cols && s_.cols > 1; first += sizeof(Vector) / sizeof(T)) {
        solve_columns<Vector>(first);
      }
      if (s_.cols > 1) return Verdict::solved;
    }
    for (std::int64_t col = 0; col < s_.cols; ++col) solve_columns<T>(col);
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

  /// `Row` holds an element of each of some columns: it is T, or a vector of them.
  template <class Row>
  void solve_columns(std::int64_t first) const {
    constexpr int width = sizeof(Row) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)
    const int cols = width == 1 ? 1 : static_cast<int>(std::min<std::int64_t>(s_.cols - first, width));
    T elements[most][width];
    for (int i = 0; i < n(); ++i) {
      for (int c = 0; c < width; ++c) {
        const std::int64_t col = first + std::min(c, cols - 1);
        elements[i][c] = s_.b.data == nullptr ? T(rows_[i] == col) : s_.b.at<T>(item_, rows_[i], col);
      }
    }
    Row x[most];
    for (int i = 0; i < n(); ++i) {
      const T* row = lu_[rows_[i]];
      Row rest;
      std::memcpy(&rest, elements[i], sizeof rest);
      rest *= row_scales_[rows_[i]];
      for (int k = 0; k < i; ++k) rest -= row[k] * x[k];
      x[i] = rest;
    }
    for (int i = n() - 1; i >= 0; --i) {
      const T* row = lu_[rows_[i]];
      Row rest = x[i];
      for (int k = n() - 1; k > i; --k) rest -= row[k] * x[k];
      x[i] = rest / row[i];
      rest = x[i] * col_scales_[i];
      std::memcpy(elements[i], &rest, sizeof rest);
      for (int c = 0; c < width; ++c) {
        if (c < cols) s_.x.at<T>(item_, i, first + c) = elements[i][c];
      }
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

/// Of the factors, which lie by columns.
cpu::ColumnBlock block_of(DType type, const LargeSystems& s, std::int64_t item, std::int64_t top, std::int64_t bottom,
                          std::int64_t left, std::int64_t right) {
  const std::int64_t offset = item * s.factors.item + left * s.factors.col + top;
  return {type, static_cast<std::byte*>(s.factors.data) + offset * size_of(type), bottom - top, right - left,
          s.factors.col};
}

/// In a few independent chains, so that the loop vectorises.
template <class T>
double sum_of_squares(const T* x, std::int64_t count) {
  constexpr int chains = 8;
  real_t<T> parts[chains] = {};
  std::int64_t k = 0;
  for (; k + chains <= count; k += chains) {
    for (int c = 0; c < chains; ++c) parts[c] += squared_magnitude(x[k + c]);
  }
  double sum = std::accumulate(parts, parts + chains, 0.0);
  for (; k < count; ++k) sum += squared_magnitude(static_cast<wide_t<T>>(x[k]));
  if (std::isfinite(sum)) return sum;
  return std::accumulate(x, x + count, 0.0,
                         [](double s, T e) { return s + squared_magnitude(static_cast<wide_t<T>>(e)); });
}

template <class T>
void scale_row(T* to, std::int64_t to_step, const T* from, std::int64_t from_step, std::int64_t size, double scale) {
  const auto narrow = static_cast<real_t<T>>(scale);
  if (narrow == scale) {
    for (std::int64_t j = 0; j < size; ++j) to[j * to_step] = from[j * from_step] * narrow;
    return;
  }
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

template <class T>
void finish_line(const LargeSystems& s, std::int64_t item, std::int64_t i) {
  s.weights[item * s.n + i] =
      s.weight_of(sum_of_squares(&s.y.at<T>(item, i, s.first_probe()), s.width - s.first_probe()));
  if (s.b.data != nullptr) {
    return scale_row(&s.x.at<T>(item, i, 0), s.x.col, &s.y.at<T>(item, i, 0), 1, s.cols, s.col_scales[item * s.n + i]);
  }
  T* row = &s.x.at<T>(item, i, 0);
  const double *row_scales = s.row_scales + item * s.n, col_scale = s.col_scales[item * s.n + i];
  for (std::int64_t j = 0; j < s.n; ++j)
    row[j] = static_cast<T>(static_cast<wide_t<T>>(row[j]) * row_scales[j] * col_scale);
}

struct CpuSystemKernels final : SystemKernels {
  // BLAS gains nothing on so few rows, however many the columns.
  bool takes(const Call& /*call*/, const Operand& x) const override { return suits_small_kernels(x) || x.rows() <= 4; }

  void solve_small(const Call& /*call*/, const Operand& a, const Operand& /*b*/, const Operand& /*x*/,
                   const Systems& s) const override {
    for_each_item(a.type, s.count, s.n * s.n * (s.n + s.cols),
                  [&]<class T>(T, std::int64_t item) { report_from_thread(s, item, solve_small_system<T>(s, item)); });
  }

  void settle_small(const Call& /*call*/, DType type, const Systems& s) const override {
    for_each_item(type, s.count, s.n * s.n, [&]<class T>(T, std::int64_t item) {
      if (s.status[item] != Verdict::doubtful) return;
      wide_t<T> workspace[careful_solve_elements(largest_small_order)];
      report_from_thread(s, item, CarefulSolve<T, OneThread>(s, item, workspace, {}).run());
    });
  }

  void equilibrate(const Call& /*call*/, const Operand& a, const Operand& factors,
                   const LargeSystems& s) const override {
    const DType type = a.type;
    assign(factors, leaf(a));
    for_each_band(type, s, cpu::most_band_rows, s.n,
                  [&](auto /*type*/, std::int64_t item, std::int64_t first, std::int64_t last) {
                    const std::int64_t start = item * s.n;
                    cpu::find_col_peaks(block_of(type, s, item, 0, s.n, first, last), s.n, s.weights + start + first);
                    cpu::find_row_peaks(block_of(type, s, item, first, last, 0, s.n), s.peaks + start + first);
                    for (std::int64_t j = start + first; j < start + last && s.given_scales; ++j)
                      s.weights[j] = 1 / s.col_scales[j];
                  });
    for_each_item(type, s.count, 16 * s.n, [&](auto /*type*/, std::int64_t item) {
      std::int64_t excess = 0;
      for (std::int64_t i = 0; i < s.n; ++i) excess += s.excess(item, i);
      for (std::int64_t j = 0; j < s.n; ++j) s.col_scales[item * s.n + j] = s.col_scale(item, j, excess);
    });
    for_each_band(type, s, cpu::most_band_rows, s.n,
                  [&](auto /*type*/, std::int64_t item, std::int64_t first, std::int64_t last) {
                    cpu::scale_rows(block_of(type, s, item, first, last, 0, s.n), s.col_scales + item * s.n,
                                    s.row_scales + item * s.n + first);
                  });
  }

  void start(const Call& /*call*/, DType type, const LargeSystems& s) const override {
    for_each_band(type, s, 16, s.width, [&]<class T>(T, std::int64_t item, std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) start_line<T>(s, item, i);
    });
  }

  void finish(const Call& /*call*/, DType type, const LargeSystems& s) const override {
    for_each_band(
        type, s, 16, s.n + s.width, [&]<class T>(T, std::int64_t item, std::int64_t first, std::int64_t last) {
          cpu::find_col_peaks(block_of(type, s, item, 0, s.n, first, last), first, s.peaks + item * s.n + first);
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
