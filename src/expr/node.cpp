#include "expr/node.hpp"

#include <algorithm>
#include <cstring>

#include "portable/numbers.hpp"

// A term's life, and its leaves.
namespace gable::detail {
namespace {

Form form_of(const Operand& a) {
  return {.shape = {a.count(), a.rows(), a.cols()},
          .type = a.type,
          .axes = last_axes(a.rank),
          .placed = true,
          .device = a.device};
}

Node* make_index(const Form& like) {
  auto* node = new Node(like);
  node->op = Op::index;
  node->type = DType::int64;
  node->weight = index_weight;
  std::ranges::fill(node->array.strides, 0);
  return node;
}

}  // namespace

Term::Term(const Term& other) noexcept : node_(other.node_) {
  if (node_ != nullptr) node_->references.fetch_add(1, std::memory_order_relaxed);
}

// With a list and not by recursion, since a term built in a loop may be deeper than the stack.
void Term::release() noexcept {
  Node* dead = nullptr;
  const auto drop = [&dead](Term& term) {
    Node* node = std::exchange(term.node_, nullptr);
    if (node == nullptr) return;
    if (node->references.load(std::memory_order_acquire) == 1 || node->references.fetch_sub(1) == 1) {
      node->next_dead = std::exchange(dead, node);
    }
  };
  drop(*this);
  while (dead != nullptr) {
    Node* node = std::exchange(dead, dead->next_dead);
    for (Term& operand : node->operands) drop(operand);
    delete node;
  }
}

Operand natural_shape(const Form& form) {
  const int rank = form.axes == 0 ? 1 : 3 - std::countr_zero(form.axes);
  Operand shape = describe(form.type, rank, form.shape[0], form.shape[1], form.shape[2]);
  shape.device = form.device;
  return shape;
}

Operand Term::shape() const {
  Operand shape = describe(node_->type, std::max(node_->rank(), 1), 1, 1, 1);
  for (int axis = 2, last = 2; axis >= 0; --axis) {
    if (has_axis(node_->axes, axis)) shape.shape[last--] = node_->shape[axis];
  }
  if (node_->is_array()) shape.element_size = node_->array.element_size;
  shape.device = node_->placed ? node_->device : default_device();
  return shape;
}

std::string shape_text(const Form& form) { return shape_text(natural_shape(form)); }

int own_weight(const Node& node) {
  if (node.kind != Node::Kind::operation) return node.kind == Node::Kind::lines ? endless_weight : 1;
  if (node.op == Op::input) return input_weight;
  if (node.op == Op::constant) return node.type == DType::complex128 ? 2 * constant_weight : constant_weight;
  return node.op == Op::index ? index_weight : 1;
}

Node* make_leaf(const Form& form, Storage&& storage) {
  auto* node = new Node(form);
  node->placed = true;
  node->device = storage.operand.device;
  node->weight = input_weight;
  node->array = storage.operand;
  node->buffer = std::move(storage.buffer);
  return node;
}

Term leaf(const Operand& a) { return leaf(Storage{a, {}}); }

Term leaf(Storage&& a) {
  const bool conjugated = std::exchange(a.operand.conjugated, false);
  Term array(make_leaf(form_of(a.operand), std::move(a)));
  return conjugated ? apply(Op::conj, std::move(array)) : std::move(array);
}

Operand stored(const Term& leaf) { return leaf->array; }

Term constant(DType type, const void* value) {
  auto* node = new Node({.type = type});
  node->op = Op::constant;
  node->weight = own_weight(*node);
  std::memcpy(node->bits, value, size_of(type));
  return Term(node);
}

Term number(DType type, double value, double imag) {
  if (is_complex(type) && imag == 0) return cast(number(real_type(type), value), type);
  switch (computing_type(type)) {
    case DType::boolean:
      return constant(value != 0);
    case DType::int32:
      return constant(static_cast<std::int32_t>(value));
    case DType::int64:
      return constant(static_cast<std::int64_t>(value));
    case DType::float32:
      return constant(static_cast<float>(value));
    case DType::complex64:
      return constant(complex64(complex128(value, imag)));
    case DType::complex128:
      return constant(complex128(value, imag));
    default:
      return constant(value);
  }
}

Term position_within(const Form& like, Axes axes) {
  Node* node = make_index(like);
  std::int64_t step = 1;
  for (int axis = 2; axis >= 0; --axis) {
    if (has_axis(axes, axis)) node->array.strides[axis] = std::exchange(step, step * like.shape[axis]);
  }
  return Term(node);
}

Term index_along(const Term& like, Axis axis) { return position_within(*like.node(), 1 << axis); }
Term flat_index(const Term& like) { return position_within(*like.node(), all_axes); }

}  // namespace gable::detail
