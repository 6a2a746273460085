#include <algorithm>

#include "expr/complex_functions.hpp"
#include "expr/node.hpp"
#include "families/expression.hpp"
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
    node->replayed = node->replayed || child->replayed;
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

Term permuted(Term a, const AxisMap& source_axes, Axes axes, bool pairs = false) {
  auto* node = new Node(static_cast<const Form&>(*a.node()));
  node->paired = node->paired || pairs;
  node->kind = Node::Kind::permutation;
  node->source_axes = source_axes;
  node->axes = axes;
  for (int axis = 0; axis < 3; ++axis) node->shape[axis] = a->shape[source_axes[axis]];
  return Term(link(node, {&a}));
}

/// The permutation that moves the axes `from`, in order, to the axes `to`.
AxisMap moving(Axes from, Axes to) {
  AxisMap source_axes{};
  int next[2] = {0, 0};  // among the axes that `from` lacks, and those that it has
  for (int axis = 0; axis < 3; ++axis) {
    const bool present = has_axis(to, axis);
    int& source = next[present ? 1 : 0];
    while (has_axis(from, source) != present) ++source;
    source_axes[axis] = static_cast<std::uint8_t>(source++);
  }
  return source_axes;
}

[[noreturn]] void fail_as_ambiguous(const char* operation, int rank) {
  if (rank == 1) {
    fail<ShapeError>(
        "{}: a plain vector meets a reduction by rows or items directly, so it could have a value for each of those or "
        "for each column: say which with as_column() or as_row(), or with reshaped(count, 1, 1) for items",
        operation);
  }
  fail<ShapeError>(
      "{}: a plain matrix meets a reduction of a batch directly, so it could have a row for each item or repeat over "
      "the items: say which with reshaped(count, rows, 1), reshaped(count, 1, cols) or reshaped(1, rows, cols)",
      operation);
}

/// Pairs the elements of a plain array with those of a reduction's result of its own rank, as in `totals += sum(a,
/// per)`.
void pair_up(Op op, Term& plain, const Term& other) {
  if (plain->oriented || !other->oriented || plain->rank() != other->rank() || plain->axes == other->axes) return;
  Term moved = permuted(plain, moving(plain->axes, other->axes), other->axes, plain->size() != 1);
  if (std::ranges::equal(moved->shape, other->shape) ||
      (plain->rank() == 1 && (plain->size() == 1 || other->size() == 1))) {
    plain = std::move(moved);
  } else if (plain->rank() == 1) {
    fail<ShapeError>(
        "{}: a vector of {} elements does not pair with a reduction's {} values; for a row, write as_row()",
        name_of(op), plain->size(), other->size());
  }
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
  for (const Form* operand : {&a, &b}) require_unambiguous(name_of(op), *operand, form.rank());
  form.paired = a.paired || b.paired;
  form.oriented =
      form.axes != last_axes(form.rank()) || (a.oriented && a.axes == form.axes) || (b.oriented && b.axes == form.axes);
  return form;
}

bool takes_part(Op op) { return op == Op::abs || op == Op::real || op == Op::imag || op == Op::arg; }

bool exists_for_complex(Op op) {
  using enum Op;
  constexpr Op others[] = {negate, conj,  sign,      sqrt,  rsqrt, exp,      log,      sin,
                           cos,    tanh,  isnan,     isinf, add,   subtract, multiply, divide,
                           pow,    equal, not_equal, where, expm1, log1p,    round};
  return takes_part(op) || std::ranges::count(others, op) != 0;
}

bool exists_for(Op op, DType type) {
  if (!is_computable(type)) return false;
  if (is_complex(type)) return exists_for_complex(op);
  if (op == Op::arg || op == Op::make_complex) return is_real(type);
  if (op == Op::logical_not || op == Op::logical_and || op == Op::logical_or) return type == DType::boolean;
  if (op == Op::bit_not || (op >= Op::bit_and && op <= Op::bit_xor)) return !is_real(type);
  if (op == Op::shift_left || op == Op::shift_right) return is_integer(type);
  if (op >= Op::floor && op <= Op::isinf && op != Op::relu) return is_real(type);
  return type != DType::boolean || op == Op::cast || op == Op::where || (op >= Op::minimum && op <= Op::not_equal);
}

