#include "gpu/dense_product.hpp"

#include <cmath>
#include <limits>

#include "harness/data.hpp"
#include "harness/timing.hpp"
#include "harness/vendor.hpp"

namespace gable::bench {
namespace {

/// Random items, laid out as a case asks.
template <class T>
struct DenseOperand {
  Vector<T> storage;
  BatchView<T> items;

  DenseOperand(const DenseProduct& p, std::int64_t rows, std::int64_t cols)
      : storage(random_vector<T>(p.count * rows * cols + p.offset, default_device())),
        items(p.layout == Layout::row_major ? elements(p).reshaped(p.count, rows, cols)
                                            : elements(p).reshaped(p.count, cols, rows).t()) {}

  VectorView<T> elements(const DenseProduct& p) { return storage.segment(p.offset, storage.size() - p.offset); }
};

/// Contiguous items as cuBLAS's arguments.
template <class T>
struct ColumnMajor {
  explicit ColumnMajor(const BatchView<T>& a)
      : is_turned(a.rows() > 1 && a.cols() > 1 && a.row_stride() != 1),
        op(is_turned ? CUBLAS_OP_T : CUBLAS_OP_N),
        rows(is_turned ? a.cols() : a.rows()),
        cols(is_turned ? a.rows() : a.cols()),
        data(a.data()) {}

  bool is_turned;
  cublasOperation_t op;
  int rows, cols;  ///< as stored
  T* data;
};

/// c = a b + beta c by the routine that cuBLAS has for the shape.
template <class T>
Job vendor_gemm(const BatchView<T>& a, const BatchView<T>& b, T beta, const BatchView<T>& c) {
  const int count = c.count(), m = c.rows(), n = c.cols(), k = a.cols();
  if (ColumnMajor(c).is_turned || (m == 1 && n > 1)) return vendor_gemm(b.t(), a.t(), beta, c.t());
  return [=, a = ColumnMajor(a), b = ColumnMajor(b), c = c.data(), one = T{1}] {
    if (n == 1 && count == 1) {
      check(for_type<T>(cublasSgemv, cublasDgemv)(cublas(), a.op, a.rows, a.cols, &one, a.data, a.rows, b.data, 1,
                                                  &beta, c, 1));
    } else if (n == 1) {
      check(for_type<T>(cublasSgemvStridedBatched, cublasDgemvStridedBatched)(
          cublas(), a.op, a.rows, a.cols, &one, a.data, a.rows, m * k, b.data, 1, k, &beta, c, 1, m, count));
    } else if (count == 1) {
      check(for_type<T>(cublasSgemm, cublasDgemm)(cublas(), a.op, b.op, m, n, k, &one, a.data, a.rows, b.data, b.rows,
                                                  &beta, c, m));
    } else {
      check(for_type<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched)(cublas(), a.op, b.op, m, n, k, &one,
                                                                              a.data, a.rows, m * k, b.data, b.rows,
                                                                              k * n, &beta, c, m, m * n, count));
    }
  };
}

/// cuBLAS's syrk takes a thousand times as long as its gemm on tall matrices, so one run decides whether it competes.
template <class T>
void consider_syrk(Case& c, const BatchView<T>& a, T* out, std::vector<Baseline>& baselines) {
  const Job syrk = [out, n = static_cast<int>(a.rows()), k = static_cast<int>(a.cols()), a = ColumnMajor(a)] {
    const T one = 1, zero = 0;
    check(for_type<T>(cublasSsyrk, cublasDsyrk)(cublas(), CUBLAS_FILL_MODE_LOWER, a.op, n, k, &one, a.data, a.rows,
                                                &zero, out, n));
  };
  const Timer timer{c.device(), Clock::device};
  const double by_gemm = timer.sample(baselines[0].run, 2).back(), by_syrk = timer.sample(syrk, 1).back();
  c.count("syrk_ms", by_syrk * 1e3);
  if (by_syrk < 20 * by_gemm) baselines.push_back({"cuBLAS syrk", syrk});
}

template <class T>
Job gable_product(const DenseProduct& p, const BatchView<T>& a, const BatchView<T>& b, const BatchView<T>& c) {
  if (p.count > 1) return [=] { gemm(1, a, b, p.beta, c); };
  if (p.form == DenseProduct::gram) return [p, a = a[0], c = c[0]] { syrk(1, a, p.beta, c); };
  if (p.n == 1) return [p, a = a[0], x = b[0].col(0), y = c[0].col(0)] { gemv(1, a, x, p.beta, y); };
  return [p, a = a[0], b = b[0], c = c[0]] { gemm(1, a, b, p.beta, c); };
}

template <class T>
void measure_product(Case& c, const DenseProduct& p) {
  const bool is_plain = p.form == DenseProduct::plain, is_gram = p.form == DenseProduct::gram;
  DenseOperand<T> left(p, is_plain ? p.m : p.k, is_plain ? p.k : p.m);
  DenseOperand<T> right(p, is_gram ? 1 : p.turns_b ? p.n : p.k, p.turns_b ? p.k : p.n);
  DenseOperand<T> out(p, p.m, p.n), expected(p, p.m, p.n);
  const BatchView<T> a = is_plain ? left.items : left.items.t();
  const BatchView<T> b = is_gram ? left.items : p.turns_b ? right.items.t() : right.items;

  const T beta = p.beta, start = beta == 0 ? std::numeric_limits<T>::quiet_NaN() : 1;
  expected.storage = start;
  vendor_gemm(a, b, beta, expected.items)();
  std::vector<Baseline> baselines = {{"cuBLAS", vendor_gemm(a, b, beta, out.items)}};
  if (p.tries_syrk) consider_syrk(c, a, out.items.data(), baselines);

  const double elements = a.size() + (is_gram ? 0 : b.size()) + out.items.size() * (beta == 0 ? 1 : 2);
  c.measure({.gable = gable_product(p, a, b, out.items),
             .baselines = baselines,
             .bytes = elements * sizeof(T),
             .flops = (is_gram ? 1.0 : 2.0) * out.items.size() * p.k,
             .prepare = [&] { out.storage = start; },
             .error = [&] { return relative_error(out.elements(p), expected.elements(p)); },
             // Two roundings of one sum. cuBLAS's is the worse over long ones.
             .tolerance = std::numeric_limits<T>::epsilon() * std::max(16.0, std::sqrt(p.k))});
}

}  // namespace

void DenseProduct::operator()(Case& c) const {
  is_double ? measure_product<double>(c, *this) : measure_product<float>(c, *this);
}

}  // namespace gable::bench
