#include "formula.hpp"

#include <algorithm>
#include <utility>

namespace gable::python {
namespace {

/// A formula keeps its sources alive, so one that grows in a loop is computed when it has more.
constexpr std::size_t most_sources = 12;

std::optional<DType> type_of_number(PyObject* object) {
  if (PyFloat_Check(object)) return DType::float64;
  if (PyBool_Check(object)) return DType::boolean;
  if (PyLong_Check(object)) return DType::int64;
  if (PyComplex_Check(object)) return DType::complex128;
  return {};
}

DType promoted(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (is_integer(a) && is_integer(b)) return DType::int64;
  const bool single = real_type(a) == DType::float32 && real_type(b) == DType::float32;
  const DType real = single ? DType::float32 : DType::float64;
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

template <class T>
T checked(T value) {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

Term integer_constant(PyObject* number, DType type) {
  const std::int64_t value = checked(PyLong_AsLongLong(number));
  if (type == DType::int64) return constant(value);
  if (!std::in_range<std::int32_t>(value)) throw std::overflow_error(std::to_string(value) + " does not fit int32");
  return constant(static_cast<std::int32_t>(value));
}

/// A number of no wider a kind than `type`.
Term constant_of(PyObject* number, DType type) {
  if (type == DType::boolean) return constant(number == Py_True);
  if (is_integer(type)) return integer_constant(number, type);
  if (PyComplex_Check(number)) {
    const double wide[] = {PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)};
    const float narrow[] = {static_cast<float>(wide[0]), static_cast<float>(wide[1])};
    return type == DType::complex128 ? constant(type, wide) : constant(type, narrow);
  }
  const double value = checked(PyFloat_AsDouble(number));
  return cast(real_type(type) == DType::float64 ? constant(value) : constant(static_cast<float>(value)), type);
}

bool same_elements(const Operand& a, const Operand& b) {
  return a.data == b.data && a.type == b.type && a.device == b.device && std::ranges::equal(a.shape, b.shape) &&
         std::ranges::equal(a.strides, b.strides);
}

bool same_form(const Array& a, const Array& b) {
  return a.type() == b.type() && a.ndim() == b.ndim() && std::ranges::equal(a.operand().shape, b.operand().shape);
}

}  // namespace

NumberKind kind_of(DType type) {
  return type == DType::boolean ? NumberKind::boolean
         : is_integer(type)     ? NumberKind::integer
         : is_complex(type)     ? NumberKind::complex
                                : NumberKind::real;
}

std::optional<Input> find_input(nb::handle object) {
  if (const auto type = type_of_number(object.ptr())) return Input{{}, nb::borrow(object), *type};
  if (nb::isinstance<Array>(object)) return Input::of(nb::cast<const Array&>(object));
  static nb::handle numpy_scalar;  // set apart, since an import may give up the GIL while a static's lock is held
  if (!numpy_scalar.is_valid()) numpy_scalar = nb::object(nb::module_::import_("numpy").attr("generic")).release();
  if (PyType_IsSubtype(Py_TYPE(object.ptr()), reinterpret_cast<PyTypeObject*>(numpy_scalar.ptr())) != 0) {
    const nb::object number = object.attr("item")();
    return type_of_number(number.ptr()) ? find_input(number) : std::nullopt;
  }
  const std::optional<Matrix> found = find_matrix(object);
  if (!found || !std::holds_alternative<Array>(*found)) return {};
  return Input{std::get<Array>(*found), {}, found->shape().type, true};
}

Input as_input(const char* operation, nb::handle object) {
  std::optional<Input> found = find_input(object);
  if (!found)
    fail_type(operation, std::string("needs a dense array or a number, not ") + nb::inst_name(object).c_str());
  return std::move(*found);
}

DType common_type(const Input& a, const Input& b) {
  if (a.array.has_value() == b.array.has_value()) return promoted(a.type, b.type);
  const DType array = a.array ? a.type : b.type, number = a.array ? b.type : a.type;
  if (kind_of(number) <= kind_of(array)) return array;
  return is_complex(number) ? complex_type(array) : number;
}

Term converted(const char* operation, const Term& term, DType from, DType type) {
  if (is_complex(from) && !is_complex(type) && type != DType::boolean) {
    fail_type(operation, std::string(name_of(type)) + " would lose the imaginary parts; take gable.real");
  }
  return cast(term, type);
}

Composition::Composition(const char* operation, std::initializer_list<const Input*> inputs) : operation_(operation) {
  gather(inputs);
  if (formula_.operations < most_operations && formula_.sources.size() <= most_sources) return;
  for (const Input* input : inputs) {
    if (input->array) input->array->computed();
  }
  gather(inputs);
}

void Composition::gather(std::initializer_list<const Input*> inputs) {
  formula_ = {};
  const auto add = [&sources = formula_.sources](const Array& source) {
    if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
  };
  for (const Input* input : inputs) {
    if (!input->array) continue;
    direct_ = direct_ || input->direct;
    formula_.ndim = std::max(formula_.ndim, input->array->ndim());
    if (const Formula* part = input->array->pending()) {
      formula_.operations += part->operations;
      std::ranges::for_each(part->sources, add);
    } else {
      add(*input->array);
    }
  }
}

Term Composition::term(const Input& input, DType type) const {
  if (!input.array) {
    const DType own = kind_of(input.type) <= kind_of(type) ? type : input.type;
    return converted(operation_, constant_of(input.number.ptr(), own), own, type);
  }
  const Formula* part = input.array->pending();
  return converted(operation_, part != nullptr ? part->term : leaf(input.array->operand()), input.type, type);
}

Array Composition::result(Term term, int operations) && {
  formula_.term = std::move(term);
  formula_.operations += operations;
  const Array value(std::move(formula_));
  if (direct_) value.computed();
  return value;
}

void store(const Array& target, Input value, bool temporary) {
  constexpr const char* operation = "assign";
  const Operand& to = target.computed();
  if (value.array && value.array->device() != to.device) {
    if (same_form(*value.array, target)) {
      target.open_for_writing(operation);
      return work({target, *value.array}, [&] { transfer(operation, to, value.array->operand()); });
    }
    value.array = value.array->copy(to.device);
  }
  // A pending value that reads the target need not be computed to survive: afterwards the target holds it.
  const bool follows = value.array && value.array->reads(target) && same_form(*value.array, target);
  const bool unchanged = value.array && !value.array->pending() && same_elements(value.array->operand(), to);
  target.open_for_writing(operation, follows || temporary ? &*value.array : nullptr);
  if (unchanged) return;  // as in the second half of `a[i] += x`

  const Composition composition(operation, {&value});
  const Term term = composition.term(value, to.type);
  std::vector<Array> arrays = composition.sources();
  arrays.push_back(target);
  work(arrays, [&] { assign(to, term); });
  if (follows) value.array->follow(target);
}

}  // namespace gable::python
