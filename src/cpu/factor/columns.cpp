// Highway compiles this file once for each instruction set, and the compiler vectorises its plain loops.
#include "cpu/factor/columns.hpp"

#include <algorithm>
#include <bit>

#include "cpu/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/factor/columns.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gable::detail::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Magnitudes are in the order of their bits, whose maxima vectorise where those of floating-point numbers do not.
template <class T>
using Bits = std::conditional_t<is_same<real_t<T>, float>, int32_t, int64_t>;

template <class T>
HWY_INLINE Bits<T> size_bits(T x) {
  return std::bit_cast<Bits<T>>(taxicab(x));
}

template <class T>
void col_peaks_of(const ColumnBlock& a, int64_t reach, double* peaks) {
  for (int64_t j = 0; j < a.cols; ++j) {
    const T* column = static_cast<const T*>(a.corner) + j * a.lead;
    const int64_t rows = std::min(a.rows, j + reach + 1);
    Bits<T> most = 0;
    for (int64_t i = 0; i < rows; ++i) most = std::max(most, size_bits(column[i]));
    peaks[j] = std::bit_cast<real_t<T>>(most);
  }
}

template <class T>
void row_peaks_of(const ColumnBlock& a, double* peaks) {
  const int64_t rows = a.rows;
  Bits<T> most[most_band_rows];
  std::fill_n(most, rows, 0);
  for (int64_t j = 0; j < a.cols; ++j) {
    const T* column = static_cast<const T*>(a.corner) + j * a.lead;
    for (int64_t i = 0; i < rows; ++i) most[i] = std::max(most[i], size_bits(column[i]));
  }
  for (int64_t i = 0; i < rows; ++i) peaks[i] = std::bit_cast<real_t<T>>(most[i]);
}

/// In the precision of `Number`.
template <class Number, class T>
HWY_INLINE void scale_in(const ColumnBlock& a, const double* col_scales, double* row_scales) {
  using Real = real_t<Number>;
  const int64_t rows = a.rows;
  Real scales[most_band_rows];
  std::fill_n(scales, rows, 0);
  for (int64_t j = 0; j < a.cols; ++j) {
    const T* column = static_cast<const T*>(a.corner) + j * a.lead;
    const auto scale = static_cast<Real>(col_scales[j]);
    for (int64_t i = 0; i < rows; ++i) scales[i] += taxicab(static_cast<Number>(column[i]) * scale);
  }
  if constexpr (!is_same<Number, wide_t<T>>) {
    const auto in_range = [](Real sum) { return sum > faintest_row<Real> && sum < 1 / faintest_row<Real>; };
    if (!std::all_of(scales, scales + rows, in_range)) return scale_in<wide_t<T>, T>(a, col_scales, row_scales);
  }
  for (int64_t i = 0; i < rows; ++i) scales[i] = static_cast<Real>(row_scales[i] = row_scale_for(scales[i]));
  for (int64_t j = 0; j < a.cols; ++j) {
    T* column = static_cast<T*>(a.corner) + j * a.lead;
    const auto scale = static_cast<Real>(col_scales[j]);
    for (int64_t i = 0; i < rows; ++i) column[i] = static_cast<T>(static_cast<Number>(column[i]) * scale * scales[i]);
  }
}

template <class T>
void scale_rows_of(const ColumnBlock& a, const double* col_scales, double* row_scales) {
  const auto fits = [](double scale) { return scale > faintest_row<float> && scale < 1 / faintest_row<float>; };
  std::all_of(col_scales, col_scales + a.cols, fits) ? scale_in<T, T>(a, col_scales, row_scales)
                                                     : scale_in<wide_t<T>, T>(a, col_scales, row_scales);
}

