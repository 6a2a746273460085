#include <gable/detail/element.hpp>

#include "expr/node.hpp"
#include "families/element.hpp"

namespace gable::detail {
namespace {

Operand as_operand(const Cell& cell) {
  return {.data = cell.data,
          .shape = {1, 1, 1},
          .element_size = cell.size,
          .rank = 1,
          .memory = cell.memory,
          .device = cell.device};
}

NumberType number_type(const Cell& cell) { return {cell.sort, static_cast<unsigned char>(cell.size)}; }

void copy_cell(const Cell& target, const Cell& value) {
  if (value.device.is_cpu()) return fill(as_operand(target), value.data);
  transfer("element copy", as_operand(target), as_operand(value));
}

}  // namespace

void read_cell(const Cell& cell, void* value) {
  if (cell.device.is_gpu()) return Call("element read", cell.device, cell.size).download(value, cell.data, cell.size);
  std::memcpy(value, cell.data, cell.size);
}

void update_cell(const Cell& target, char op, const Cell& value) {
  if (target.sort == '\0') return copy_cell(target, value);
  ElementUpdate update{
      .target = target.data, .target_type = number_type(target), .value_type = number_type(value), .op = op};
  if (value.device == target.device) {
    update.value = value.data;
  } else {
    read_cell(value, update.bytes);
  }
  if (target.device.is_cpu()) {
    return perform(update);
  }
  const Call call("element write", target.device, target.size);
  call.routines<ElementRoutines>().update(call, update);
}

void update_cell(const Cell& target, char op, const Term& scalar) {
  DType type = computing_type(scalar->type);
  if (op == '=' && target.size == 4 && target.sort == 'i' && is_integer(type)) type = DType::int32;
  if (op == '=' && target.size == 4 && target.sort == 'f' && is_real(type)) type = DType::float32;
  const Storage value = evaluate(narrowed(scalar, type), 1);
  const Operand& a = value.operand;
  const char sort = is_real(a.type) ? 'f' : is_integer(a.type) ? 'i' : 'b';
  update_cell(target, op, Cell{a.data, a.element_size, sort, a.device, a.memory});
}

void update_cell(const Cell& target, DType type, char op, const Term& value) {
  Operand to = as_operand(target);
  to.type = type;
  Term given = value;
  if (value->placed && value->device != target.device) {
    std::uint64_t bits[2] = {};
    read_scalar(value, bits);
    given = constant(value->type, bits);
  }
  if (op == '=') return assign(to, given);
  assign(to, apply(op == '+'   ? Op::add
                   : op == '-' ? Op::subtract
                   : op == '*' ? Op::multiply
                               : Op::divide,
                   leaf(to), given));
}

void swap_cells(const Cell& a, const Cell& b) {
  const Buffer room = Buffer::scratch(a.size, a.device);
  const Cell held{room.data(), a.size, a.sort, a.device, Memory::device};
  update_cell(held, '=', a);
  update_cell(a, '=', b);
  update_cell(b, '=', held);
}

}  // namespace gable::detail
