// Each CBLAS routine that Gable has, as one call of its public API on the default device.
#include "arrays.hpp"

namespace gable::cblas {
namespace {

template <class T>
struct Routines {
  using In = VectorArgument<const T>;
  using Out = VectorArgument<T>;
  using MatrixIn = MatrixArgument<const T>;
  using MatrixOut = MatrixArgument<T>;

  static T dot(int n, const T* x, int incx, const T* y, int incy) {
    return gable::dot(In(x, n, incx).view, In(y, n, incy).view);
  }
  static T nrm2(int n, const T* x, int incx) { return gable::nrm2(In(x, n, incx).view); }
  static T asum(int n, const T* x, int incx) { return gable::asum(In(x, n, incx).view); }
  static std::size_t amax(int n, const T* x, int incx) { return n == 0 ? 0 : iamax(In(x, n, incx).view).value(); }
  static void scal(int n, T alpha, T* x, int incx) { gable::scal(alpha, Out(x, n, incx).view); }
  static void axpy(int n, T alpha, const T* x, int incx, T* y, int incy) {
    gable::axpy(alpha, In(x, n, incx).view, Out(y, n, incy).view);
  }
  static void copy(int n, const T* x, int incx, T* y, int incy) {
    gable::copy(In(x, n, incx).view, Out(y, n, incy).view);
  }

  static void gemv(Order order, Transpose transpose, int m, int n, T alpha, const T* a, int lda, const T* x, int incx,
                   T beta, T* y, int incy) {
    if (m == 0 || n == 0) return;  // BLAS leaves y alone here, where its own gemm and Gable apply beta
    if (transpose != no_transpose) std::swap(m, n);
    gable::gemv(alpha, MatrixIn(order, a, m, n, lda, transpose).view, In(x, n, incx).view, beta, Out(y, m, incy).view);
  }
  static void symv(Order order, Uplo uplo, int n, T alpha, const T* a, int lda, const T* x, int incx, T beta, T* y,
                   int incy) {
    gable::gemv(alpha, symmetric(MatrixIn(order, a, n, n, lda).triangle(uplo)), In(x, n, incx).view, beta,
                Out(y, n, incy).view);
  }
  static void trmv(Order order, Uplo uplo, Transpose transpose, Diag diag, int n, const T* a, int lda, T* x, int incx) {
    const Out both(x, n, incx);
    gable::gemv(1, MatrixIn(order, a, n, n, lda).triangle(uplo, diag, transpose), both.view, 0, both.view);
  }
  static void trsv(Order order, Uplo uplo, Transpose transpose, Diag diag, int n, const T* a, int lda, T* x, int incx) {
    gable::trsm(1, MatrixIn(order, a, n, n, lda).triangle(uplo, diag, transpose), Out(x, n, incx).view);
  }
  static void ger(Order order, int m, int n, T alpha, const T* x, int incx, const T* y, int incy, T* a, int lda) {
    gable::ger(alpha, In(x, m, incx).view, In(y, n, incy).view, MatrixOut(order, a, m, n, lda).view);
  }
  static void syr(Order order, Uplo uplo, int n, T alpha, const T* x, int incx, T* a, int lda) {
    gable::syr(alpha, In(x, n, incx).view, MatrixOut(order, a, n, n, lda).triangle(uplo));
  }
  static void syr2(Order order, Uplo uplo, int n, T alpha, const T* x, int incx, const T* y, int incy, T* a, int lda) {
    gable::syr2k(alpha, In(x, n, incx).view.as_column(), In(y, n, incy).view.as_column(), 1,
                 MatrixOut(order, a, n, n, lda).triangle(uplo));
  }

  static void spmv(Order order, Uplo uplo, int n, T alpha, const T* p, const T* x, int incx, T beta, T* y, int incy) {
    gable::spmv(alpha, PackedArgument(order, uplo, p, n).symmetric(), In(x, n, incx).view, beta, Out(y, n, incy).view);
  }
  static void spr(Order order, Uplo uplo, int n, T alpha, const T* x, int incx, T* p) {
    gable::spr(alpha, In(x, n, incx).view, PackedArgument(order, uplo, p, n).symmetric());
  }
  static void spr2(Order order, Uplo uplo, int n, T alpha, const T* x, int incx, const T* y, int incy, T* p) {
    gable::spr2(alpha, In(x, n, incx).view, In(y, n, incy).view, PackedArgument(order, uplo, p, n).symmetric());
  }
  static void tpmv(Order order, Uplo uplo, Transpose transpose, Diag diag, int n, const T* p, T* x, int incx) {
    const auto multiply = [&](const auto& l) { gable::tpmv(l, Out(x, n, incx).view); };
    PackedArgument(order, uplo, p, n).with_triangle(uplo, transpose, diag, multiply);
  }
  static void tpsv(Order order, Uplo uplo, Transpose transpose, Diag diag, int n, const T* p, T* x, int incx) {
    const auto solve = [&](const auto& l) { gable::tpsv(l, Out(x, n, incx).view); };
    PackedArgument(order, uplo, p, n).with_triangle(uplo, transpose, diag, solve);
  }

