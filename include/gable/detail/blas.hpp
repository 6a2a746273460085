#pragma once

#include <gable/scalar.hpp>

// The fronts of the dense routines. Each checks its arguments and settles overlap, empty cases and layout.
namespace gable::detail {

enum class Triangle : std::uint8_t { lower, upper };

constexpr Triangle flipped(Triangle t) { return t == Triangle::lower ? Triangle::upper : Triangle::lower; }

/// One triangle of a square matrix; the other is never touched. With `unit`, nor is the diagonal, which counts as 1.
struct TriangularOperand {
  Operand matrix;
  Triangle triangle;
  bool unit = false;
};

constexpr TriangularOperand transposed(const TriangularOperand& a) {
  return {transposed(a.matrix), flipped(a.triangle), a.unit};
}

GABLE_API void gemm(const Factor& alpha, const Operand& a, const Operand& b, const Factor& beta, const Operand& c);
GABLE_API void gemv(const Factor& alpha, const Operand& a, const Operand& x, const Factor& beta, const Operand& y);
/// `b` is a matrix or a vector.
GABLE_API Storage matmul(const Operand& a, const Operand& b);
GABLE_API void ger(const Factor& alpha, const Operand& x, const Operand& y, const Operand& a);
GABLE_API void syrk(const Factor& alpha, const Operand& a, const Factor& beta, const Operand& c);
GABLE_API void syrk(const Factor& alpha, const Operand& a, const Factor& beta, const TriangularOperand& c);
/// `b` is a matrix or a vector.
GABLE_API void trsm(const Factor& alpha, const TriangularOperand& a, const Operand& b);
GABLE_API void trsm(const Factor& alpha, const Operand& b, const TriangularOperand& a);

GABLE_API Term dot(const Operand& x, const Operand& y, const Statement& statement);
GABLE_API void scal(const Factor& alpha, const Operand& x);
GABLE_API void axpy(const Factor& alpha, const Operand& x, const Operand& y);
GABLE_API void copy(const Operand& x, const Operand& y);

/// The one element type of a routine's operands.
template <class First, class... Rest>
consteval void require_real() {
  static_assert(Real<value_t<First>>, "this routine takes float or double");
  static_assert((std::is_same_v<value_t<First>, value_t<Rest>> && ...),
                "arrays of different element types do not mix: use gable::cast<T>");
}

/// As `require_real`, but float input may give double output.
template <class In, class Out>
consteval void require_real_or_widening() {
  if constexpr (!std::is_same_v<value_t<In>, float> || !std::is_same_v<value_t<Out>, double>) require_real<In, Out>();
}

template <class X>
concept WritableVector = VectorLike<X> && Writable<X>;
template <class X>
concept WritableMatrix = MatrixLike<X> && Writable<X>;

}  // namespace gable::detail
