#include <gable/detail/profile.hpp>

#include <algorithm>
#include <cstring>

#include "expr/evaluate.hpp"
#include "families/copy.hpp"
#include "runtime/fail.hpp"
#include "runtime/operands/overlap.hpp"
#include "runtime/operands/shape.hpp"

namespace gable::detail {
namespace {

void assign_through_scratch(const char* operation, const Operand& to, const Term& value) {
  const Storage staged = scratch_like(to);
  assign(operation, staged.operand, value);
  assign(operation, to, leaf(staged.operand));
}

/// Points the pass at `copies` of the inputs that writing `to` would spoil. False if staging the output moves less.
bool protect_inputs(const char* operation, const Operand& to, PassBuilder& builder, std::vector<Storage>& copies) {
  FixedList<int, decltype(Pass::inputs)::capacity> spoiled;
  std::int64_t bytes = 0;
  for (int i = 0; i < builder.input_count(); ++i) {
    const Operand input = builder.input(i);
    if (identical(input, to) || !overlaps(input, to)) continue;
    spoiled.add(i);
    bytes += input.bytes();
  }
  if (bytes >= to.bytes()) return false;
  for (const int i : spoiled) {
    const Operand& copy = copies.emplace_back(scratch_like(builder.input(i))).operand;
    assign(operation, copy, leaf(builder.input(i)));
    builder.redirect_input(i, copy);
  }
  return true;
}

/// Whether a cumulative sum over `axes` of `to` visits them row by row, whatever order the back end is given.
bool runs_in_order(const Operand& to, Axes axes) { return std::popcount(axes) == 1 || is_contiguous(to); }

void assign_lines(const Operand& to, const Term& value) {
  const LineOp op = value->line_op;
  const char* operation = op == LineOp::cumsum ? "cumsum" : op == LineOp::softmax ? "softmax" : "log_softmax";
  if (value->size() != to.size()) return assign(operation, to, materialized(value));
  const Term x = within_weight(value->operands[0]);
  PassBuilder builder(to.shape, value->line_axes);
  builder.store(to, x);
  std::vector<Storage> copies;
  if (!protect_inputs(operation, to, builder, copies)) return assign_through_scratch(operation, to, value);

  const Pass& pass = builder.finish();
  if (op == LineOp::cumsum && (std::popcount(pass.reduced) != 1 || !runs_in_order(to, value->line_axes))) {
    const Storage staged = allocate_scratch(describe(x->type, to.rank, to.count(), to.rows(), to.cols()), to.device);
    assign(operation, staged.operand, x);
    assign_lines(staged.operand, along_lines(op, leaf(staged.operand), value->line_axes));
    return assign(operation, to, leaf(staged.operand));
  }
  const Call call(operation, to.device, builder.bytes());
  const auto& routines = call.routines<ExpressionRoutines>();
  if (op != LineOp::cumsum && !routines.takes_softmax(call, pass)) {
    return assign(operation, to, composed_softmax(op, x, value->line_axes));
  }
  record_event(Event::pass);
  routines.run_lines(call, op, pass);
}

/// `a` as integers of its elements' size, which expressions move at full speed, if there are such.
bool view_as_words(Operand& a) {
  if ((a.element_size != 4 && a.element_size != 8) || reinterpret_cast<std::uintptr_t>(a.data) % a.element_size != 0) {
    return false;
  }
  a.type = a.element_size == 4 ? DType::int32 : DType::int64;
  return true;
}

void assign_uncomputable(const char* operation, const Operand& to, const Term& value) {
  if (!value->is_array() || value->array.element_size != to.element_size) {
    fail<ArgumentError>("{}: {} elements can only be copied", operation, name_of(to.type));
  }
  Operand from = value->array;
  if (Operand out = to, in = from; view_as_words(out) && view_as_words(in)) return assign(operation, out, leaf(in));
  if (identical(to, from)) return;
  if (overlaps(to, from)) return assign_through_scratch(operation, to, value);
  for (int axis = 0; axis < 3; ++axis) {
    if (std::exchange(from.shape[axis], to.shape[axis]) == 1) from.strides[axis] = 0;
  }
  const Call call(operation, to.device, 2 * to.bytes());
  call.routines<CopyRoutines>().copy(call, to, from);
}

}  // namespace

Term conformed(const char* operation, const Operand& to, const Term& given) {
  Term value =
      given->oriented && given->rank() == to.rank ? moved_to(given, last_axes(to.rank)) : for_rank(given, to.rank);
  if (value->placed && value->device != to.device && !(to.empty() && value->size() == 0)) {
    fail<DeviceError>("{}: the output is on {} and the value on {}; use copy_from or to()", operation, to.device.name(),
                      value->device.name());
  }
  if (to.conjugated) fail<ArgumentError>("{}: a conjugated view cannot be written", operation);
  if (!stands_for(value->type, to.type)) {
    fail<ArgumentError>("{}: the output is {} and the value {}", operation, name_of(to.type), name_of(value->type));
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (value->shape[axis] != to.shape[axis] && value->shape[axis] != 1) {
      fail<ShapeError>("{}: a value of shape {} does not fit an output of shape {}", operation,
                       shape_text(*value.node()), shape_text(to));
    }
  }
  require_distinct_elements(operation, to);
  return cast(std::move(value), to.type);
}

Storage scratch_like(const Operand& a) { return allocate_scratch(a, a.device, placement_of(a).layout); }

void run_pass(const char* operation, Device device, PassBuilder& builder) {
  const Call call(operation, device, builder.bytes());
  record_event(Event::pass);
  call.routines<ExpressionRoutines>().run(call, builder.finish());
}

void assign(const char* operation, const Operand& to, const Term& given) {
  const Term value = conformed(operation, to, given);
  if (to.empty()) return;
  if (!is_computable(to.type)) return assign_uncomputable(operation, to, value);
  if (value->kind == Node::Kind::lines) return assign_lines(to, value);
  if (is_half(to.type) && value->op == Op::cast && value->operands[0]->type == DType::float32 &&
      value->operands[0]->kind == Node::Kind::lines) {
    return assign_lines(to, value->operands[0]);
  }
  const Term light = within_weight(value);
  PassBuilder builder(to.shape);
  builder.store(to, light);
  std::vector<Storage> copies;
  if (!protect_inputs(operation, to, builder, copies)) return assign_through_scratch(operation, to, light);
  run_pass(operation, to.device, builder);
}

void assign(const Operand& to, const Term& value) {
  require_unambiguous("assign", *value.node(), to.rank);
  assign("assign", to, value);
}

void fill(const Operand& a, const void* element) {
  if (a.size() == 1 && a.device.is_cpu()) {
    std::memmove(a.data, element, a.element_size);
  } else if (Operand to = a; is_computable(to.type) || view_as_words(to)) {
    assign("fill", to, constant(to.type, element));
  } else if (!a.empty()) {
    require_distinct_elements("fill", a);
    const Call call("fill", a.device, a.bytes());
    call.routines<CopyRoutines>().fill(call, a, element);
  }
}

}  // namespace gable::detail
