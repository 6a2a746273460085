#include "expr/pass_builder.hpp"

#include <algorithm>

namespace gable::detail {

PassBuilder::PassBuilder(const std::int64_t (&shape)[3], Axes reduced) {
  std::ranges::copy(shape, pass_.shape);
  pass_.reduced = reduced;
}

/// `axes` gives the pass's axis for each of the array's.
Access PassBuilder::access_to(const Operand& array, const AxisMap& axes) {
  Access access{array.data, {}};
  for (int axis = 0; axis < 3; ++axis) access.strides[axes[axis]] = array.shape[axis] == 1 ? 0 : array.strides[axis];
  return access;
}

void PassBuilder::store(const Operand& to, const Term& value) {
  pass_.stores.add({access_to(to, same_axes), emit(*value.node(), same_axes), to.type});
  bytes_ += to.bytes();
}

void PassBuilder::reduce(const Operand& to, Reducer reducer, const Term& value, const Term& position, double ddof,
                         MirrorTarget mirror) {
  Reduction reduction{
      access_to(to, same_axes), reducer, to.type, emit(*value.node(), same_axes), 0, false, ddof, mirror};
  if (position) reduction.position = emit(*position.node(), same_axes);
  if (is_complex(value->type)) {
    reduce_parts(reduction);
  } else {
    pass_.reductions.add(reduction);
  }
  bytes_ += to.bytes();
}

/// A norm takes in both parts of a complex value. A sum or a mean is one reduction for each.
void PassBuilder::reduce_parts(Reduction reduction) {
  const DType type = real_type(reduction.type);
  const std::uint8_t re = emit_once({Op::real, type, reduction.value, 0, 0});
  const std::uint8_t im = emit_once({Op::imag, type, reduction.value, 0, 0});
  reduction.type = type;
  reduction.value = re;
  if (reduction.reducer == Reducer::norm) {
    reduction.position = im;
    reduction.paired = true;
  } else {
    for (std::int64_t& stride : reduction.to.strides) stride *= 2;
    pass_.reductions.add(reduction);
    reduction.value = im;
    reduction.to.data = static_cast<char*>(reduction.to.data) + size_of(type);
    if (reduction.mirror.place != nullptr) ++reduction.mirror.place;
  }
  pass_.reductions.add(reduction);
}

Operand PassBuilder::input(int index) const {
  Operand array = with_rank(*arrays_[index], 3);
  array.data = pass_.inputs[index].data;
  for (int axis = 0; axis < 3; ++axis) {
    array.strides[axis] = pass_.inputs[index].strides[axis];
    array.shape[axis] = array.strides[axis] == 0 ? 1 : pass_.shape[axis];
  }
  return array;
}

const Pass& PassBuilder::finish() {
  arrange_axes(pass_);
  return pass_;
}

std::uint8_t PassBuilder::emit_once(const Instruction& instruction) {
  for (int i = 0; i < pass_.code.size(); ++i) {
    const auto& [op, type, a, b, c] = pass_.code[i];
    if (a == instruction.a && b == instruction.b && c == instruction.c && op == instruction.op &&
        type == instruction.type)
      return i;
  }
  return pass_.code.add(instruction);
}

std::uint8_t PassBuilder::emit_input(const Node& node, const AxisMap& axes) {
  const Access access = access_to(node.array, axes);
  int index = 0;
  while (index < pass_.inputs.size() && (arrays_[index]->type != node.type || pass_.inputs[index].data != access.data ||
                                         !std::ranges::equal(pass_.inputs[index].strides, access.strides))) {
    ++index;
  }
  if (index == pass_.inputs.size()) {
    pass_.inputs.add(access);
    arrays_.add(&node.array);
    bytes_ += node.array.bytes();
  }
  return emit_once({Op::input, node.type, static_cast<std::uint8_t>(index), 0, 0});
}

// Equal constants stay apart, or a scalar that happened to equal another would make a different kernel.
std::uint8_t PassBuilder::emit(const Node& node, const AxisMap& axes) {
  for (const Emitted& earlier : emitted_) {
    if (earlier.node == &node && earlier.axes == axes) return earlier.value;
  }
  std::uint8_t value = 0;
  Instruction instruction{node.op, node.type, 0, 0, 0};
  if (node.kind == Node::Kind::permutation) {
    AxisMap inner{};
    for (int axis = 0; axis < 3; ++axis) inner[node.source_axes[axis]] = axes[axis];
    value = emit(*node.operands[0].node(), inner);
  } else if (node.op == Op::input) {
    value = emit_input(node, axes);
  } else {
    if (node.op == Op::constant) {
      instruction.a = pass_.constants.add(node.bits[0]);
      if (node.type == DType::complex128) pass_.constants.add(node.bits[1]);
    } else if (node.op == Op::index) {
      Index index{};
      for (int axis = 0; axis < 3; ++axis) {
        index.strides[axes[axis]] = node.shape[axis] == 1 ? 0 : node.array.strides[axis];
      }
      instruction.a = pass_.indices.add(index);
    } else {
      instruction.a = emit(*node.operands[0].node(), axes);
      if (node.operands[1]) instruction.b = emit(*node.operands[1].node(), axes);
      if (node.operands[2]) instruction.c = emit(*node.operands[2].node(), axes);
    }
    value = emit_once(instruction);
  }
  emitted_.add({&node, axes, value});
  return value;
}

}  // namespace gable::detail
