#pragma once

#include <gable/scalar.hpp>

// The fronts of the dense routines. Each checks its arguments and settles overlap, empty cases and layout. A
// matrix or batch that is only read may be conjugated.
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

constexpr TriangularOperand adjoint(const TriangularOperand& a) {
  return {adjoint(a.matrix), flipped(a.triangle), a.unit};
}

/// A symmetric or Hermitian matrix, of which only one triangle is read.
struct SymmetricOperand {
  Operand matrix;
  Triangle triangle;
  bool hermitian = false;
};

constexpr SymmetricOperand transposed(const SymmetricOperand& a) {
  return {transposed(a.matrix), flipped(a.triangle), a.hermitian};
}
constexpr SymmetricOperand adjoint(const SymmetricOperand& a) {
  return {adjoint(a.matrix), flipped(a.triangle), a.hermitian};
}

/// Throws ArgumentError for a unit diagonal.
GABLE_API SymmetricOperand symmetric(const TriangularOperand& a, bool hermitian = false);

/// `c` is a matrix or a batch. A matrix `a` or `b` serves every item of a batch.
GABLE_API void gemm(const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta,
                    const Operand& c);
/// A matrix `x` or `y` holds a vector in each row, one for each item.
GABLE_API void gemv(const Multiplier& alpha, const Operand& a, const Operand& x, const Multiplier& beta,
                    const Operand& y);
/// `b` is a batch, a matrix or a vector.
GABLE_API Storage matmul(const Operand& a, const Operand& b);
/// One product for each position of the lists. `b` and `c` both hold matrices, or both vectors.
GABLE_API void multiply_lists(const char* operation, const Multiplier& alpha, const std::vector<Operand>& a,
                              const std::vector<Operand>& b, const Multiplier& beta, const std::vector<Operand>& c);

// With the structure on the left, `b` and `c` may also be vectors.
GABLE_API void gemm(const Multiplier& alpha, const TriangularOperand& a, const Operand& b, const Multiplier& beta,
                    const Operand& c);
GABLE_API void gemm(const Multiplier& alpha, const Operand& a, const TriangularOperand& b, const Multiplier& beta,
                    const Operand& c);
GABLE_API void gemm(const Multiplier& alpha, const SymmetricOperand& a, const Operand& b, const Multiplier& beta,
                    const Operand& c);
GABLE_API void gemm(const Multiplier& alpha, const Operand& a, const SymmetricOperand& b, const Multiplier& beta,
                    const Operand& c);
/// `b` is a matrix or a vector.
GABLE_API void trsm(const Multiplier& alpha, const TriangularOperand& a, const Operand& b);
GABLE_API void trsm(const Multiplier& alpha, const Operand& b, const TriangularOperand& a);

GABLE_API void ger(const Multiplier& alpha, const Operand& x, const Operand& y, const Operand& a,
                   bool conjugates = true);
// With `hermitian` these are her, herk and her2k.
GABLE_API void syr(const Multiplier& alpha, const Operand& x, const Operand& c, bool hermitian = false);
GABLE_API void syr(const Multiplier& alpha, const Operand& x, const TriangularOperand& c, bool hermitian = false);
GABLE_API void syrk(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const Operand& c,
                    bool hermitian = false);
GABLE_API void syrk(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const TriangularOperand& c,
                    bool hermitian = false);
GABLE_API void syr2k(const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta,
                     const Operand& c, bool hermitian = false);
GABLE_API void syr2k(const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta,
                     const TriangularOperand& c, bool hermitian = false);

GABLE_API Term iamax(const Operand& x);
GABLE_API Term asum(const Operand& x);
/// Σ conj(x) y, or else Σ x y.
GABLE_API Term dot(const Operand& x, const Operand& y, bool conjugates = true);
GABLE_API void scal(const Multiplier& alpha, const Operand& x);
GABLE_API void axpy(const Multiplier& alpha, const Operand& x, const Operand& y);
GABLE_API void copy(const Operand& x, const Operand& y);

template <class First, class... Rest>
consteval void require_one_type() {
  static_assert((std::is_same_v<value_t<First>, value_t<Rest>> && ...),
                "arrays of different element types do not mix: use gable::cast<T>");
}

// Each of these wants one element type for all of a routine's operands, and says which it may be.

template <class First, class... Rest>
consteval void require_real() {
  static_assert(Real<value_t<First>>, "this routine takes float or double");
  require_one_type<First, Rest...>();
}

template <class First, class... Rest>
consteval void require_field() {
  static_assert(Real<value_t<First>> || Complex<value_t<First>>,
                "this routine takes float, double or their std::complex");
  require_one_type<First, Rest...>();
}

template <class First, class... Rest>
consteval void require_inexact() {
  static_assert(Inexact<value_t<First>>, "this routine takes real or complex floating-point numbers");
  require_one_type<First, Rest...>();
}

template <class In, class Out>
concept Widening = std::is_same_v<value_t<In>, float> && std::is_same_v<value_t<Out>, double>;

/// As `require_real`, but float input may give double output.
template <class In, class Out>
consteval void require_real_or_widening() {
  if constexpr (!Widening<In, Out>) require_real<In, Out>();
}

template <class X>
inline constexpr bool is_structured = false;

/// What `lower`, `upper`, `symmetric` and `hermitian` give.
template <class X>
concept Structured = is_structured<Plain<X>>;

/// The types of C = A B. Matrices with no structure may have 16 bits, and then C may also be float.
template <class A, class B, class C = A>
consteval void require_product() {
  if constexpr (Structured<A> || Structured<B>) {
    require_field<A, B, C>();
  } else if constexpr (Half<value_t<A>> && std::is_same_v<value_t<C>, float>) {
    require_one_type<A, B>();
  } else {
    require_inexact<A, B, C>();
  }
}

template <class X>
using RealFactorFor = MultiplierOf<RealOf<value_t<X>>>;

/// An array, or what its `adjoint()` gives.
template <class X, int Rank>
concept InputOfRank = (Stored<X> || Conjugated<X>) && Plain<X>::rank == Rank;
template <class X>
concept MatrixInput = InputOfRank<X, 2>;
template <class X>
concept BatchInput = InputOfRank<X, 3>;

template <class X>
concept WritableVector = VectorLike<X> && Writable<X>;
template <class X>
concept WritableMatrix = MatrixLike<X> && Writable<X>;
template <class X>
concept MatrixOrBatch = MatrixInput<X> || BatchInput<X>;
template <class X>
concept VectorOrMatrix = VectorLike<X> || MatrixInput<X>;

/// What iterating over a range gives.
template <class Range>
using ItemOf = decltype(*std::begin(std::declval<Range&>()));

/// A range of views or owners.
template <class Range, int Rank>
concept RangeOf = InputOfRank<ItemOf<Range>, Rank>;
template <class Range, int Rank>
concept WritableRangeOf = RangeOf<Range, Rank> && Writable<ItemOf<Range>>;

template <class Range>
std::vector<Operand> operands_of(Range& list) {
  static_assert(std::is_reference_v<ItemOf<Range>> || !Owning<ItemOf<Range>>, "these owners are temporaries");
  std::vector<Operand> operands;
  if constexpr (requires { std::size(list); }) operands.reserve(std::size(list));
  for (const auto& item : list) operands.push_back(operand_of(item));
  return operands;
}

}  // namespace gable::detail
