#pragma once

#include <gable/detail/term.hpp>

#include <array>
#include <atomic>
#include <bit>

namespace gable::detail {

/// For each axis of one index space, the axis of another that it is.
using AxisMap = std::array<std::uint8_t, 3>;
inline constexpr AxisMap same_axes = {0, 1, 2};

/// The axes of an array of that rank.
constexpr Axes last_axes(int rank) { return (all_axes << (3 - rank)) & all_axes; }
constexpr bool has_axis(Axes axes, int axis) { return (axes >> axis & 1) != 0; }

/// What a pass holds, in weight. The weights of leaves keep each of its lists within its capacity too.
inline constexpr int pass_weight = 240;
inline constexpr int input_weight = 6;
inline constexpr int index_weight = 15;
inline constexpr int constant_weight = 2;
/// Weights stop here, and a line operation starts here, since no pass holds one inside another value.
inline constexpr int endless_weight = 1 << 20;

/// What is known of a value without computing it.
struct Form {
  std::int64_t shape[3] = {1, 1, 1};
  DType type;
  Axes axes = 0;  ///< those that it has; the others have extent 1
  /// Whether it came from a reduction, and so lies along the axes that were left, whichever they are.
  bool oriented = false;
  /// Whether it holds a plain array that was turned to lie along a reduction's result. That pairs their elements, which
  /// makes sense only as long as the value meets nothing of a higher rank.
  bool paired = false;
  bool placed = false;  ///< constants belong to no device
  Device device;

  int rank() const { return std::popcount(axes); }
  std::int64_t size() const { return shape[0] * shape[1] * shape[2]; }
};

struct Node : Form {
  enum class Kind : std::uint8_t { operation, permutation, lines };

  explicit Node(const Form& form) : Form(form) {}

  bool is_array() const { return kind == Kind::operation && op == Op::input; }
  bool is_constant() const { return kind == Kind::operation && op == Op::constant; }

  mutable std::atomic<int> references = 1;
  Kind kind = Kind::operation;
  Op op = Op::input;
  LineOp line_op = LineOp::softmax;
  Axes line_axes = 0;
  AxisMap source_axes = same_axes;  ///< of a permutation: for each of its axes, the operand's
  bool replayed = false;            ///< whether it reads a result that each replay of a graph writes again
  int weight = 0;                   ///< at least what it takes up in a pass
  Term operands[3];

  Operand array;               ///< of an input; an index uses its strides
  Buffer buffer;               ///< under `array`, if the node owns it
  Buffer mirror;               ///< of a reduction's single result, or of each of its parts, so reading takes no copy
  std::uint64_t ticket = 0;    ///< of the mirror; 0 if a graph may write it again
  std::uint64_t bits[2] = {};  ///< of a constant
  Node* next_dead = nullptr;
};

/// What `node` itself adds to a pass.
int own_weight(const Node& node);

/// A leaf over `storage`, whose shape is that of `form`.
Node* make_leaf(const Form& form, Storage&& storage);

/// A node like `node`, over other operands of the same shapes.
Node* rebuilt(const Node& node, const Term (&operands)[3]);

/// `a` with its own axes moved, in order, to `axes`.
Term moved_to(Term a, Axes axes);

/// Throws ShapeError if `value` is `paired` and is to be part of a value of a higher `rank`.
void require_unambiguous(const char* operation, const Form& value, int rank);

/// Over `like`, the position counted row by row within `axes`.
Term position_within(const Form& like, Axes axes);

/// `a` in the type that it computes in.
inline Term computing(Term a) {
  const DType type = a->type;
  return is_half(type) ? cast(std::move(a), DType::float32) : std::move(a);
}

/// The array that a term of this form fills, with its axes where they are.
Operand natural_shape(const Form& form);

/// A shape as messages give it.
std::string shape_text(const Form& form);

}  // namespace gable::detail
