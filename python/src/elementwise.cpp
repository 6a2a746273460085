// Python's operators, and the element-wise functions.
#include "bind.hpp"
#include "formula.hpp"

namespace gable::python {
namespace {

/// The library's operations of two values, and those of Python that are made from them.
enum class Binary : std::uint8_t { plain, swapped, floor_divide, floor_modulo };

struct Operator {
  const char* name;
  Op op;
  Binary form = Binary::plain;
};

bool gives_mask(Op op) { return (op >= Op::less && op <= Op::not_equal) || op == Op::isnan || op == Op::isinf; }

/// Arithmetic on 16 bits is done in float32. NumPy and PyTorch then round each result back.
Term rounded(Op op, DType type, Term value) {
  return is_half(type) && !gives_mask(op) ? cast(std::move(value), type) : value;
}

/// Python's `//` and `%` round down, where C's round towards zero.
Term floored(Binary form, DType type, const Term& a, const Term& b) {
  const Term zero = cast(constant(0), type);
  const Term rest = apply(Op::modulo, a, b);
  const Term signs_differ = apply(Op::not_equal, apply(Op::less, rest, zero), apply(Op::less, b, zero));
  const Term overshoots = apply(Op::logical_and, apply(Op::less, zero, apply(Op::abs, rest)), signs_differ);
  if (form == Binary::floor_modulo) return where(overshoots, apply(Op::add, rest, b), rest);
  Term quotient = apply(Op::divide, a, b);
  if (!is_integer(type)) {
    const Term whole = apply(Op::round, apply(Op::divide, apply(Op::subtract, a, rest), b));
    quotient = where(apply(Op::equal, b, zero), quotient, whole);
  }
  return apply(Op::subtract, quotient, cast(overshoots, type));
}

Array binary(const Operator& how, const Input& a, const Input& b) {
  Op op = how.op;
  DType type = common_type(a, b);
  if (op == Op::divide) type = inexact_type(type);
  if (type == DType::boolean) op = op == Op::add ? Op::logical_or : op == Op::multiply ? Op::logical_and : op;
  const bool squares = op == Op::pow && !b.array && b.number.equal(nb::int_(2));

  Composition composition(how.name, {&a, &b});
  const Term x = composition.term(a, type), y = composition.term(b, type);
  const bool floors = how.form == Binary::floor_divide || how.form == Binary::floor_modulo;
  Term value = typed([&] {
    if (floors) return floored(how.form, computing_type(type), x, y);
    if (squares) return apply(Op::multiply, x, x);
    return how.form == Binary::swapped ? apply(op, y, x) : apply(op, x, y);
  });
  return std::move(composition).result(rounded(op, type, std::move(value)), floors ? 16 : 1);
}

Array unary(const char* name, Op op, const Input& a) {
  const bool rounds = op == Op::floor || op == Op::ceil || op == Op::round;
  const bool needs_inexact = (op >= Op::sqrt && op <= Op::isinf && op != Op::relu) || op == Op::arg;
  const DType type = needs_inexact ? inexact_type(a.type) : a.type;
  if (op == Op::bit_not && type == DType::boolean) op = Op::logical_not;

  Composition composition(name, {&a});
  Term value = composition.term(a, type);
  if (!rounds || is_inexact(type)) value = rounded(op, type, typed([&] { return apply(op, value); }));
  return std::move(composition).result(std::move(value));
}

/// Even a number, since a formula needs one array to have a device.
Input array_input(const char* operation, nb::handle object) {
  Input input = as_input(operation, object);
  return input.array ? input : Input::of(as_array(operation, object));
}

// clang-format off
constexpr Named<Op> unary_functions[] = {
    {"exp", Op::exp}, {"log", Op::log}, {"sqrt", Op::sqrt}, {"tanh", Op::tanh}, {"sigmoid", Op::sigmoid},
    {"relu", Op::relu}, {"sign", Op::sign}, {"floor", Op::floor}, {"ceil", Op::ceil}, {"round", Op::round},
    {"rsqrt", Op::rsqrt}, {"expm1", Op::expm1}, {"log1p", Op::log1p}, {"sin", Op::sin}, {"cos", Op::cos},
    {"erf", Op::erf}, {"softplus", Op::softplus}, {"isnan", Op::isnan}, {"isinf", Op::isinf}, {"conj", Op::conj},
    {"real", Op::real}, {"imag", Op::imag}, {"angle", Op::arg}};

constexpr Operator arithmetic[] = {
    {"add", Op::add}, {"sub", Op::subtract}, {"mul", Op::multiply}, {"truediv", Op::divide}, {"pow", Op::pow},
    {"floordiv", Op::modulo, Binary::floor_divide}, {"mod", Op::modulo, Binary::floor_modulo},
    {"and", Op::bit_and}, {"or", Op::bit_or}, {"xor", Op::bit_xor}};

constexpr Operator comparisons[] = {
    {"lt", Op::less}, {"le", Op::less_equal}, {"eq", Op::equal}, {"ne", Op::not_equal},
    {"gt", Op::less, Binary::swapped}, {"ge", Op::less_equal, Binary::swapped}};

constexpr Operator signs[] = {{"neg", Op::negate}, {"abs", Op::abs}, {"invert", Op::bit_not}};
// clang-format on

/// Which side of an operator the array is on, and whether it is also the output.
enum class Role : std::uint8_t { left, right, updated };

nb::object operate(const Operator& how, Role role, nb::handle self, nb::handle other) {
  std::optional<Input> given = find_input(other);
  if (!given) return nb::not_implemented();
  const auto& array = nb::cast<const Array&>(self);
  if (role == Role::right) return nb::cast(binary(how, *given, Input::of(array)));
  if (role == Role::left) return nb::cast(binary(how, Input::of(array), *given));

  given->direct = false;  // it is read at once in any case
  array.computed();
  Input value = Input::of(binary(how, Input::of(array), *given));
  if (kind_of(value.type) > kind_of(array.type())) {
    fail_type(how.name, std::string("a result of ") + name_of(value.type) + " does not fit " + name_of(array.type()));
  }
  store(array, std::move(value), true);
  return nb::borrow(self);
}

void bind_operator(nb::class_<Array>& array, const char* prefix, const Operator& how, Role role) {
  const std::string name = std::string("__") + prefix + how.name + "__";
  array.def(
      name.c_str(), [&how, role](nb::handle self, nb::handle other) { return operate(how, role, self, other); },
      any("other"));
}

Array extreme(bool larger, nb::handle a, nb::handle b) {
  const Operator how{larger ? "maximum" : "minimum", larger ? Op::maximum : Op::minimum};
  const Input first = as_input(how.name, a);
  return binary(how, first, first.array ? as_input(how.name, b) : array_input(how.name, b));
}

Array choose_each(nb::handle condition, nb::handle a, nb::handle b) {
  const Input mask = array_input("where", condition), x = as_input("where", a), y = as_input("where", b);
  const DType type = common_type(x, y);
  Composition composition("where", {&mask, &x, &y});
  Term value = where(composition.term(mask, DType::boolean), composition.term(x, type), composition.term(y, type));
  return std::move(composition).result(cast(std::move(value), type));
}

Array cast_to(const Array& a, std::string_view type) {
  const Input input = Input::of(a);
  Composition composition("astype", {&input});
  Term value = composition.term(input, type_named(type));
  return std::move(composition).result(std::move(value));
}

}  // namespace

void bind_elementwise(nb::module_& module, nb::class_<Array>& array) {
  for (const Operator& how : arithmetic) {
    bind_operator(array, "", how, Role::left);
    bind_operator(array, "r", how, Role::right);
    bind_operator(array, "i", how, Role::updated);
  }
  for (const Operator& how : comparisons) bind_operator(array, "", how, Role::left);
  for (const Operator& how : signs) {
    array.def((std::string("__") + how.name + "__").c_str(),
              [&how](const Array& a) { return unary(how.name, how.op, Input::of(a)); });
  }
  array.attr("__hash__") = nb::none();

  module.def(
      "function",
      [](const char* name, nb::handle a) {
        return unary(name, choose("the function", name, unary_functions), array_input(name, a));
      },
      nb::arg("name"), any("a"));
  module.def("extreme", extreme, nb::arg("larger"), any("a"), any("b"));
  module.def("where", choose_each, any("condition"), any("a"), any("b"));
  module.def("cast", cast_to);
}

}  // namespace gable::python
