#pragma once

#include "expr/node.hpp"
#include "families/expression.hpp"

namespace gable::detail {

/// How many of a pass's reductions one with a result of this type takes.
constexpr int reductions_for(DType type) { return is_complex(type) ? 2 : 1; }

/// Turns terms of one shape, whose weights add up to `pass_weight` at most, into a Pass.
class PassBuilder {
 public:
  /// `reduced` is in the terms' axes.
  explicit PassBuilder(const std::int64_t (&shape)[3], Axes reduced = 0);

  void store(const Operand& to, const Term& value);
  /// `position` is as in `Reduction`.
  void reduce(const Operand& to, Reducer reducer, const Term& value, const Term& position = {}, double ddof = 0,
              MirrorTarget mirror = {});

  /// Before `finish`: an input as an array of the pass's shape, but with extent 1 where it broadcasts.
  int input_count() const { return pass_.inputs.size(); }
  Operand input(int index) const;
  void redirect_input(int index, const Operand& copy) { pass_.inputs[index] = access_to(copy, same_axes); }

  /// What the pass reads and writes.
  std::int64_t bytes() const { return bytes_; }

  /// Orders and merges the axes.
  const Pass& finish();

 private:
  struct Emitted {
    const Node* node;
    AxisMap axes;
    std::uint8_t value;
  };

  static Access access_to(const Operand& array, const AxisMap& axes);
  void reduce_parts(Reduction reduction);
  std::uint8_t emit(const Node& node, const AxisMap& axes);
  std::uint8_t emit_input(const Node& node, const AxisMap& axes);
  std::uint8_t emit_once(const Instruction& instruction);

  Pass pass_;
  FixedList<const Operand*, decltype(Pass::inputs)::capacity> arrays_;
  FixedList<Emitted, pass_weight> emitted_;
  std::int64_t bytes_ = 0;
};

/// Puts a pass's axes, which come in the terms' order, into the form that `Pass` describes.
void arrange_axes(Pass& pass);

}  // namespace gable::detail
