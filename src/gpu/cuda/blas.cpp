#include <limits>

#include "families/blas.hpp"
#include "gpu/cuda/cublas.hpp"
#include "runtime/rehearsal.hpp"

namespace gable::detail::gpu {
namespace {

/// A factor that converts to a pointer of whichever type a routine takes.
class CublasNumber {
 public:
  /// Adding 0 turns -0 into 0. Some of cuBLAS's kernels read the output unless the bits of beta are all 0.
  explicit CublasNumber(Coefficient factor)
      : single_{static_cast<float>(factor.value) + 0.0F, static_cast<float>(factor.imag) + 0.0F},
        double_{factor.value + 0.0, factor.imag + 0.0} {}

  operator const float*() const { return &single_.x; }
  operator const double*() const { return &double_.x; }
  operator const cuComplex*() const { return &single_; }
  operator const cuDoubleComplex*() const { return &double_; }

 private:
  cuComplex single_;
  cuDoubleComplex double_;
};

/// An array of addresses that converts likewise.
struct CublasList {
  void* addresses;

  template <class T>
  operator T* const*() const {
    return static_cast<T* const*>(addresses);
  }
};

#define GABLE_CUBLAS(real, complex) \
  Forms { cublasS##real##_64, cublasD##real##_64, cublasC##complex##_64, cublasZ##complex##_64 }

struct Cublas final : Blas {
  using Number = CublasNumber;

  template <class Routine, class... Arguments>
  static void run(const Call& call, DType type, const Routine& forms, const Arguments&... arguments) {
    if (!Rehearsal::is_dry()) check(forms(type, cublas(call, type), arguments...), call.operation());
  }

  static cublasOperation_t op(const BlasMatrix& a) {
    return a.conjugated ? CUBLAS_OP_C : a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  }
  static cublasFillMode_t fill(const BlasTriangle& a) {
    return a.stored == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  }
  static cublasDiagType_t diag(const BlasTriangle& a) { return a.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }
  static cublasSideMode_t hand(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }

  static void gemm_of_halves(const Call& call, std::int64_t count, const float* alpha, const BlasMatrix& a,
                             const BlasMatrix& b, const float* beta, const BlasMatrix& c) {
    const cudaDataType in = cuda_type(a.type), out = cuda_type(c.type);
    const auto by = [&](auto routine, const auto&... operands) {
      check(routine(cublas(call, a.type), op(a), op(b), c.rows, c.cols, a.cols, alpha, operands..., CUBLAS_COMPUTE_32F,
                    CUBLAS_GEMM_DEFAULT),
            call.operation());
    };
    if (count == 1 && !c.listed)
      return by(cublasGemmEx_64, a.data, in, a.lead, b.data, in, b.lead, beta, c.data, out, c.lead);
    if (c.listed) {
      return by(cublasGemmBatchedEx_64, CublasList{a.data.address}, in, a.lead, CublasList{b.data.address}, in, b.lead,
                beta, CublasList{c.data.address}, out, c.lead, count);
    }
    by(cublasGemmStridedBatchedEx_64, a.data, in, a.lead, a.item_stride, b.data, in, b.lead, b.item_stride, beta,
       c.data, out, c.lead, c.item_stride, count);
  }

  BlasLimits limits() const override {
    return {.largest_index = std::numeric_limits<std::int64_t>::max(),
            .longest_sum = 1 << 17,
            .longest_gemv = std::numeric_limits<std::int64_t>::max(),
            .narrowest_syrk = 1536,
            .narrowest_double_syrk = 768,
            .multiplies_halves = true,
            .smallest_fast_ztrsm = 1024};
  }

  void gemm(const Call& call, std::int64_t count, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b,
            Coefficient beta, const BlasMatrix& c) const override {
    if (is_half(a.type)) return gemm_of_halves(call, count, Number(alpha), a, b, Number(beta), c);
    if (c.listed) {
      return run(call, c.type, GABLE_CUBLAS(gemmBatched, gemmBatched), op(a), op(b), c.rows, c.cols, a.cols,
                 Number(alpha), CublasList{a.data.address}, a.lead, CublasList{b.data.address}, b.lead, Number(beta),
                 CublasList{c.data.address}, c.lead, count);
    }
    if (count == 1) {
      return run(call, c.type, GABLE_CUBLAS(gemm, gemm), op(a), op(b), c.rows, c.cols, a.cols, Number(alpha), a.data,
                 a.lead, b.data, b.lead, Number(beta), c.data, c.lead);
    }
    run(call, c.type, GABLE_CUBLAS(gemmStridedBatched, gemmStridedBatched), op(a), op(b), c.rows, c.cols, a.cols,
        Number(alpha), a.data, a.lead, a.item_stride, b.data, b.lead, b.item_stride, Number(beta), c.data, c.lead,
        c.item_stride, count);
  }

  void gemv(const Call& call, Coefficient alpha, const BlasMatrix& a, BlasVector x, Coefficient beta,
            BlasVector y) const override {
    run(call, a.type, GABLE_CUBLAS(gemv, gemv), op(a), a.stored_rows(), a.stored_cols(), Number(alpha), a.data, a.lead,
        x.data, x.stride, Number(beta), y.data, y.stride);
  }

  void symm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b,
            Coefficient beta, const BlasMatrix& c) const override {
    const auto by = [&](const auto& forms) {
      run(call, a.type, forms, hand(side), fill(a), c.rows, c.cols, Number(alpha), a.data, a.lead, b.data, b.lead,
          Number(beta), c.data, c.lead);
    };
    a.hermitian ? by(GABLE_CUBLAS(symm, hemm)) : by(GABLE_CUBLAS(symm, symm));
  }

  void symv(const Call& call, Coefficient alpha, const BlasTriangle& a, BlasVector x, Coefficient beta,
            BlasVector y) const override {
    run(call, a.type, GABLE_CUBLAS(symv, hemv), fill(a), a.rows, Number(alpha), a.data, a.lead, x.data, x.stride,
        Number(beta), y.data, y.stride);
  }

  void syrk(const Call& call, Coefficient alpha, const BlasMatrix& a, Coefficient beta,
            const BlasTriangle& c) const override {
    const auto by = [&](const auto& forms) {
      run(call, a.type, forms, fill(c), op(a), a.rows, a.cols, Number(alpha), a.data, a.lead, Number(beta), c.data,
          c.lead);
    };
    c.hermitian ? by(GABLE_CUBLAS(syrk, herk)) : by(GABLE_CUBLAS(syrk, syrk));
  }

  void syr(const Call& call, Coefficient alpha, BlasVector x, const BlasTriangle& c) const override {
    run(call, c.type, GABLE_CUBLAS(syr, her), fill(c), c.rows, Number(alpha), x.data, x.stride, c.data, c.lead);
  }

  void syr2k(const Call& call, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b, Coefficient beta,
             const BlasTriangle& c) const override {
    const auto by = [&](const auto& forms) {
      run(call, a.type, forms, fill(c), op(a), a.rows, a.cols, Number(alpha), a.data, a.lead, b.data, b.lead,
          Number(beta), c.data, c.lead);
    };
    c.hermitian ? by(GABLE_CUBLAS(syr2k, her2k)) : by(GABLE_CUBLAS(syr2k, syr2k));
  }

  void syr2(const Call& call, Coefficient alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const override {
    run(call, c.type, GABLE_CUBLAS(syr2, her2), fill(c), c.rows, Number(alpha), x.data, x.stride, y.data, y.stride,
        c.data, c.lead);
  }

  void trmm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    run(call, a.type, GABLE_CUBLAS(trmm, trmm), hand(side), fill(a), op(a), diag(a), b.rows, b.cols, Number(alpha),
        a.data, a.lead, b.data, b.lead, b.data, b.lead);
  }

  void trsm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    run(call, a.type, GABLE_CUBLAS(trsm, trsm), hand(side), fill(a), op(a), diag(a), b.rows, b.cols, Number(alpha),
        a.data, a.lead, b.data, b.lead);
  }

  void trmv(const Call& call, const BlasTriangle& a, BlasVector x) const override {
    run(call, a.type, GABLE_CUBLAS(trmv, trmv), fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data, x.stride);
  }

  void trsv(const Call& call, const BlasTriangle& a, BlasVector x) const override {
    run(call, a.type, GABLE_CUBLAS(trsv, trsv), fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data, x.stride);
  }
};

#undef GABLE_CUBLAS

const Provide<Blas, Cublas> provide_cublas;

}  // namespace
}  // namespace gable::detail::gpu