void require_exists(Op op, DType type) {
  if (!exists_for(op, type)) fail<ArgumentError>("{}: there is no such operation on {}", name_of(op), name_of(type));
}

/// Gives both the one type that `op` computes in.
void unify(Op op, Term& a, Term& b) {
  if (a->type != b->type || is_half(a->type)) {
    const DType type = computing_type(is_complex(a->type) ? a->type : b->type);
    if (!stands_for(a->type, type) || !stands_for(b->type, type)) {
      fail<ArgumentError>("{}: {} and {} do not mix: cast one", name_of(op), name_of(a->type), name_of(b->type));
    }
    a = cast(std::move(a), type);
    b = cast(std::move(b), type);
  }
  require_exists(op, a->type);
}

/// Whether a complex term is a real one, cast.
bool is_real_at_heart(const Term& z) {
  return z->kind == Node::Kind::operation && z->op == Op::cast && !is_complex(z->operands[0]->type);
}

/// A real factor or divisor acts on each part: that is faster, and keeps an infinite part from spoiling the other.
void expose_real_factor(Op op, Term& a, Term& b) {
  if (op == Op::multiply && is_real_at_heart(a)) std::swap(a, b);
  if ((op == Op::multiply || op == Op::divide) && is_real_at_heart(b)) b = Term(b->operands[0]);
}

/// The one type that back ends convert `from` through on its way to `to`, or else `from`.
DType stepping_stone(DType from, DType to) {
  if (is_half(from)) return to == DType::float32 ? from : DType::float32;
  if (is_half(to)) return is_real(from) ? from : DType::float64;
  return is_complex(to) && !is_complex(from) ? real_type(to) : from;
}

Term binary(Op op, DType type, Term a, Term b) {
  pair_up(op, a, b);
  pair_up(op, b, a);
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
      "conj", "real", "imag", "arg",
      "add", "subtract", "multiply", "divide", "modulo", "pow", "minimum", "maximum", "less", "less_equal", "equal",
      "not_equal", "logical_and", "logical_or", "bit_and", "bit_or", "bit_xor", "shift_left", "shift_right",
      "make_complex", "uniform", "normal",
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
  const Axes from = a->axes;
  return from == axes ? std::move(a) : permuted(std::move(a), moving(from, axes), axes);
}

void require_unambiguous(const char* operation, const Form& value, int rank) {
  if (value.paired && rank > value.rank()) fail_as_ambiguous(operation, value.rank());
}

Term transposed(Term a) {
  if (a->axes == 0) return a;
  const Axes swapped = (a->axes & 0b001) | (a->axes & 0b010) << 1 | (a->axes & 0b100) >> 1;
  const Axes axes = a->oriented ? swapped : a->axes | 0b110;
  return permuted(std::move(a), {item_axis, col_axis, row_axis}, axes);
}

Term apply(Op op, Term a) {
  a = computing(std::move(a));
  require_exists(op, a->type);
  if (is_complex(a->type)) {
    if (Term formula = composed(op, a)) return formula;
  } else if (op == Op::conj || op == Op::real) {
    return a;
  } else if (op == Op::imag) {
    return cast(position_within(*a.node(), 0), a->type);
  } else if (op == Op::arg) {
    return apply(op, cast(a, complex_type(a->type)));
  }
  const DType type = op == Op::isnan || op == Op::isinf ? DType::boolean
                     : takes_part(op)                   ? real_type(a->type)
                                                        : a->type;
  return operation(op, *a.node(), type, {&a});
}