  static void gemm(Order order, Transpose of_a, Transpose of_b, int m, int n, int k, T alpha, const T* a, int lda,
                   const T* b, int ldb, T beta, T* c, int ldc) {
    gable::gemm(alpha, MatrixIn(order, a, m, k, lda, of_a).view, MatrixIn(order, b, k, n, ldb, of_b).view, beta,
                MatrixOut(order, c, m, n, ldc).view);
  }
  static void symm(Order order, Side side, Uplo uplo, int m, int n, T alpha, const T* a, int lda, const T* b, int ldb,
                   T beta, T* c, int ldc) {
    const int k = side == on_left ? m : n;
    const MatrixIn square(order, a, k, k, lda), other(order, b, m, n, ldb);
    const MatrixOut out(order, c, m, n, ldc);
    const auto s = symmetric(square.triangle(uplo));
    side == on_left ? gable::gemm(alpha, s, other.view, beta, out.view)
                    : gable::gemm(alpha, other.view, s, beta, out.view);
  }
  static void trmm(Order order, Side side, Uplo uplo, Transpose transpose, Diag diag, int m, int n, T alpha, const T* a,
                   int lda, T* b, int ldb) {
    const int k = side == on_left ? m : n;
    const MatrixIn square(order, a, k, k, lda);
    const MatrixOut both(order, b, m, n, ldb);
    const auto t = square.triangle(uplo, diag, transpose);
    side == on_left ? gable::gemm(alpha, t, both.view, 0, both.view) : gable::gemm(alpha, both.view, t, 0, both.view);
  }
  static void trsm(Order order, Side side, Uplo uplo, Transpose transpose, Diag diag, int m, int n, T alpha, const T* a,
                   int lda, T* b, int ldb) {
    const int k = side == on_left ? m : n;
    const MatrixIn square(order, a, k, k, lda);
    const MatrixOut both(order, b, m, n, ldb);
    const auto t = square.triangle(uplo, diag, transpose);
    side == on_left ? gable::trsm(alpha, t, both.view) : gable::trsm(alpha, both.view, t);
  }
  static void syrk(Order order, Uplo uplo, Transpose transpose, int n, int k, T alpha, const T* a, int lda, T beta,
                   T* c, int ldc) {
    gable::syrk(alpha, MatrixIn(order, a, n, k, lda, transpose).view, beta,
                MatrixOut(order, c, n, n, ldc).triangle(uplo));
  }
  static void syr2k(Order order, Uplo uplo, Transpose transpose, int n, int k, T alpha, const T* a, int lda, const T* b,
                    int ldb, T beta, T* c, int ldc) {
    gable::syr2k(alpha, MatrixIn(order, a, n, k, lda, transpose).view, MatrixIn(order, b, n, k, ldb, transpose).view,
                 beta, MatrixOut(order, c, n, n, ldc).triangle(uplo));
  }
};

}  // namespace

// Each C name is an indirect function, which the loader resolves to the routine above. That spells each signature once.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GABLE_EXPORT_AS(symbol, routine)                     \
  extern "C" auto* resolve_##symbol() { return &(routine); } \
  extern "C" [[gnu::ifunc("resolve_" #symbol), gnu::visibility("default")]] decltype(routine) symbol
// NOLINTEND(bugprone-macro-parentheses)
#define GABLE_EXPORT_ROUTINE(name)                       \
  GABLE_EXPORT_AS(cblas_s##name, Routines<float>::name); \
  GABLE_EXPORT_AS(cblas_d##name, Routines<double>::name)

GABLE_EXPORT_AS(cblas_isamax, Routines<float>::amax);
GABLE_EXPORT_AS(cblas_idamax, Routines<double>::amax);
GABLE_EXPORT_ROUTINE(dot);
GABLE_EXPORT_ROUTINE(nrm2);
GABLE_EXPORT_ROUTINE(asum);
GABLE_EXPORT_ROUTINE(scal);
GABLE_EXPORT_ROUTINE(axpy);
GABLE_EXPORT_ROUTINE(copy);
GABLE_EXPORT_ROUTINE(gemv);
GABLE_EXPORT_ROUTINE(symv);
GABLE_EXPORT_ROUTINE(trmv);
GABLE_EXPORT_ROUTINE(trsv);
GABLE_EXPORT_ROUTINE(ger);
GABLE_EXPORT_ROUTINE(syr);
GABLE_EXPORT_ROUTINE(syr2);
GABLE_EXPORT_ROUTINE(spmv);
GABLE_EXPORT_ROUTINE(spr);
GABLE_EXPORT_ROUTINE(spr2);
GABLE_EXPORT_ROUTINE(tpmv);
GABLE_EXPORT_ROUTINE(tpsv);
GABLE_EXPORT_ROUTINE(gemm);
GABLE_EXPORT_ROUTINE(symm);
GABLE_EXPORT_ROUTINE(trmm);
GABLE_EXPORT_ROUTINE(trsm);
GABLE_EXPORT_ROUTINE(syrk);
GABLE_EXPORT_ROUTINE(syr2k);

}  // namespace gable::cblas
