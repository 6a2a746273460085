// Python's operators, and the element-wise functions.
#include "bind.hpp"
#include "formula.hpp"

namespace gable::python {
namespace {

using Terms = Composition::Terms;

/// The library's operations of two values, and those of Python that are made from them.
enum class Binary : std::uint8_t { plain, swapped, floor_divide, floor_modulo };

struct PythonOperator {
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

/// Whether `test(b, 0)` holds anywhere in an operand of integers. For an array it waits.
bool anywhere(Op test, const Input& b) {
  if (!b.array)
    return PyObject_RichCompareBool(b.number.ptr(), nb::int_(0).ptr(), test == Op::less ? Py_LT : Py_EQ) == 1;
  const Array flat = b.array->ndim() > operand_ndim ? b.array->reshaped({b.array->size()}) : *b.array;
  const Formula mask =
      Composition("any", {{Input::of(flat), DType::int64}}, Composition::Use::at_once).formula([test](const Terms& x) {
        return apply(test, x[0], constant(std::int64_t{0}));
      });
  const Work scope(mask);
  bool found = false;
  read_scalar(reduce(Reducer::any, mask.term, all_axes), &found);
  return found;
}

/// Integers have no infinity or NaN to show that a result is undefined, so this tells, as NumPy does.
void check_integer_operand(const PythonOperator& how, const Input& b) {
  if (how.op == Op::pow && anywhere(Op::less, b)) {
    throw ArgumentError("pow: an integer to a negative integer power is no integer; make either a float");
  }
  if (how.op == Op::modulo && anywhere(Op::equal, b)) warn(std::string(how.name) + ": divide by zero encountered");
}

/// `finish(composition, build, operations)` for an operation of two values.
template <class Finish>
auto binary(const PythonOperator& how, Input a, Input b, Composition::Use use, const Finish& finish) {
  Op op = how.op;
  DType type = gives_mask(op) ? comparison_type(a, b) : common_type(a, b);
  if (op == Op::divide) type = inexact_type(type);
  if (type == DType::boolean) op = op == Op::add ? Op::logical_or : op == Op::multiply ? Op::logical_and : op;
  if (type == DType::boolean && (op == Op::pow || op == Op::modulo || op == Op::shift_left || op == Op::shift_right))
    type = DType::int32;  // for NumPy's int8
  if (is_integer(type)) check_integer_operand(how, b);
  const bool squares = op == Op::pow && !b.array && b.number.equal(nb::int_(2));

  const bool floors = how.form == Binary::floor_divide || how.form == Binary::floor_modulo;
  const auto build = [=, form = how.form](const Terms& x) {
    return rounded(op, type, typed([&] {
                     if (floors) return floored(form, computing_type(type), x[0], x[1]);
                     if (squares) return apply(Op::multiply, x[0], x[0]);
                     return form == Binary::swapped ? apply(op, x[1], x[0]) : apply(op, x[0], x[1]);
                   }));
  };
  return finish(Composition(how.name, {{a, type}, {b, type}}, use), build, floors ? 16 : 1);
}

Array binary(const PythonOperator& how, Input a, Input b) {
  return binary(
      how, std::move(a), std::move(b), Composition::Use::as_array,
      [](Composition&& of, const auto& build, int operations) { return std::move(of).result(build, operations); });
}

void update(const PythonOperator& how, const Array& target, Input other) {
  target.open_for_writing(how.name);
  const Formula formula = binary(
      how, Input::of(target), std::move(other), Composition::Use::at_once,
      [](Composition&& of, const auto& build, int operations) { return std::move(of).formula(build, operations); });
  const DType type = formula.term.shape().type;
  if (kind_of(type) > kind_of(target.type())) {
    fail_type(how.name, std::string("a result of ") + name_of(type) + " does not fit " + name_of(target.type()));
  }
  const Work scope(formula, &target);
  formula.assign_to(target);
}

Array unary(const char* name, Op op, const Input& a) {
  const bool rounds = op == Op::floor || op == Op::ceil || op == Op::round;
  const bool needs_inexact = (op >= Op::sqrt && op <= Op::isinf && op != Op::relu) || op == Op::arg;
  const DType type = needs_inexact ? inexact_type(a.type) : a.type;
  if (op == Op::bit_not && type == DType::boolean) op = Op::logical_not;
  return Composition(name, {{a, type}}).result([=](const Terms& x) {
    return rounds && !is_inexact(type) ? x[0] : rounded(op, type, typed([&] { return apply(op, x[0]); }));
  });
}

/// Even a number, since a formula needs one array to have a device.
Input array_input(const char* operation, nb::handle object) {
  Input input = as_input(operation, object);
  if (input.array) return input;
  input = Input::of(as_array(operation, object));
  input.direct = true;
  return input;
}

// clang-format off
constexpr Named<Op> unary_functions[] = {
    {"exp", Op::exp}, {"log", Op::log}, {"sqrt", Op::sqrt}, {"tanh", Op::tanh}, {"sigmoid", Op::sigmoid},
    {"relu", Op::relu}, {"sign", Op::sign}, {"floor", Op::floor}, {"ceil", Op::ceil}, {"round", Op::round},
    {"rsqrt", Op::rsqrt}, {"expm1", Op::expm1}, {"log1p", Op::log1p}, {"sin", Op::sin}, {"cos", Op::cos},
    {"erf", Op::erf}, {"softplus", Op::softplus}, {"isnan", Op::isnan}, {"isinf", Op::isinf}, {"conj", Op::conj},
    {"real", Op::real}, {"imag", Op::imag}, {"angle", Op::arg}, {"abs", Op::abs}, {"negative", Op::negate},
    {"invert", Op::bit_not}};

constexpr PythonOperator arithmetic[] = {
    {"add", Op::add}, {"sub", Op::subtract}, {"mul", Op::multiply}, {"truediv", Op::divide}, {"pow", Op::pow},
    {"floordiv", Op::modulo, Binary::floor_divide}, {"mod", Op::modulo, Binary::floor_modulo},
    {"and", Op::bit_and}, {"or", Op::bit_or}, {"xor", Op::bit_xor}, {"lshift", Op::shift_left},
    {"rshift", Op::shift_right}};

constexpr PythonOperator comparisons[] = {
    {"lt", Op::less}, {"le", Op::less_equal}, {"eq", Op::equal}, {"ne", Op::not_equal},
    {"gt", Op::less, Binary::swapped}, {"ge", Op::less_equal, Binary::swapped}};

constexpr PythonOperator signs[] = {{"neg", Op::negate}, {"abs", Op::abs}, {"invert", Op::bit_not}};

constexpr PythonOperator other_pairs[] = {
    {"maximum", Op::maximum}, {"minimum", Op::minimum}, {"complex", Op::make_complex}};
// clang-format on

/// Which side of an operator the array is on, and whether it is also the output.
enum class Role : std::uint8_t { left, right, updated };

nb::object operate(const PythonOperator& how, Role role, nb::handle self, nb::handle other) {
  std::optional<Input> given = find_input(other);
  if (!given) return nb::not_implemented();
  const auto& array = nb::cast<const Array&>(self);
  if (role == Role::right) return nb::cast(binary(how, std::move(*given), Input::of(array)));
  if (role == Role::left) return nb::cast(binary(how, Input::of(array), std::move(*given)));
  update(how, array, std::move(*given));
  return nb::borrow(self);
}

void bind_operator(nb::class_<Array>& array, const char* prefix, const PythonOperator& how, Role role) {
  const std::string name = std::string("__") + prefix + how.name + "__";
  array.def(
      name.c_str(), [&how, role](nb::handle self, nb::handle other) { return operate(how, role, self, other); },
      any("other"));
}

const PythonOperator& operator_named(std::string_view name) {
  for (const std::span<const PythonOperator> table :
       {std::span<const PythonOperator>(other_pairs), {arithmetic}, {comparisons}}) {
    const auto found = std::ranges::find(table, name, &PythonOperator::name);
    if (found != table.end()) return *found;
  }
  throw ArgumentError("there is no operator '" + std::string(name) + "'");
}

Array of_two(std::string_view name, nb::handle a, nb::handle b) {
  const PythonOperator& how = operator_named(name);
  Input first = as_input(how.name, a), second = as_input(how.name, b);
  if (!first.array && !second.array) {
    const DType type = common_type(first, second);
    second = Input::of(Array(evaluate(constant_of(how.name, second, type), 1), 0));
  }
  return binary(how, std::move(first), std::move(second));
}

Array choose_each(nb::handle condition, nb::handle a, nb::handle b) {
  const Input x = as_input("where", a), y = as_input("where", b);
  const Input mask = x.array || y.array ? as_input("where", condition) : array_input("where", condition);
  const DType type = common_type(x, y);
  return Composition("where", {{mask, DType::boolean}, {x, type}, {y, type}}).result([type](const Terms& terms) {
    return cast(where(terms[0], terms[1], terms[2]), type);
  });
}

Array cast_to(const Array& a, std::string_view type) {
  return Composition("astype", {{Input::of(a), type_named(type)}}).result(Composition::first);
}

}  // namespace

void bind_elementwise(nb::module_& module, nb::class_<Array>& array) {
  for (const PythonOperator& how : arithmetic) {
    bind_operator(array, "", how, Role::left);
    bind_operator(array, "r", how, Role::right);
    bind_operator(array, "i", how, Role::updated);
  }
  for (const PythonOperator& how : comparisons) bind_operator(array, "", how, Role::left);
  for (const PythonOperator& how : signs) {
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
  module.def("binary", of_two, nb::arg("name"), any("a"), any("b"));
  module.def("where", choose_each, any("condition"), any("a"), any("b"));
  module.def("cast", cast_to);
}

}  // namespace gable::python
