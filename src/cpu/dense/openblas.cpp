#include "cpu/dense/openblas.hpp"

#include <dlfcn.h>

#include <limits>

#include "families/blas.hpp"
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

/// A factor that converts to a real number, or to the address of a complex one of `type`.
class CblasNumber {
 public:
  CblasNumber(Coefficient factor, DType type)
      : double_{factor.value, factor.imag},
        single_{static_cast<float>(factor.value), static_cast<float>(factor.imag)},
        type_(type) {}

  operator double() const { return double_[0]; }
  operator const void*() const { return type_ == DType::complex64 ? static_cast<const void*>(single_) : double_; }

 private:
  double double_[2];
  float single_[2];
  DType type_;
};

template <class Argument>
Argument for_cblas(Argument argument, DType /*type*/) {
  return argument;
}
CblasNumber for_cblas(Coefficient factor, DType type) { return {factor, type}; }

/// Sizes narrow here, and the fronts keep them within the limit.
template <class Routine, class... Arguments>
void run_cblas(const Routine& forms, DType type, const Arguments&... arguments) {
  const OpenBlasCaller caller;
  forms(type, CblasColMajor, for_cblas(arguments, type)...);
}

#define GABLE_CBLAS(real, complex)                                                                  \
  Forms {                                                                                           \
    GABLE_OPENBLAS(cblas_s##real), GABLE_OPENBLAS(cblas_d##real), GABLE_OPENBLAS(cblas_c##complex), \
        GABLE_OPENBLAS(cblas_z##complex)                                                            \
  }

struct OpenBlas final : Blas {
  static CBLAS_TRANSPOSE op(const BlasMatrix& a) {
    return a.conjugated ? CblasConjTrans : a.transposed ? CblasTrans : CblasNoTrans;
  }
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

  void gemm(const Call& /*call*/, std::int64_t count, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b,
            Coefficient beta, const BlasMatrix& c) const override {
    const auto forms = GABLE_CBLAS(gemm, gemm);
    // OpenBLAS keeps a product of up to this many terms on one thread, so the items can share the threads instead.
    const double serial_terms = is_complex(c.type) ? 1 << 15 : 1 << 18;
    const double terms = static_cast<double>(c.rows) * static_cast<double>(c.cols) * static_cast<double>(a.cols);
    const auto grain = terms > serial_terms ? count : static_cast<std::int64_t>(4 * serial_terms / terms);
    parallel_ranges(count, grain, [&](std::int64_t first, std::int64_t last) {
      const OpenBlasCaller caller;  // once for all of the task's items
      for (std::int64_t i = first; i < last; ++i) {
        run_cblas(forms, c.type, op(a), op(b), c.rows, c.cols, a.cols, alpha, item(a, i), a.lead, item(b, i), b.lead,
                  beta, item(c, i), c.lead);
      }
    });
  }

  void gemv(const Call& /*call*/, Coefficient alpha, const BlasMatrix& a, BlasVector x, Coefficient beta,
            BlasVector y) const override {
    run_cblas(GABLE_CBLAS(gemv, gemv), a.type, op(a), a.stored_rows(), a.stored_cols(), alpha, a.data, a.lead, x.data,
              x.stride, cleared(beta, y, a.rows, a.type), y.data, y.stride);
  }

  void symm(const Call& /*call*/, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b,
            Coefficient beta, const BlasMatrix& c) const override {
    const auto run = [&](const auto& forms) {
      run_cblas(forms, a.type, hand(side), fill(a), c.rows, c.cols, alpha, a.data, a.lead, b.data, b.lead, beta, c.data,
                c.lead);
    };
    a.hermitian ? run(GABLE_CBLAS(symm, hemm)) : run(GABLE_CBLAS(symm, symm));
  }

  void symv(const Call& /*call*/, Coefficient alpha, const BlasTriangle& a, BlasVector x, Coefficient beta,
            BlasVector y) const override {
    run_cblas(GABLE_CBLAS(symv, hemv), a.type, fill(a), a.rows, alpha, a.data, a.lead, x.data, x.stride,
              cleared(beta, y, a.rows, a.type), y.data, y.stride);
  }

  void syrk(const Call& /*call*/, Coefficient alpha, const BlasMatrix& a, Coefficient beta,
            const BlasTriangle& c) const override {
    const auto run = [&](const auto& forms) {
      run_cblas(forms, a.type, fill(c), op(a), a.rows, a.cols, alpha, a.data, a.lead, beta, c.data, c.lead);
    };
    c.hermitian ? run(GABLE_CBLAS(syrk, herk)) : run(GABLE_CBLAS(syrk, syrk));
  }

  void syr(const Call& /*call*/, Coefficient alpha, BlasVector x, const BlasTriangle& c) const override {
    run_cblas(GABLE_CBLAS(syr, her), c.type, fill(c), c.rows, alpha, x.data, x.stride, c.data, c.lead);
  }

  void syr2k(const Call& /*call*/, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b, Coefficient beta,
             const BlasTriangle& c) const override {
    const auto run = [&](const auto& forms) {
      run_cblas(forms, a.type, fill(c), op(a), a.rows, a.cols, alpha, a.data, a.lead, b.data, b.lead, beta, c.data,
                c.lead);
    };
    c.hermitian ? run(GABLE_CBLAS(syr2k, her2k)) : run(GABLE_CBLAS(syr2k, syr2k));
  }

  void syr2(const Call& /*call*/, Coefficient alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const override {
    run_cblas(GABLE_CBLAS(syr2, her2), c.type, fill(c), c.rows, alpha, x.data, x.stride, y.data, y.stride, c.data,
              c.lead);
  }

  void trmm(const Call& /*call*/, Side side, Coefficient alpha, const BlasTriangle& a,
            const BlasMatrix& b) const override {
    run_cblas(GABLE_CBLAS(trmm, trmm), a.type, hand(side), fill(a), op(a), diag(a), b.rows, b.cols, alpha, a.data,
              a.lead, b.data, b.lead);
  }

  void trsm(const Call& /*call*/, Side side, Coefficient alpha, const BlasTriangle& a,
            const BlasMatrix& b) const override {
    run_cblas(GABLE_CBLAS(trsm, trsm), a.type, hand(side), fill(a), op(a), diag(a), b.rows, b.cols, alpha, a.data,
              a.lead, b.data, b.lead);
  }

  void trmv(const Call& /*call*/, const BlasTriangle& a, BlasVector x) const override {
    run_cblas(GABLE_CBLAS(trmv, trmv), a.type, fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data, x.stride);
  }

  void trsv(const Call& /*call*/, const BlasTriangle& a, BlasVector x) const override {
    run_cblas(GABLE_CBLAS(trsv, trsv), a.type, fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data, x.stride);
  }

  /// The beta to pass. The vector routines apply it with scal, which in some versions keeps a NaN when it is 0.
  static Coefficient cleared(Coefficient beta, BlasVector y, std::int64_t size, DType type) {
    if (!beta.is(0)) return beta;
    const std::int64_t parts = is_complex(type) ? 2 : 1;
    const auto clear = [&](auto* data) {
      for (std::int64_t part = 0; part < parts; ++part) {
        for (std::int64_t i = 0; i < size; ++i) data[i * y.stride * parts + part] = 0;
      }
    };
    real_type(type) == DType::float32 ? clear(static_cast<float*>(y.data)) : clear(static_cast<double*>(y.data));
    return {1};
  }
};

#undef GABLE_CBLAS

const Provide<Blas, OpenBlas> provide_openblas;

}  // namespace
}  // namespace gable::detail
