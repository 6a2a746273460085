#pragma once

#include <gable/detail/storage.hpp>

#include <initializer_list>

namespace gable {

/// Which values a reduction gives: one for each row, for each column, or for each item of a batch.
enum class Per : std::uint8_t { row, col, item };

}  // namespace gable

namespace gable::detail {

// clang-format off
/// An element-wise operation. docs/expressions.md gives the meaning of each for special values.
enum class Op : std::uint8_t {
  input, index, constant,  // leaves
  cast, negate, logical_not, bit_not, abs, sign, floor, ceil, round, sqrt, rsqrt, exp, expm1, log, log1p, sin, cos,
  tanh, erf, sigmoid, softplus, relu, isnan, isinf, conj, real, imag, arg,  // of one value
  add, subtract, multiply, divide, modulo, pow, minimum, maximum, less, less_equal, equal, not_equal, logical_and,
  logical_or, bit_and, bit_or, bit_xor, shift_left, shift_right, make_complex,
  uniform, normal,  // of two; the random numbers take an int64 counter and an int64 seed
  where             // of three
};
// clang-format on

enum class Reducer : std::uint8_t { sum, mean, variance, min, max, argmin, argmax, norm, any, all, logsumexp, p_norm };

/// An operation whose every result depends on a whole row, column or item.
enum class LineOp : std::uint8_t { softmax, log_softmax, cumsum };

/// A set of axes: bit `axis` stands for each.
using Axes = std::uint8_t;
inline constexpr Axes all_axes = 0b111;

/// The axes that a reduction removes.
constexpr Axes reduced_axes(Per per) { return per == Per::row ? 0b100 : per == Per::col ? 0b010 : 0b110; }

struct Node;

/// An immutable expression tree, shared by reference count. It is the one form that every back end evaluates.
class GABLE_API Term {
 public:
  Term() = default;
  /// Takes over one reference.
  explicit Term(Node* node) : node_(node) {}
  Term(const Term& other) noexcept;
  Term(Term&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Term& operator=(Term other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Term() {
    if (node_ != nullptr) release();
  }

  explicit operator bool() const { return node_ != nullptr; }
  const Node* node() const { return node_; }
  const Node* operator->() const { return node_; }

  /// The type, shape and device of the array that would hold the value.
  Operand shape() const;

 private:
  void release() noexcept;
  Node* node_ = nullptr;
};

/// For a conjugated array, the conjugate of a leaf.
GABLE_API Term leaf(const Operand& a);
/// A leaf that keeps its memory alive.
GABLE_API Term leaf(Storage&& a);
GABLE_API Term constant(DType type, const void* value);

template <class T>
Term constant(T value) {
  return constant(dtype_of<T>, &value);
}

/// `value` as a constant of the type that `type` computes in. Only a complex one takes `imag`.
GABLE_API Term number(DType type, double value, double imag = 0);
/// Over the shape of `like`, the int64 position along `axis`.
GABLE_API Term index_along(const Term& like, Axis axis);
/// Over the shape of `like`, the int64 position counted row by row.
GABLE_API Term flat_index(const Term& like);

// Operands have one type (but for the condition of `where`), or one `stands_for` the other, and broadcast against each
// other. The types of 16 bits give float32. Throws ShapeError or DeviceError if the operands do not fit, and
// ArgumentError if the operation does not exist for the type.
GABLE_API Term apply(Op op, Term a);
GABLE_API Term apply(Op op, Term a, Term b);
GABLE_API Term where(Term condition, Term a, Term b);
GABLE_API Term cast(Term a, DType type);
/// Throws ArgumentError if a finite `number` lies outside the range of `type`.
GABLE_API void require_fit(long double number, DType type);
/// A single value as `type`. If it lies outside that range, this throws ArgumentError, or on a GPU the next wait does.
GABLE_API Term narrowed(Term scalar, DType type);
/// A comparison, `minimum` or `maximum` in `type`, where a single value may have another type and lie outside its
/// range.
GABLE_API Term compare(Op op, DType type, Term a, Term b);
/// `Op::uniform` or `Op::normal` of a real type.
GABLE_API Term random(Op op, DType type, Term counter, Term seed);
/// The mask that `allclose` reduces.
GABLE_API Term is_close(const Term& a, const Term& b, double rtol, double atol);
/// Rows and columns exchanged. A vector becomes a column.
GABLE_API Term transposed(Term a);
GABLE_API Term along_lines(LineOp op, Term a, Axes axes);

/// Starts the reduction of `a` over `axes`, and gives a leaf that holds it. `parameter` is a variance's ddof, or
/// the p of a p-norm.
GABLE_API Term reduce(Reducer reducer, Term a, Axes axes, double parameter = 0);
GABLE_API Term p_norm(Term a, double p, Axes axes);
/// Both, from one pass.
GABLE_API std::pair<Term, Term> mean_and_variance(Term a, Axes axes, double ddof = 0);

/// Writes `value`, broadcast to the shape of `to`, as if all of its inputs were read first. Its type `stands_for`
/// theirs.
GABLE_API void assign(const Operand& to, const Term& value);
/// The value in new storage of rank `rank`, on its own device or else the default one.
GABLE_API Storage evaluate(const Term& value, int rank);
/// That storage, not yet written. `value` is turned to lie as it does.
GABLE_API Storage allocate_for(Term& value, int rank);
/// The array under a leaf.
GABLE_API Operand stored(const Term& leaf);
/// What a Scalar or a Reduced holds: `term` as it is, but computed where lazy arithmetic has made it large, and copied
/// where a graph's next replay would change it.
GABLE_API Term as_value(Term term);
/// Waits for a single value.
GABLE_API void read_scalar(const Term& scalar, void* value);

struct Assignment {
  Operand to;
  Term value;
};

/// Does `count` assignments from the values that the arrays had before any: in one pass, if they have one shape. Throws
/// ArgumentError if two targets overlap.
GABLE_API void assign_together(const Assignment* assignments, std::size_t count);

/// Does several assignments of one shape, and sums each of `summands` into `sums`, all in one pass and from the
/// values that the arrays had before it. The targets must not overlap each other, or any input but element for element.
GABLE_API void assign_and_sum(std::initializer_list<Assignment> assignments, std::initializer_list<Term> summands,
                              Term* sums);

}  // namespace gable::detail
