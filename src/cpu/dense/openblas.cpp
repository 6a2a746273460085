#include "cpu/dense/openblas.hpp"

#include <dlfcn.h>

#include <limits>

#include "ops/dense/vendor.hpp"
#include "portable/base.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {

void* openblas_symbol(const char* name) {
  static void* const library = [] {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&openblas_get_config), &info);
    return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) fail<DeviceError>("cpu: OpenBLAS has no {}", name);
  return symbol;
}

namespace {

/// The float and double forms of a CBLAS routine. Sizes narrow here, and the fronts keep them within the limit.
template <class Single, class Double>
struct CblasRoutine {
  Single* single;
  Double* twice;

  template <class... Arguments>
  void operator()(DType type, const Arguments&... arguments) const {
    match_openblas_threads();
    type == DType::float32 ? single(CblasColMajor, arguments...) : twice(CblasColMajor, arguments...);
  }
};
template <class Single, class Double>
CblasRoutine(Single*, Double*) -> CblasRoutine<Single, Double>;

#define GABLE_CBLAS(name) \
  static const CblasRoutine run { GABLE_OPENBLAS(cblas_s##name), GABLE_OPENBLAS(cblas_d##name) }

struct OpenBlas final : Blas {
  static CBLAS_TRANSPOSE op(const BlasMatrix& a) { return a.transposed ? CblasTrans : CblasNoTrans; }
  static CBLAS_UPLO fill(const BlasTriangle& a) { return a.stored == Triangle::lower ? CblasLower : CblasUpper; }
  static CBLAS_DIAG diag(const BlasTriangle& a) { return a.unit ? CblasUnit : CblasNonUnit; }
  static CBLAS_SIDE hand(Side side) { return side == Side::left ? CblasLeft : CblasRight; }
  static BlasData item(const BlasMatrix& a, std::int64_t i) {
    if (a.listed) return {static_cast<void**>(a.data.address)[i]};
    return {static_cast<std::byte*>(a.data.address) + i * a.item_stride * size_of(a.type)};
  }

  BlasLimits limits() const override {
    return {.largest_index = std::numeric_limits<blasint>::max(),
            .longest_sum = 1 << 13,
            .longest_gemv = 1 << 13,
            .narrowest_syrk = 0,
            .narrowest_double_syrk = 0};
  }

  void gemm(const Call& /*call*/, std::int64_t count, double alpha, const BlasMatrix& a, const BlasMatrix& b,
            double beta, const BlasMatrix& c) const override {
    GABLE_CBLAS(gemm);
    // OpenBLAS keeps a product of up to this many terms on one thread, so the items can share the threads instead.
    constexpr double serial_terms = 1 << 18;
    const double terms = static_cast<double>(c.rows) * static_cast<double>(c.cols) * static_cast<double>(a.cols);
    const auto grain = terms > serial_terms ? count : static_cast<std::int64_t>(4 * serial_terms / terms);
    match_openblas_threads();  // before the tasks, in which it then has nothing to change
    parallel_ranges(count, grain, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) {
        run(c.type, op(a), op(b), c.rows, c.cols, a.cols, alpha, item(a, i), a.lead, item(b, i), b.lead, beta,
            item(c, i), c.lead);
      }
    });
  }

  void gemv(const Call& /*call*/, double alpha, const BlasMatrix& a, BlasVector x, double beta,
            BlasVector y) const override {
    GABLE_CBLAS(gemv);
    run(a.type, op(a), a.stored_rows(), a.stored_cols(), alpha, a.data, a.lead, x.data, x.stride,
        cleared(beta, y, a.rows, a.type), y.data, y.stride);
  }

  void symm(const Call& /*call*/, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b, double beta,
            const BlasMatrix& c) const override {
    GABLE_CBLAS(symm);
    run(a.type, hand(side), fill(a), c.rows, c.cols, alpha, a.data, a.lead, b.data, b.lead, beta, c.data, c.lead);
  }

  void symv(const Call& /*call*/, double alpha, const BlasTriangle& a, BlasVector x, double beta,
            BlasVector y) const override {
    GABLE_CBLAS(symv);
    run(a.type, fill(a), a.rows, alpha, a.data, a.lead, x.data, x.stride, cleared(beta, y, a.rows, a.type), y.data,
        y.stride);
  }

  void syrk(const Call& /*call*/, double alpha, const BlasMatrix& a, double beta,
            const BlasTriangle& c) const override {
    GABLE_CBLAS(syrk);
    run(a.type, fill(c), op(a), a.rows, a.cols, alpha, a.data, a.lead, beta, c.data, c.lead);
  }

  void syr(const Call& /*call*/, double alpha, BlasVector x, const BlasTriangle& c) const override {
    GABLE_CBLAS(syr);
    run(c.type, fill(c), c.rows, alpha, x.data, x.stride, c.data, c.lead);
  }

  void syr2k(const Call& /*call*/, double alpha, const BlasMatrix& a, const BlasMatrix& b, double beta,
             const BlasTriangle& c) const override {
    GABLE_CBLAS(syr2k);
    run(a.type, fill(c), op(a), a.rows, a.cols, alpha, a.data, a.lead, b.data, b.lead, beta, c.data, c.lead);
  }

  void syr2(const Call& /*call*/, double alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const override {
    GABLE_CBLAS(syr2);
    run(c.type, fill(c), c.rows, alpha, x.data, x.stride, y.data, y.stride, c.data, c.lead);
  }

  void trmm(const Call& /*call*/, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    GABLE_CBLAS(trmm);
    run(a.type, hand(side), fill(a), op(a), diag(a), b.rows, b.cols, alpha, a.data, a.lead, b.data, b.lead);
  }

  void trsm(const Call& /*call*/, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    GABLE_CBLAS(trsm);
    run(a.type, hand(side), fill(a), op(a), diag(a), b.rows, b.cols, alpha, a.data, a.lead, b.data, b.lead);
  }

  void trmv(const Call& /*call*/, const BlasTriangle& a, BlasVector x) const override {
    GABLE_CBLAS(trmv);
    run(a.type, fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data, x.stride);
  }

  void trsv(const Call& /*call*/, const BlasTriangle& a, BlasVector x) const override {
    GABLE_CBLAS(trsv);
    run(a.type, fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data, x.stride);
  }

  /// The beta to pass. The vector routines apply it with scal, which in some versions keeps a NaN when it is 0.
  static double cleared(double beta, BlasVector y, std::int64_t size, DType type) {
    if (beta != 0) return beta;
    const auto clear = [&](auto* data) {
      for (std::int64_t i = 0; i < size; ++i) data[i * y.stride] = 0;
    };
    type == DType::float32 ? clear(static_cast<float*>(y.data)) : clear(static_cast<double*>(y.data));
    return 1;
  }
};

#undef GABLE_CBLAS

const Provide<Blas, OpenBlas> provide_openblas;

}  // namespace
}  // namespace gable::detail
