#include <algorithm>

#include "expr/node.hpp"
#include "expr/pass.hpp"
#include "runtime/fail.hpp"

// The inner nodes of a term, and the rules of broadcasting.
namespace gable::detail {
namespace {

/// Moves `operands` into the node, and sums up what they hold.
Node* link(Node* node, std::initializer_list<Term*> operands) {
  node->weight = own_weight(*node);
  int count = 0;
  for (Term* operand : operands) {
    const Node* child = operand->node();
    if (child == nullptr) break;
    const bool repeated = count > 0 && child == node->operands[count - 1].node();
    if (!repeated) node->weight = std::min(node->weight + child->weight, endless_weight);
    node->newest = std::max(node->newest, child->newest);
    node->reads_foreign = node->reads_foreign || child->reads_foreign;
    if (node->first_array == nullptr) node->first_array = child->first_array;
    node->operands[count++] = std::move(*operand);
  }
  return node;
}

Term operation(Op op, Form form, DType type, std::initializer_list<Term*> operands) {
  form.type = type;
  auto* node = new Node(form);
  node->op = op;
  return Term(link(node, operands));
}

Term permuted(Term a, const AxisMap& source_axes, Axes axes) {
  auto* node = new Node(static_cast<const Form&>(*a.node()));
  node->kind = Node::Kind::permutation;
  node->source_axes = source_axes;
  node->axes = axes;
  for (int axis = 0; axis < 3; ++axis) node->shape[axis] = a->shape[source_axes[axis]];
  return Term(link(node, {&a}));
}

/// A plain array beside a reduction's result of its own rank stands for such a result, so it lies the same way.
void align(Term& plain, const Term& other) {
  if (plain->oriented || !other->oriented || plain->rank() != other->rank() || plain->axes == other->axes) return;
  Term moved = moved_to(plain, other->axes);
  if (plain->rank() == 1 || std::ranges::equal(moved->shape, other->shape)) plain = std::move(moved);
}

Form broadcast(Op op, const Form& a, const Form& b) {
  if (a.placed && b.placed && a.device != b.device) {
    fail<DeviceError>("{}: the operands are on {} and {}; move one with to()", name_of(op), a.device.name(),
                      b.device.name());
  }
  Form form = a.placed ? a : b;
  for (int axis = 0; axis < 3; ++axis) {
    if (a.shape[axis] != b.shape[axis] && a.shape[axis] != 1 && b.shape[axis] != 1) {
      fail<ShapeError>("{}: the shapes {} and {} do not broadcast", name_of(op), shape_text(a), shape_text(b));
    }
    form.shape[axis] = a.shape[axis] == 1 ? b.shape[axis] : a.shape[axis];
  }
  form.axes = a.axes | b.axes;
  form.oriented =
      form.axes != last_axes(form.rank()) || (a.oriented && a.axes == form.axes) || (b.oriented && b.axes == form.axes);
  return form;
}

bool exists_for(Op op, DType type) {
  if (!is_computable(type)) return false;
  if (op == Op::logical_not || op == Op::logical_and || op == Op::logical_or) return type == DType::boolean;
  if (op == Op::bit_not || (op >= Op::bit_and && op <= Op::bit_xor)) return !is_real(type);
  if (op == Op::shift_left || op == Op::shift_right) return is_integer(type);
  if (op >= Op::floor && op <= Op::isinf && op != Op::relu) return is_real(type);
  return type != DType::boolean || op == Op::cast || op == Op::where || (op >= Op::minimum && op <= Op::not_equal);
}

void require_types(Op op, DType a, DType b) {
  if (a != b) fail<ArgumentError>("{}: {} and {} do not mix: cast one", name_of(op), name_of(a), name_of(b));
  if (!exists_for(op, a)) fail<ArgumentError>("{}: there is no such operation on {}", name_of(op), name_of(a));
}

Term binary(Op op, DType type, Term a, Term b) {
  align(a, b);
  align(b, a);
  const Form form = broadcast(op, *a.node(), *b.node());
  return operation(op, form, type, {&a, &b});
}

}  // namespace

const char* name_of(Op op) {
  // clang-format off
  static constexpr const char* names[] = {
      "input", "index", "constant",
      "cast", "negate", "logical_not", "bit_not", "abs", "sign", "floor", "ceil", "round", "sqrt", "rsqrt", "exp",
      "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "sigmoid", "softplus", "relu", "isnan", "isinf",
      "add", "subtract", "multiply", "divide", "modulo", "pow", "minimum", "maximum", "less", "less_equal", "equal",
      "not_equal", "logical_and", "logical_or", "bit_and", "bit_or", "bit_xor", "shift_left", "shift_right",
      "uniform", "normal",
      "where"};
  // clang-format on
  static_assert(std::size(names) == static_cast<int>(Op::where) + 1);
  return names[static_cast<int>(op)];
}

Node* rebuilt(const Node& node, const Term (&operands)[3]) {
  auto* copy = new Node(static_cast<const Form&>(node));
  copy->kind = node.kind;
  copy->op = node.op;
  copy->line_op = node.line_op;
  copy->line_axes = node.line_axes;
  copy->source_axes = node.source_axes;
  Term taken[3] = {operands[0], operands[1], operands[2]};
  return link(copy, {&taken[0], &taken[1], &taken[2]});
}

Term moved_to(Term a, Axes axes) {
  if (a->axes == axes) return a;
  AxisMap source_axes{};
  int next[2] = {0, 0};  // among the axes that `a` lacks, and those that it has
  for (int axis = 0; axis < 3; ++axis) {
    const bool present = has_axis(axes, axis);
    int& source = next[present ? 1 : 0];
    while (has_axis(a->axes, source) != present) ++source;
    source_axes[axis] = static_cast<std::uint8_t>(source++);
  }
  return permuted(std::move(a), source_axes, axes);
}

Term transposed(Term a) {
  if (a->axes == 0) return a;
  const Axes swapped = (a->axes & 0b001) | (a->axes & 0b010) << 1 | (a->axes & 0b100) >> 1;
  const Axes axes = a->oriented ? swapped : a->axes | 0b110;
  return permuted(std::move(a), {item_axis, col_axis, row_axis}, axes);
}

Term apply(Op op, Term a) {
  require_types(op, a->type, a->type);
  const DType type = op == Op::isnan || op == Op::isinf ? DType::boolean : a->type;
  return operation(op, *a.node(), type, {&a});
}

Term apply(Op op, Term a, Term b) {
  require_types(op, a->type, b->type);
  const DType type = op >= Op::less && op <= Op::not_equal ? DType::boolean : a->type;
  return binary(op, type, std::move(a), std::move(b));
}

Term where(Term condition, Term a, Term b) {
  require_types(Op::where, a->type, b->type);
  condition = cast(std::move(condition), DType::boolean);
  const int rank = std::max({condition->rank(), a->rank(), b->rank()});
  for (Term* plain : {&condition, &a, &b}) {
    if ((*plain)->rank() < rank) continue;  // beside a larger array it broadcasts as usual
    for (const Term* other : {&condition, &a, &b}) align(*plain, *other);
  }
  const Form form = broadcast(Op::where, *condition.node(), broadcast(Op::where, *a.node(), *b.node()));
  return operation(Op::where, form, a->type, {&condition, &a, &b});
}

Term cast(Term a, DType type) {
  if (a->type == type) return a;
  if (!is_computable(a->type) || !is_computable(type)) {
    fail<ArgumentError>("cast: there is no conversion from {} to {}", name_of(a->type), name_of(type));
  }
  return operation(Op::cast, *a.node(), type, {&a});
}

Term random(Op op, DType type, Term counter, Term seed) {
  if (!is_real(type))
    fail<ArgumentError>("{}: random numbers are float32 or float64, not {}", name_of(op), name_of(type));
  return binary(op, type, cast(std::move(counter), DType::int64), cast(std::move(seed), DType::int64));
}

Term is_close(const Term& a, const Term& b, double rtol, double atol) {
  if (!(rtol >= 0 && atol >= 0))
    fail<ArgumentError>("allclose: the tolerances {} and {} must not be negative", rtol, atol);
  const DType type = is_real(a->type) ? a->type : DType::float64;
  const Term x = cast(a, type);
  const Term y = cast(b, type);
  const Term bound = apply(Op::add, number(type, atol), apply(Op::multiply, number(type, rtol), apply(Op::abs, y)));
  const Term near = apply(Op::less_equal, apply(Op::abs, apply(Op::subtract, x, y)), bound);
  const Term finite = apply(Op::logical_not, apply(Op::isinf, y));
  return apply(Op::logical_or, apply(Op::equal, a, b), apply(Op::logical_and, near, finite));
}

Term along_lines(LineOp op, Term a, Axes axes) {
  if (op == LineOp::cumsum && !is_real(a->type)) a = cast(std::move(a), DType::int64);
  if (op != LineOp::cumsum) require_types(Op::exp, a->type, a->type);
  auto* node = new Node(static_cast<const Form&>(*a.node()));
  node->kind = Node::Kind::lines;
  node->line_op = op;
  node->line_axes = axes;
  return Term(link(node, {&a}));
}

}  // namespace gable::detail
