#pragma once

#include <gable/detail/blas.hpp>
#include <gable/matrix.hpp>
#include <gable/precision.hpp>
#include <gable/structure.hpp>

// BLAS over views of float, double or their std::complex, in any layout. A matrix that is read may be `a.adjoint()`.
// Plain products and the vector routines also take half and bfloat16, sum in float, and may write a float output.
// An output may overlap an input. Alpha and beta are numbers or Scalars, and a beta of 0 never reads the output.
// Shapes that do not fit throw ShapeError before anything is written.
// A last argument `precision` holds for that call, in place of the thread's.
namespace gable {

/// C = alpha A B + beta C. One of A and B may be `lower(x)`, `upper(x)`, `symmetric(x)` or `hermitian(x)`.
template <class A, class B, detail::WritableMatrix C>
  requires(detail::MatrixInput<A> && (detail::MatrixInput<B> || detail::Structured<B>)) ||
          (detail::Structured<A> && detail::MatrixInput<B>)
void gemm(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c,
          Precision precision = current_precision()) {
  detail::require_product<A, B, C>();
  const PrecisionScope scope(precision);
  detail::gemm(alpha, operand_of(a), operand_of(b), beta, operand_of(c));
}

/// The same for each item of a batch. A matrix A or B is shared by all of them.
template <detail::MatrixOrBatch A, detail::MatrixOrBatch B, detail::Writable C>
  requires detail::BatchLike<C>
void gemm(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c,
          Precision precision = current_precision()) {
  detail::require_product<A, B, C>();
  const PrecisionScope scope(precision);
  detail::gemm(alpha, operand_of(a), operand_of(b), beta, operand_of(c));
}

/// The same for each position of three ranges of matrices, of any sizes. Throws ArgumentError if two outputs overlap.
template <detail::RangeOf<2> A, detail::RangeOf<2> B, detail::WritableRangeOf<2> C>
void gemm(const detail::MultiplierFor<detail::ItemOf<C>>& alpha, A&& a, B&& b,
          const detail::MultiplierFor<detail::ItemOf<C>>& beta, C&& c) {
  detail::require_product<detail::ItemOf<A>, detail::ItemOf<B>, detail::ItemOf<C>>();
  detail::multiply_lists("gemm", alpha, detail::operands_of(a), detail::operands_of(b), beta, detail::operands_of(c));
}

/// y = alpha A x + beta y.
template <detail::MatrixInput A, detail::VectorLike X, detail::WritableVector Y>
void gemv(const detail::MultiplierFor<Y>& alpha, const A& a, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_product<A, X, Y>();
  detail::gemv(alpha, operand_of(a), operand_of(x), beta, operand_of(y));
}

/// The same for `lower(a)`, `upper(a)`, `symmetric(a)` or `hermitian(a)`.
template <detail::Structured A, detail::VectorLike X, detail::WritableVector Y>
void gemv(const detail::MultiplierFor<Y>& alpha, const A& a, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_product<A, X, Y>();
  detail::gemm(alpha, operand_of(a), operand_of(x), beta, operand_of(y));
}

/// The same for each item of a batch, whose vectors are the rows of X and Y. A matrix A or a vector X is shared.
template <detail::MatrixOrBatch A, detail::VectorOrMatrix X, detail::WritableMatrix Y>
void gemv(const detail::MultiplierFor<Y>& alpha, const A& a, const X& x, const detail::MultiplierFor<Y>& beta, Y&& y) {
  detail::require_product<A, X, Y>();
  detail::gemv(alpha, operand_of(a), operand_of(x), beta, operand_of(y));
}

/// The same for each position of a range of matrices and two ranges of vectors.
template <detail::RangeOf<2> A, detail::RangeOf<1> X, detail::WritableRangeOf<1> Y>
void gemv(const detail::MultiplierFor<detail::ItemOf<Y>>& alpha, A&& a, X&& x,
          const detail::MultiplierFor<detail::ItemOf<Y>>& beta, Y&& y) {
  detail::require_product<detail::ItemOf<A>, detail::ItemOf<X>, detail::ItemOf<Y>>();
  detail::multiply_lists("gemv", alpha, detail::operands_of(a), detail::operands_of(x), beta, detail::operands_of(y));
}

/// A B as a new Matrix or Batch, or A x as a new Vector. `matmul(a.t(), a)` is symmetric to the bit, and
/// `matmul(a.adjoint(), a)` exactly Hermitian.
template <detail::MatrixOrBatch A, class B>
  requires detail::MatrixOrBatch<B> || (detail::MatrixInput<A> && detail::VectorLike<B>)
auto matmul(const A& a, const B& b, Precision precision = current_precision()) {
  detail::require_product<A, B>();
  const PrecisionScope scope(precision);
  using Result = detail::OwnerOf<detail::value_t<A>, detail::BatchInput<A> ? 3 : B::rank>;
  return Result(detail::matmul(operand_of(a), operand_of(b)));
}

/// The same with `lower(x)`, `upper(x)`, `symmetric(x)` or `hermitian(x)` on one side.
template <class A, class B>
  requires(detail::Structured<A> && detail::VectorOrMatrix<B>) || (detail::MatrixInput<A> && detail::Structured<B>)
auto matmul(const A& a, const B& b, Precision precision = current_precision()) {
  detail::require_product<A, B>();
  const PrecisionScope scope(precision);
  auto c = [&] {
    if constexpr (detail::VectorLike<B>) {
      return Vector<detail::value_t<A>>::uninitialized(a.rows(), a.device());
    } else {
      return Matrix<detail::value_t<A>>::uninitialized(a.rows(), b.cols(), a.device());
    }
  }();
  detail::gemm({1}, operand_of(a), operand_of(b), {0}, operand_of(c));
  return c;
}

/// A += alpha x yᴴ: a complex y is conjugated.
template <detail::VectorLike X, detail::VectorLike Y, detail::WritableMatrix A>
void ger(const detail::MultiplierFor<A>& alpha, const X& x, const Y& y, A&& a) {
  detail::require_field<X, Y, A>();
  detail::ger(alpha, operand_of(x), operand_of(y), operand_of(a));
}

/// A += alpha x yᵀ.
template <detail::VectorLike X, detail::VectorLike Y, detail::WritableMatrix A>
void geru(const detail::MultiplierFor<A>& alpha, const X& x, const Y& y, A&& a) {
  detail::require_field<X, Y, A>();
  detail::ger(alpha, operand_of(x), operand_of(y), operand_of(a), false);
}

// The symmetric updates write all of a matrix C, or only the triangle that `lower(c)` or `upper(c)` names.

/// C += alpha x xᵀ.
template <detail::VectorLike X, detail::WritableSquare C>
void syr(const detail::MultiplierFor<C>& alpha, const X& x, C&& c) {
  detail::require_field<X, C>();
  detail::syr(alpha, operand_of(x), operand_of(c));
}

/// C = alpha A Aᵀ + beta C. C may be double where A is float, and then all of the arithmetic is in double.
template <detail::MatrixInput A, detail::WritableSquare C>
void syrk(const detail::MultiplierFor<C>& alpha, const A& a, const detail::MultiplierFor<C>& beta, C&& c,
          Precision precision = current_precision()) {
  if constexpr (!detail::Widening<A, C>) detail::require_field<A, C>();
  const PrecisionScope scope(precision);
  detail::syrk(alpha, operand_of(a), beta, operand_of(c));
}

/// C = alpha (A Bᵀ + B Aᵀ) + beta C.
template <detail::MatrixInput A, detail::MatrixInput B, detail::WritableSquare C>
void syr2k(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::MultiplierFor<C>& beta, C&& c) {
  detail::require_field<A, B, C>();
  detail::syr2k(alpha, operand_of(a), operand_of(b), beta, operand_of(c));
}

// The Hermitian updates do likewise, and leave the diagonal real. For real elements they are the symmetric ones.

/// C += alpha x xᴴ, for a real alpha.
template <detail::VectorLike X, detail::WritableSquare C>
void her(const detail::RealFactorFor<C>& alpha, const X& x, C&& c) {
  detail::require_field<X, C>();
  detail::syr(alpha, operand_of(x), operand_of(c), true);
}

/// C = alpha A Aᴴ + beta C, for a real alpha and beta.
template <detail::MatrixInput A, detail::WritableSquare C>
void herk(const detail::RealFactorFor<C>& alpha, const A& a, const detail::RealFactorFor<C>& beta, C&& c,
          Precision precision = current_precision()) {
  if constexpr (!detail::Widening<A, C>) detail::require_field<A, C>();
  const PrecisionScope scope(precision);
  detail::syrk(alpha, operand_of(a), beta, operand_of(c), true);
}

/// C = alpha A Bᴴ + conj(alpha) B Aᴴ + beta C, for a real beta.
template <detail::MatrixInput A, detail::MatrixInput B, detail::WritableSquare C>
void her2k(const detail::MultiplierFor<C>& alpha, const A& a, const B& b, const detail::RealFactorFor<C>& beta, C&& c) {
  detail::require_field<A, B, C>();
  detail::syr2k(alpha, operand_of(a), operand_of(b), beta, operand_of(c), true);
}

/// B = alpha A⁻¹ B, for a matrix or a vector B. As in BLAS, a zero on the diagonal gives infinities, not an error.
template <class T, detail::Writable B>
  requires detail::VectorOrMatrix<B>
void trsm(const detail::MultiplierFor<B>& alpha, const TriangularView<T>& a, B&& b,
          Precision precision = current_precision()) {
  detail::require_field<T, B>();
  const PrecisionScope scope(precision);
  detail::trsm(alpha, operand_of(a), operand_of(b));
}

/// B = alpha B A⁻¹.
template <detail::WritableMatrix B, class T>
void trsm(const detail::MultiplierFor<B>& alpha, B&& b, const TriangularView<T>& a,
          Precision precision = current_precision()) {
  detail::require_field<T, B>();
  const PrecisionScope scope(precision);
  detail::trsm(alpha, operand_of(b), operand_of(a));
}

/// The index, from 0, of the first largest |x|, or of the first NaN. Throws ShapeError for no elements.
/// As in BLAS, |x| is |re| + |im| here and in `asum`.
template <detail::VectorLike X>
Scalar<std::int64_t> iamax(const X& x) {
  detail::require_inexact<X>();
  return Scalar<std::int64_t>(detail::iamax(operand_of(x)));
}

// The other vector routines take matrices and batches too, as long as the two shapes are the same.

/// Σ conj(x) y: a complex x is conjugated, so `dot(x, x)` is the squared norm.
template <detail::Stored X, detail::Stored Y>
Scalar<detail::Computing<detail::value_t<X>>> dot(const X& x, const Y& y) {
  detail::require_inexact<X, Y>();
  return Scalar<detail::Computing<detail::value_t<X>>>(detail::dot(operand_of(x), operand_of(y)));
}

/// Σ x y, with nothing conjugated.
template <detail::Stored X, detail::Stored Y>
Scalar<detail::Computing<detail::value_t<X>>> dotu(const X& x, const Y& y) {
  detail::require_inexact<X, Y>();
  return Scalar<detail::Computing<detail::value_t<X>>>(detail::dot(operand_of(x), operand_of(y), false));
}

/// Σ |x|.
template <detail::Stored X>
Scalar<detail::RealOf<detail::value_t<X>>> asum(const X& x) {
  detail::require_inexact<X>();
  return Scalar<detail::RealOf<detail::value_t<X>>>(detail::asum(operand_of(x)));
}

/// The Euclidean norm, with no overflow or underflow on the way.
template <detail::Stored X>
Scalar<detail::RealOf<detail::value_t<X>>> nrm2(const X& x) {
  detail::require_inexact<X>();
  return Scalar<detail::RealOf<detail::value_t<X>>>(
      detail::reduce(detail::Reducer::norm, detail::term_of(x), detail::all_axes));
}

/// x *= alpha.
template <detail::Writable X>
void scal(const detail::MultiplierFor<X>& alpha, X&& x) {
  detail::require_inexact<X>();
  detail::scal(alpha, operand_of(x));
}

/// y += alpha x.
template <detail::Stored X, detail::Writable Y>
void axpy(const detail::MultiplierFor<Y>& alpha, const X& x, Y&& y) {
  detail::require_inexact<X, Y>();
  detail::axpy(alpha, operand_of(x), operand_of(y));
}

/// y = x on one device, also between precisions, and from real numbers to complex ones.
template <detail::Stored X, detail::Writable Y>
void copy(const X& x, Y&& y) {
  if constexpr (!std::is_same_v<detail::value_t<X>, detail::value_t<Y>>) {
    detail::require_inexact<X>();
    detail::require_inexact<Y>();
    detail::require_no_truncation<detail::value_t<X>, detail::value_t<Y>>();
  }
  detail::copy(operand_of(x), operand_of(y));
}

}  // namespace gable
