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

  using Real = decltype(std::real(T()));
  /// CBLAS passes complex numbers by address.
  using Number = std::conditional_t<std::is_same_v<T, Real>, T, const T*>;

  template <class X>
  static X value(X x) {
    return x;
  }
  static T value(const T* x) { return *x; }

  static T dot(int n, const T* x, int incx, const T* y, int incy) {
    return gable::dot(In(x, n, incx).view, In(y, n, incy).view);
  }
  static void dotc_sub(int n, const T* x, int incx, const T* y, int incy, T* sum) { *sum = dot(n, x, incx, y, incy); }
  static void dotu_sub(int n, const T* x, int incx, const T* y, int incy, T* sum) {
    *sum = dotu(In(x, n, incx).view, In(y, n, incy).view).value();
  }
  static Real nrm2(int n, const T* x, int incx) { return gable::nrm2(In(x, n, incx).view); }
  static Real asum(int n, const T* x, int incx) { return gable::asum(In(x, n, incx).view); }
  static std::size_t amax(int n, const T* x, int incx) { return n == 0 ? 0 : iamax(In(x, n, incx).view).value(); }
  static void scal(int n, Number alpha, T* x, int incx) { gable::scal(value(alpha), Out(x, n, incx).view); }
  static void real_scal(int n, Real alpha, T* x, int incx) { gable::scal(alpha, Out(x, n, incx).view); }
  static void axpy(int n, Number alpha, const T* x, int incx, T* y, int incy) {
    gable::axpy(value(alpha), In(x, n, incx).view, Out(y, n, incy).view);
  }
  static void copy(int n, const T* x, int incx, T* y, int incy) {
    gable::copy(In(x, n, incx).view, Out(y, n, incy).view);
  }

  static void gemv(Order order, Transpose transpose, int m, int n, Number alpha, const T* a, int lda, const T* x,
                   int incx, Number beta, T* y, int incy) {
    if (m == 0 || n == 0) return;  // BLAS leaves y alone here, where its own gemm and Gable apply beta
    if (transpose != no_transpose) std::swap(m, n);
    MatrixIn(order, a, m, n, lda, transpose).with_matrix([&](const auto& matrix) {
      gable::gemv(value(alpha), matrix, In(x, n, incx).view, value(beta), Out(y, m, incy).view);
    });
  }
  template <bool Hermitian>
  static auto mirrored(const TriangularView<const T>& triangle) {
    if constexpr (Hermitian) {
      return hermitian(triangle);
    } else {
      return symmetric(triangle);
    }
  }
  template <bool Hermitian>
  static void symv(Order order, Uplo uplo, int n, Number alpha, const T* a, int lda, const T* x, int incx, Number beta,
                   T* y, int incy) {
    gable::gemv(value(alpha), mirrored<Hermitian>(MatrixIn(order, a, n, n, lda).triangle(uplo)), In(x, n, incx).view,
                value(beta), Out(y, n, incy).view);
  }
  static void trmv(Order order, Uplo uplo, Transpose transpose, Diag diag, int n, const T* a, int lda, T* x, int incx) {
    const Out both(x, n, incx);
    gable::gemv(1, MatrixIn(order, a, n, n, lda).triangle(uplo, diag, transpose), both.view, 0, both.view);
  }
  static void trsv(Order order, Uplo uplo, Transpose transpose, Diag diag, int n, const T* a, int lda, T* x, int incx) {
    gable::trsm(1, MatrixIn(order, a, n, n, lda).triangle(uplo, diag, transpose), Out(x, n, incx).view);
  }
  static void ger(Order order, int m, int n, Number alpha, const T* x, int incx, const T* y, int incy, T* a, int lda) {
    gable::ger(value(alpha), In(x, m, incx).view, In(y, n, incy).view, MatrixOut(order, a, m, n, lda).view);
  }
  static void geru(Order order, int m, int n, Number alpha, const T* x, int incx, const T* y, int incy, T* a, int lda) {
    gable::geru(value(alpha), In(x, m, incx).view, In(y, n, incy).view, MatrixOut(order, a, m, n, lda).view);
  }
  static void her(Order order, Uplo uplo, int n, Real alpha, const T* x, int incx, T* a, int lda) {
    gable::her(alpha, In(x, n, incx).view, MatrixOut(order, a, n, n, lda).triangle(uplo));
  }
  static void her2(Order order, Uplo uplo, int n, Number alpha, const T* x, int incx, const T* y, int incy, T* a,
                   int lda) {
    gable::her2k(value(alpha), In(x, n, incx).view.as_column(), In(y, n, incy).view.as_column(), 1,
                 MatrixOut(order, a, n, n, lda).triangle(uplo));
  }
  static void syr(Order order, Uplo uplo, int n, Number alpha, const T* x, int incx, T* a, int lda) {
    gable::syr(value(alpha), In(x, n, incx).view, MatrixOut(order, a, n, n, lda).triangle(uplo));
  }
  static void syr2(Order order, Uplo uplo, int n, Number alpha, const T* x, int incx, const T* y, int incy, T* a,
                   int lda) {
    gable::syr2k(value(alpha), In(x, n, incx).view.as_column(), In(y, n, incy).view.as_column(), 1,
                 MatrixOut(order, a, n, n, lda).triangle(uplo));
  }

  static void gemm(Order order, Transpose of_a, Transpose of_b, int m, int n, int k, Number alpha, const T* a, int lda,
                   const T* b, int ldb, Number beta, T* c, int ldc) {
    MatrixIn(order, a, m, k, lda, of_a).with_matrix([&](const auto& left) {
      MatrixIn(order, b, k, n, ldb, of_b).with_matrix([&](const auto& right) {
        gable::gemm(value(alpha), left, right, value(beta), MatrixOut(order, c, m, n, ldc).view);
      });
    });
  }
  template <bool Hermitian>
  static void symm(Order order, Side side, Uplo uplo, int m, int n, Number alpha, const T* a, int lda, const T* b,
                   int ldb, Number beta, T* c, int ldc) {
    const int k = side == on_left ? m : n;
    const MatrixIn square(order, a, k, k, lda), other(order, b, m, n, ldb);
    const MatrixOut out(order, c, m, n, ldc);
    const auto s = mirrored<Hermitian>(square.triangle(uplo));
    side == on_left ? gable::gemm(value(alpha), s, other.view, value(beta), out.view)
                    : gable::gemm(value(alpha), other.view, s, value(beta), out.view);
  }
  static void trmm(Order order, Side side, Uplo uplo, Transpose transpose, Diag diag, int m, int n, Number alpha,
                   const T* a, int lda, T* b, int ldb) {
    const int k = side == on_left ? m : n;
    const MatrixIn square(order, a, k, k, lda);
    const MatrixOut both(order, b, m, n, ldb);
    const auto t = square.triangle(uplo, diag, transpose);
    side == on_left ? gable::gemm(value(alpha), t, both.view, 0, both.view)
                    : gable::gemm(value(alpha), both.view, t, 0, both.view);
  }
  static void trsm(Order order, Side side, Uplo uplo, Transpose transpose, Diag diag, int m, int n, Number alpha,
                   const T* a, int lda, T* b, int ldb) {
    const int k = side == on_left ? m : n;
    const MatrixIn square(order, a, k, k, lda);
    const MatrixOut both(order, b, m, n, ldb);
    const auto t = square.triangle(uplo, diag, transpose);
    side == on_left ? gable::trsm(value(alpha), t, both.view) : gable::trsm(value(alpha), both.view, t);
  }
  static void syrk(Order order, Uplo uplo, Transpose transpose, int n, int k, Number alpha, const T* a, int lda,
                   Number beta, T* c, int ldc) {
    gable::syrk(value(alpha), MatrixIn(order, a, n, k, lda, transpose).view, value(beta),
                MatrixOut(order, c, n, n, ldc).triangle(uplo));
  }
  static void syr2k(Order order, Uplo uplo, Transpose transpose, int n, int k, Number alpha, const T* a, int lda,
                    const T* b, int ldb, Number beta, T* c, int ldc) {
    gable::syr2k(value(alpha), MatrixIn(order, a, n, k, lda, transpose).view,
                 MatrixIn(order, b, n, k, ldb, transpose).view, value(beta),
                 MatrixOut(order, c, n, n, ldc).triangle(uplo));
  }
  static void herk(Order order, Uplo uplo, Transpose transpose, int n, int k, Real alpha, const T* a, int lda,
                   Real beta, T* c, int ldc) {
    MatrixIn(order, a, n, k, lda, transpose).with_matrix([&](const auto& matrix) {
      gable::herk(alpha, matrix, beta, MatrixOut(order, c, n, n, ldc).triangle(uplo));
    });
  }
  static void her2k(Order order, Uplo uplo, Transpose transpose, int n, int k, Number alpha, const T* a, int lda,
                    const T* b, int ldb, Real beta, T* c, int ldc) {
    MatrixIn(order, a, n, k, lda, transpose).with_matrix([&](const auto& left) {
      MatrixIn(order, b, n, k, ldb, transpose).with_matrix([&](const auto& right) {
        gable::her2k(value(alpha), left, right, beta, MatrixOut(order, c, n, n, ldc).triangle(uplo));
      });
    });
  }
};

