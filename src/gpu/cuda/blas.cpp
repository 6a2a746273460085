#include <limits>

#include "gpu/cuda/cublas.hpp"
#include "ops/dense/vendor.hpp"

namespace gable::detail::gpu {
namespace {

/// A number that converts to a pointer of whichever real type a routine takes.
class CublasNumber {
 public:
  explicit CublasNumber(double value) : single_(static_cast<float>(value)), double_(value) {}

  operator const float*() const { return &single_; }
  operator const double*() const { return &double_; }

 private:
  float single_;
  double double_;
};

/// An array of addresses that converts likewise.
struct CublasList {
  void* addresses;

  template <class T>
  operator T* const*() const {
    return static_cast<T* const*>(addresses);
  }
};

struct Cublas final : Blas {
  using Number = CublasNumber;

  template <class Single, class Double, class... Arguments>
  static void run(const Call& call, DType type, Single single, Double twice, const Arguments&... arguments) {
    cublasHandle_t handle = cublas(call);
    check(type == DType::float32 ? single(handle, arguments...) : twice(handle, arguments...), call.operation());
  }

  static cublasOperation_t op(const BlasMatrix& a) { return a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }
  static cublasFillMode_t fill(const BlasTriangle& a) {
    return a.stored == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  }
  static cublasDiagType_t diag(const BlasTriangle& a) { return a.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }
  static cublasSideMode_t hand(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }

  BlasLimits limits() const override {
    return {.largest_index = std::numeric_limits<std::int64_t>::max(),
            .longest_sum = 1 << 17,
            .longest_gemv = std::numeric_limits<std::int64_t>::max(),
            .narrowest_syrk = 1536,
            .narrowest_double_syrk = 768};
  }

  void gemm(const Call& call, std::int64_t count, double alpha, const BlasMatrix& a, const BlasMatrix& b, double beta,
            const BlasMatrix& c) const override {
    if (c.listed) {
      return run(call, c.type, cublasSgemmBatched_64, cublasDgemmBatched_64, op(a), op(b), c.rows, c.cols, a.cols,
                 Number(alpha), CublasList{a.data.address}, a.lead, CublasList{b.data.address}, b.lead, Number(beta),
                 CublasList{c.data.address}, c.lead, count);
    }
    if (count == 1) {
      return run(call, c.type, cublasSgemm_64, cublasDgemm_64, op(a), op(b), c.rows, c.cols, a.cols, Number(alpha),
                 a.data, a.lead, b.data, b.lead, Number(beta), c.data, c.lead);
    }
    run(call, c.type, cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64, op(a), op(b), c.rows, c.cols, a.cols,
        Number(alpha), a.data, a.lead, a.item_stride, b.data, b.lead, b.item_stride, Number(beta), c.data, c.lead,
        c.item_stride, count);
  }

  void gemv(const Call& call, double alpha, const BlasMatrix& a, BlasVector x, double beta,
            BlasVector y) const override {
    run(call, a.type, cublasSgemv_64, cublasDgemv_64, op(a), a.stored_rows(), a.stored_cols(), Number(alpha), a.data,
        a.lead, x.data, x.stride, Number(beta), y.data, y.stride);
  }

  void symm(const Call& call, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b, double beta,
            const BlasMatrix& c) const override {
    run(call, a.type, cublasSsymm_64, cublasDsymm_64, hand(side), fill(a), c.rows, c.cols, Number(alpha), a.data,
        a.lead, b.data, b.lead, Number(beta), c.data, c.lead);
  }

  void symv(const Call& call, double alpha, const BlasTriangle& a, BlasVector x, double beta,
            BlasVector y) const override {
    run(call, a.type, cublasSsymv_64, cublasDsymv_64, fill(a), a.rows, Number(alpha), a.data, a.lead, x.data, x.stride,
        Number(beta), y.data, y.stride);
  }

  void syrk(const Call& call, double alpha, const BlasMatrix& a, double beta, const BlasTriangle& c) const override {
    run(call, a.type, cublasSsyrk_64, cublasDsyrk_64, fill(c), op(a), a.rows, a.cols, Number(alpha), a.data, a.lead,
        Number(beta), c.data, c.lead);
  }

  void syr(const Call& call, double alpha, BlasVector x, const BlasTriangle& c) const override {
    run(call, c.type, cublasSsyr_64, cublasDsyr_64, fill(c), c.rows, Number(alpha), x.data, x.stride, c.data, c.lead);
  }

  void syr2k(const Call& call, double alpha, const BlasMatrix& a, const BlasMatrix& b, double beta,
             const BlasTriangle& c) const override {
    run(call, a.type, cublasSsyr2k_64, cublasDsyr2k_64, fill(c), op(a), a.rows, a.cols, Number(alpha), a.data, a.lead,
        b.data, b.lead, Number(beta), c.data, c.lead);
  }

  void syr2(const Call& call, double alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const override {
    run(call, c.type, cublasSsyr2_64, cublasDsyr2_64, fill(c), c.rows, Number(alpha), x.data, x.stride, y.data,
        y.stride, c.data, c.lead);
  }

  void trmm(const Call& call, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    run(call, a.type, cublasStrmm_64, cublasDtrmm_64, hand(side), fill(a), op(a), diag(a), b.rows, b.cols,
        Number(alpha), a.data, a.lead, b.data, b.lead, b.data, b.lead);
  }

  void trsm(const Call& call, Side side, double alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    run(call, a.type, cublasStrsm_64, cublasDtrsm_64, hand(side), fill(a), op(a), diag(a), b.rows, b.cols,
        Number(alpha), a.data, a.lead, b.data, b.lead);
  }

  void trmv(const Call& call, const BlasTriangle& a, BlasVector x) const override {
    run(call, a.type, cublasStrmv_64, cublasDtrmv_64, fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data,
        x.stride);
  }

  void trsv(const Call& call, const BlasTriangle& a, BlasVector x) const override {
    run(call, a.type, cublasStrsv_64, cublasDtrsv_64, fill(a), op(a), diag(a), a.rows, a.data, a.lead, x.data,
        x.stride);
  }
};

const Provide<Blas, Cublas> provide_cublas;

}  // namespace
}  // namespace gable::detail::gpu