Term apply(Op op, Term a, Term b) {
  unify(op, a, b);
  if (op == Op::make_complex) return binary(op, complex_type(b->type), a, b);
  if (is_complex(a->type)) {
    if (Term formula = composed(op, a, b)) return formula;
    expose_real_factor(op, a, b);
  }
  // A square is rounded as its product is, which takes a tenth of the time.
  if (op == Op::pow && is_real(a->type) && b->is_constant() && !a->is_constant() &&
      b->bits[0] == number(b->type, 2)->bits[0])
    return binary(Op::multiply, a->type, a, a);
  const DType type = op >= Op::less && op <= Op::not_equal ? DType::boolean : a->type;
  return binary(op, type, std::move(a), std::move(b));
}

Term where(Term condition, Term a, Term b) {
  unify(Op::where, a, b);
  condition = cast(std::move(condition), DType::boolean);
  const int rank = std::max({condition->rank(), a->rank(), b->rank()});
  for (Term* plain : {&condition, &a, &b}) {
    if ((*plain)->rank() < rank) continue;  // beside a larger array it broadcasts as usual
    for (const Term* other : {&condition, &a, &b}) pair_up(Op::where, *plain, *other);
  }
  const Form form = broadcast(Op::where, *condition.node(), broadcast(Op::where, *a.node(), *b.node()));
  return operation(Op::where, form, a->type, {&condition, &a, &b});
}

Term cast(Term a, DType type) {
  if (a->type == type) return a;
  if (is_complex(a->type) && type == DType::boolean) return apply(Op::not_equal, a, number(a->type, 0));
  if (!is_computable(a->type) || !is_computable(type) || (is_complex(a->type) && !is_complex(type))) {
    fail<ArgumentError>("cast: there is no conversion from {} to {}", name_of(a->type), name_of(type));
  }
  if (a->kind == Node::Kind::operation && a->op == Op::uniform && is_inexact(type) &&
      size_of(type) < size_of(a->type)) {
    // A uniform number must not round up to 1.
    const double below_one = 1 - (type == DType::bfloat16 ? 0x1p-8 : type == DType::float16 ? 0x1p-11 : 0x1p-24);
    a = apply(Op::minimum, a, number(a->type, below_one));
  }
  if (const DType through = stepping_stone(a->type, type); through != a->type) {
    return cast(cast(std::move(a), through), type);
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
  const DType type = is_inexact(a->type) ? computing_type(is_complex(b->type) ? b->type : a->type) : DType::float64;
  const DType real = real_type(type);
  const Term x = cast(a, type);
  const Term y = cast(b, type);
  const Term bound = apply(Op::add, number(real, atol), apply(Op::multiply, number(real, rtol), apply(Op::abs, y)));
  const Term near = apply(Op::less_equal, apply(Op::abs, apply(Op::subtract, x, y)), bound);
  const Term finite = apply(Op::logical_not, apply(Op::isinf, y));
  return apply(Op::logical_or, apply(Op::equal, a, b), apply(Op::logical_and, near, finite));
}

Term along_lines(LineOp op, Term a, Axes axes) {
  if (axes != all_axes) require_unambiguous(op == LineOp::cumsum ? "cumsum" : "softmax", *a.node(), 2);
  a = computing(std::move(a));
  if (op == LineOp::cumsum && is_complex(a->type)) {
    return apply(Op::make_complex, along_lines(op, apply(Op::real, a), axes),
                 along_lines(op, apply(Op::imag, a), axes));
  }
  if (op == LineOp::cumsum && !is_real(a->type)) a = cast(std::move(a), DType::int64);
  if (op != LineOp::cumsum && !is_real(a->type)) {
    fail<ArgumentError>("softmax: there is no such operation on {}", name_of(a->type));
  }
  auto* node = new Node(static_cast<const Form&>(*a.node()));
  node->kind = Node::Kind::lines;
  node->line_op = op;
  node->line_axes = axes;
  return Term(link(node, {&a}));
}

}  // namespace gable::detail