template <class T>
struct PackedRoutines {
  using In = VectorArgument<const T>;
  using Out = VectorArgument<T>;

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
};

}  // namespace

// Each C name is an indirect function, which the loader resolves to the routine above. That spells each signature once.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GABLE_EXPORT_AS(symbol, routine)                     \
  extern "C" auto* resolve_##symbol() { return &(routine); } \
  extern "C" [[gnu::ifunc("resolve_" #symbol), gnu::visibility("default")]] decltype(routine) symbol
#define GABLE_EXPORT_REAL(name, Family, routine)          \
  GABLE_EXPORT_AS(cblas_s##name, Family<float>::routine); \
  GABLE_EXPORT_AS(cblas_d##name, Family<double>::routine)
#define GABLE_EXPORT_COMPLEX(name, routine)                               \
  GABLE_EXPORT_AS(cblas_c##name, Routines<std::complex<float>>::routine); \
  GABLE_EXPORT_AS(cblas_z##name, Routines<std::complex<double>>::routine)
#define GABLE_EXPORT_ALL(name, routine)       \
  GABLE_EXPORT_REAL(name, Routines, routine); \
  GABLE_EXPORT_COMPLEX(name, routine)
// NOLINTEND(bugprone-macro-parentheses)

GABLE_EXPORT_AS(cblas_isamax, Routines<float>::amax);
GABLE_EXPORT_AS(cblas_idamax, Routines<double>::amax);
GABLE_EXPORT_AS(cblas_icamax, Routines<std::complex<float>>::amax);
GABLE_EXPORT_AS(cblas_izamax, Routines<std::complex<double>>::amax);
GABLE_EXPORT_AS(cblas_scnrm2, Routines<std::complex<float>>::nrm2);
GABLE_EXPORT_AS(cblas_scasum, Routines<std::complex<float>>::asum);
GABLE_EXPORT_AS(cblas_csscal, Routines<std::complex<float>>::real_scal);
GABLE_EXPORT_AS(cblas_dznrm2, Routines<std::complex<double>>::nrm2);
GABLE_EXPORT_AS(cblas_dzasum, Routines<std::complex<double>>::asum);
GABLE_EXPORT_AS(cblas_zdscal, Routines<std::complex<double>>::real_scal);

GABLE_EXPORT_ALL(scal, scal);
GABLE_EXPORT_ALL(axpy, axpy);
GABLE_EXPORT_ALL(copy, copy);
GABLE_EXPORT_ALL(gemv, gemv);
GABLE_EXPORT_ALL(trmv, trmv);
GABLE_EXPORT_ALL(trsv, trsv);
GABLE_EXPORT_ALL(gemm, gemm);
GABLE_EXPORT_ALL(symm, symm<false>);
GABLE_EXPORT_ALL(trmm, trmm);
GABLE_EXPORT_ALL(trsm, trsm);
GABLE_EXPORT_ALL(syrk, syrk);
GABLE_EXPORT_ALL(syr2k, syr2k);

GABLE_EXPORT_REAL(dot, Routines, dot);
GABLE_EXPORT_REAL(nrm2, Routines, nrm2);
GABLE_EXPORT_REAL(asum, Routines, asum);
GABLE_EXPORT_REAL(symv, Routines, symv<false>);
GABLE_EXPORT_REAL(ger, Routines, ger);
GABLE_EXPORT_REAL(syr, Routines, syr);
GABLE_EXPORT_REAL(syr2, Routines, syr2);
GABLE_EXPORT_REAL(spmv, PackedRoutines, spmv);
GABLE_EXPORT_REAL(spr, PackedRoutines, spr);
GABLE_EXPORT_REAL(spr2, PackedRoutines, spr2);
GABLE_EXPORT_REAL(tpmv, PackedRoutines, tpmv);
GABLE_EXPORT_REAL(tpsv, PackedRoutines, tpsv);

GABLE_EXPORT_COMPLEX(dotc_sub, dotc_sub);
GABLE_EXPORT_COMPLEX(dotu_sub, dotu_sub);
GABLE_EXPORT_COMPLEX(hemv, symv<true>);
GABLE_EXPORT_COMPLEX(gerc, ger);
GABLE_EXPORT_COMPLEX(geru, geru);
GABLE_EXPORT_COMPLEX(her, her);
GABLE_EXPORT_COMPLEX(her2, her2);
GABLE_EXPORT_COMPLEX(hemm, symm<true>);
GABLE_EXPORT_COMPLEX(herk, herk);
GABLE_EXPORT_COMPLEX(her2k, her2k);

}  // namespace gable::cblas
