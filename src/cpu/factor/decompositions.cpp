// Picks the CPU's method for each decomposition. Items so small that a call of LAPACK costs more than their arithmetic
// are worked on in a local copy.
#include <cmath>

#include "cpu/factor/each_item.hpp"
#include "cpu/factor/in_lanes.hpp"
#include "families/vendor_lapack.hpp"
#include "portable/careful_fit.hpp"

namespace gable::detail {
namespace {

template <class T>
std::int32_t cholesky_item(int n, ItemElements<T> a, ItemElements<T> result) {
  SmallMatrix<T> l;
  std::int32_t status = 0;
  for (int j = 0; j < n; ++j) {
    const auto reduced = [&](int i) {
      T sum = a.value(i, j);
      for (int k = 0; k < j; ++k) sum -= l[i][k] * conj(l[j][k]);
      return sum;
    };
    const real_t<T> pivot = real_part(reduced(j));
    if (status == 0 && !(pivot > 0 && std::isfinite(pivot))) status = j + 1;
    l[j][j] = std::sqrt(pivot);
    for (int i = j + 1; i < n; ++i) l[i][j] = reduced(i) / real_part(l[j][j]);
  }
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) result(i, j) = j <= i ? l[i][j] : T{};
  }
  return status;
}

template <class T>
std::int32_t lu_item(int n, ItemElements<T> a, ItemElements<T> result, std::int32_t* order) {
  SmallMatrix<T> rows;
  for (int i = 0; i < n; ++i) {
    order[i] = i;
    for (int j = 0; j < n; ++j) rows[i][j] = a(i, j);
  }
  std::int32_t status = 0;
  for (int k = 0; k < n; ++k) {
    int best = k;
    for (int i = k + 1; i < n; ++i) {
      const real_t<T> size = taxicab(rows[order[i]][k]);
      if (size > taxicab(rows[order[best]][k]) || std::isnan(size)) best = i;
    }
    std::swap(order[k], order[best]);
    const T* top = rows[order[k]];
    const bool is_finite = std::isfinite(real_part(top[k])) && std::isfinite(imag_part(top[k]));
    if (status == 0 && (top[k] == T{} || !is_finite)) status = k + 1;
    for (int i = k + 1; i < n && top[k] != T{}; ++i) {
      T* row = rows[order[i]];
      const T multiplier = row[k] /= top[k];
      for (int j = k + 1; j < n; ++j) row[j] -= multiplier * top[j];
    }
    for (int j = 0; j < n; ++j) result(k, j) = top[j];
  }
  return status;
}

struct CpuLapack final : Lapack {
  Factors cholesky(const Call& call, const Operand& a) const override {
    if (a.rows() > largest_small_order) return by_vendor::cholesky(call, a);
    Factors f = room_for_cholesky(a);
    const int n = static_cast<int>(a.rows());
    for_each_item(a.type, a.count(), n * n * n, [&]<class T>(T, std::int64_t item) {
      integers_of(f.status)[item] = cholesky_item<T>(n, {a, item}, {f.matrix.operand, item});
    });
    return f;
  }

  Factors lu(const Call& call, const Operand& a) const override {
    if (a.rows() > largest_small_order) return by_vendor::lu(call, a);
    Factors f = room_for_lu(a);
    const int n = static_cast<int>(a.rows());
    for_each_item(a.type, a.count(), n * n * n, [&]<class T>(T, std::int64_t item) {
      integers_of(f.status)[item] = lu_item<T>(n, {a, item}, {f.matrix.operand, item}, integers_of(f.extra) + item * n);
    });
    return f;
  }

  void lu_in_place(const Call& call, const Operand& a, std::int32_t* permutation) const override {
    if (a.rows() > largest_small_order) return by_vendor::lu_in_place(call, a, permutation);
    const int n = static_cast<int>(a.rows());
    for_each_item(a.type, a.count(), n * n * n,
                  [&]<class T>(T, std::int64_t item) { lu_item<T>(n, {a, item}, {a, item}, permutation + item * n); });
  }

  Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside) const override {
    return cpu::suits_lanes(a) && beside.data == nullptr ? cpu::qr_in_lanes(a, q) : by_vendor::qr(call, a, q, beside);
  }
  Spectrum eigh(const Call& call, const Operand& a, Vectors vectors, Checking /*checked*/) const override {
    return cpu::suits_lanes(a) ? cpu::eigh_in_lanes(a, vectors) : by_vendor::eigh(call, a, vectors);
  }
  Spectrum svd(const Call& call, const Operand& a, Vectors vectors, Checking /*checked*/) const override {
    return cpu::suits_lanes(a) ? cpu::svd_in_lanes(a, vectors) : by_vendor::svd(call, a, vectors);
  }

  bool try_small_fits(const Call& /*call*/, const Operand& a, const Fits& fits) const override {
    if (!cpu::suits_lanes(a) || fits.cols > cpu::most_lane_sides) return false;
    cpu::fit_in_lanes(a.type, fits);
    return true;
  }

  void settle_fits(const Call& call, DType type, const Fits& fits) const override {
    for_each_item(type, fits.count, fits.rows * fits.n, [&]<class T>(T, std::int64_t item) {
      if (fits.status[item] != Verdict::doubtful) return;
      const Buffer workspace = call.scratch(careful_fit_elements(fits) * sizeof(wide_t<T>));
      fits.report(item, CarefulFit<T, OneThread>(fits, item, static_cast<wide_t<T>*>(workspace.data()), {}).run());
    });
  }
};

const Provide<Lapack, CpuLapack> provide_cpu_lapack;

}  // namespace
}  // namespace gable::detail