/// Counts rows and columns in the direction of the sweep, which is `Step`. It solves for a few unknowns at a time, and
/// then takes those out of each later row of `y` at once.
template <class T, int Step>
void sweep_probes(const ColumnBlock& a, bool unit, T* y) {
  constexpr int together = 8;
  const hn::CappedTag<T, probe_columns> tag;
  const int64_t n = a.rows, lead = a.lead, last = Step > 0 ? 0 : n - 1;
  const T* l = static_cast<const T*>(a.corner) + last * (lead + 1);
  for (int64_t first = 0; first < n; first += together) {
    const int64_t end = std::min(first + together, n);
    for (std::size_t c = 0; c < probe_columns; c += hn::Lanes(tag)) {
      T* const rows = y + last * probe_columns + c;
      for (int64_t i = first; i < end; ++i) {
        auto rest = hn::LoadU(tag, rows + Step * i * probe_columns);
        for (int64_t j = first; j < i; ++j) {
          rest = hn::NegMulAdd(hn::Set(tag, l[Step * (j * lead + i)]), hn::LoadU(tag, rows + Step * j * probe_columns),
                               rest);
        }
        hn::StoreU(unit ? rest : hn::Div(rest, hn::Set(tag, l[Step * i * (lead + 1)])), tag,
                   rows + Step * i * probe_columns);
      }
      if (end == n) continue;
      hn::Vec<decltype(tag)> known[together];
      for (int k = 0; k < together; ++k) known[k] = hn::LoadU(tag, rows + Step * (first + k) * probe_columns);
      for (int64_t i = end; i < n; ++i) {
        auto sum = hn::Zero(tag);
        for (int k = 0; k < together; ++k)
          sum = hn::MulAdd(hn::Set(tag, l[Step * ((first + k) * lead + i)]), known[k], sum);
        T* const row = rows + Step * i * probe_columns;
        hn::StoreU(hn::Sub(hn::LoadU(tag, row), sum), tag, row);
      }
    }
  }
}

}  // namespace

#define GABLE_BY_TYPE(function, ...)                                                              \
  (is_complex(a.type) ? (a.type == DType::complex64 ? function<complex64> : function<complex128>) \
                      : (a.type == DType::float32 ? function<float> : function<double>))(a, __VA_ARGS__)

void col_peaks_for(const ColumnBlock& a, int64_t reach, double* peaks) { GABLE_BY_TYPE(col_peaks_of, reach, peaks); }
void row_peaks_for(const ColumnBlock& a, double* peaks) { GABLE_BY_TYPE(row_peaks_of, peaks); }
void scale_rows_for(const ColumnBlock& a, const double* col_scales, double* row_scales) {
  GABLE_BY_TYPE(scale_rows_of, col_scales, row_scales);
}

#undef GABLE_BY_TYPE

void sweep_probes_for(const ColumnBlock& a, Triangle triangle, bool unit, void* y) {
  const bool lower = triangle == Triangle::lower;
  if (a.type == DType::float32)
    return (lower ? sweep_probes<float, 1> : sweep_probes<float, -1>)(a, unit, static_cast<float*>(y));
  (lower ? sweep_probes<double, 1> : sweep_probes<double, -1>)(a, unit, static_cast<double*>(y));
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gable::detail::cpu {

HWY_EXPORT(col_peaks_for);
HWY_EXPORT(row_peaks_for);
HWY_EXPORT(scale_rows_for);
HWY_EXPORT(sweep_probes_for);

void find_col_peaks(const ColumnBlock& a, std::int64_t reach, double* peaks) {
  HWY_DYNAMIC_DISPATCH(col_peaks_for)(a, reach, peaks);
}
void find_row_peaks(const ColumnBlock& a, double* peaks) { HWY_DYNAMIC_DISPATCH(row_peaks_for)(a, peaks); }
void scale_rows(const ColumnBlock& a, const double* col_scales, double* row_scales) {
  HWY_DYNAMIC_DISPATCH(scale_rows_for)(a, col_scales, row_scales);
}
void solve_for_probes(const ColumnBlock& a, Triangle triangle, bool unit, void* y) {
  HWY_DYNAMIC_DISPATCH(sweep_probes_for)(a, triangle, unit, y);
}

}  // namespace gable::detail::cpu
#endif
