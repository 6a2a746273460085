// Substitution for items so small that a call of BLAS costs more than their arithmetic, and the steps around LAPACK's
// LU.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/factor/columns.hpp"
#include "cpu/factor/each_item.hpp"

namespace gable::detail {
namespace {

// Columns [first, first + cols) of one item.
template <class T>
void substitute_columns(const Substitution& s, std::int64_t item, std::int64_t first, int cols) {
  const int n = static_cast<int>(s.a.rows());
  const ItemElements<T> lower(s.a, item), upper(s.mirrored ? adjoint(s.a) : s.a, item), result(s.x, item);
  const T alpha = s.alpha.as<T>();
  SmallMatrix<T> x;
  for (int i = 0; i < n; ++i) {
    const int source = s.permutation != nullptr ? s.permutation[item * n + i] : i;
    for (int c = 0; c < cols; ++c) {
      x[i][c] = s.b.data == nullptr ? T(source == first + c) : alpha * ItemElements<T>(s.b, item)(source, first + c);
    }
  }
  // Row i, once rows [begin, end) are known.
  const auto solve_row = [&](ItemElements<T> a, Sweep sweep, int i, int begin, int end) {
    for (int k = begin; k < end; ++k) {
      const T element = a.value(i, k);
      for (int c = 0; c < cols; ++c) x[i][c] -= element * x[k][c];
    }
    for (int c = 0; c < cols && sweep == Sweep::stored; ++c) x[i][c] /= a.value(i, i);
  };
  for (int i = 0; i < n && s.lower != Sweep::none; ++i) solve_row(lower, s.lower, i, 0, i);
  for (int i = n - 1; i >= 0 && s.upper != Sweep::none; --i) solve_row(upper, s.upper, i, i + 1, n);
  for (int i = 0; i < n; ++i) {
    for (int c = 0; c < cols; ++c) result(i, first + c) = x[i][c];
  }
}

struct CpuFactorKernels final : FactorKernels {
  bool takes(const Call& /*call*/, const Operand& x) const override { return suits_small_kernels(x); }

  void substitute(const Call& /*call*/, const Substitution& s) const override {
    const std::int64_t cols = s.x.cols();
    for_each_item(s.x.type, s.x.count(), s.a.rows() * s.a.rows() * cols, [&]<class T>(T, std::int64_t item) {
      for (std::int64_t first = 0; first < cols; first += largest_small_order) {
        substitute_columns<T>(s, item, first,
                              static_cast<int>(std::min<std::int64_t>(cols - first, largest_small_order)));
      }
    });
  }

  // OpenBLAS's trsm would first copy the triangle.
  std::int64_t largest_narrow_solve(const Operand& a, const Operand& x) const override {
    const bool fits = x.cols() == cpu::probe_columns && is_contiguous(x) && a.row_stride() == 1 && !is_complex(x.type);
    return fits ? x.rows() : 0;
  }

  void solve_narrow(const Call& /*call*/, const TriangularOperand& a, const Operand& x) const override {
    const std::int64_t n = x.rows();
    for_each_item(x.type, x.count(), n * n, [&]<class T>(T, std::int64_t item) {
      cpu::solve_for_probes({x.type, ItemElements<T>(a.matrix, item).data, n, n, a.matrix.col_stride()}, a.triangle,
                            a.unit, ItemElements<T>(x, item).data);
    });
  }

  void mend_extreme_pivots(const Call& /*call*/, DType type, const VendorLu& lu) const override {
    for_each_item(type, lu.count, lu.n, [&]<class T>(T, std::int64_t item) {
      const T* factors = static_cast<const T*>(lu.factors) + item * lu.n * lu.n;
      for (std::int64_t k = 0; k < lu.n; ++k) {
        if (is_extreme(factors[k * (lu.n + 1)])) return factor_plainly<T>(lu, item, OneThread());
      }
    });
  }

  void compose_swaps(const Call& /*call*/, std::int64_t count, std::int64_t n, const std::int32_t* swaps,
                     std::int32_t* permutation) const override {
    for (std::int64_t item = 0; item < count; ++item, swaps += n, permutation += n) {
      std::iota(permutation, permutation + n, 0);
      for (std::int64_t k = 0; k < n; ++k) {
        if (swaps[k] > k && swaps[k] <= n) std::swap(permutation[k], permutation[swaps[k] - 1]);
      }
    }
  }

  void permute_rows(const Call& /*call*/, const std::int32_t* permutation, const Operand& b,
                    const Operand& x) const override {
    for_each_item(x.type, x.count(), x.rows() * x.cols(), [&]<class T>(T, std::int64_t item) {
      const ItemElements<T> from(b, item), to(x, item);
      for (std::int64_t i = 0; i < x.rows(); ++i) {
        for (std::int64_t j = 0; j < x.cols(); ++j) to(i, j) = from(permutation[item * x.rows() + i], j);
      }
    });
  }
};

const Provide<FactorKernels, CpuFactorKernels> provide_factor_kernels;

}  // namespace
}  // namespace gable::detail
