#include "promotion.hpp"

#include <cmath>

#include "formula.hpp"
#include "loan.hpp"

namespace gable::python {
namespace {

using Promotion = Input::Promotion;

struct NumberType {
  DType type;
  Promotion promotion = Promotion::as_type;
};

std::optional<NumberType> number_type_named(std::string_view name) {
  constexpr Named<NumberType> lacking[] = {{"int8", {DType::int32, Promotion::of_8_bits}},
                                           {"uint8", {DType::int32, Promotion::of_8_bits}},
                                           {"int16", {DType::int32, Promotion::of_16_bits}},
                                           {"uint16", {DType::int32, Promotion::of_16_bits}},
                                           {"uint32", {DType::int64}},
                                           {"uint64", {DType::int64, Promotion::unsigned_64}}};
  for (const DType type : element_types) {
    if (name == name_of(type)) return NumberType{type};
  }
  for (const auto& each : lacking) {
    if (name == each.name) return each.choice;
  }
  return {};
}

std::optional<Input> find_python_number(nb::handle object) {
  PyObject* number = object.ptr();
  const auto of = [&](DType type, Promotion promotion) { return Input{{}, nb::borrow(object), type, promotion}; };
  if (PyFloat_CheckExact(number)) return of(DType::float64, Promotion::weak);
  if (PyLong_CheckExact(number)) return of(DType::int64, Promotion::weak);
  if (PyComplex_CheckExact(number)) return of(DType::complex128, Promotion::weak);
  if (PyBool_Check(number)) return of(DType::boolean, Promotion::as_type);
  return {};
}

/// One of NumPy's scalars, or of a class derived from Python's numbers.
std::optional<Input> find_typed_number(const Lender& lender, nb::handle object) {
  const std::optional<NumberType> found = number_type_named(lender.number_type);
  if (!found) return {};
  const NumberKind kind = kind_of(found->type);
  PyTypeObject* plain = kind == NumberKind::boolean   ? &PyBool_Type
                        : kind == NumberKind::integer ? &PyLong_Type
                        : kind == NumberKind::real    ? &PyFloat_Type
                                                      : &PyComplex_Type;
  return Input{{}, nb::handle(plain)(object), found->type, found->promotion};
}

/// The type that stands for `a` in `promoted`, beside one of type `other`.
DType type_beside(const Input& a, DType other) {
  if (a.promotion == Promotion::unsigned_64 && other != DType::boolean) return DType::float64;
  if (a.promotion == Promotion::of_8_bits && is_inexact(other)) return other;
  if (a.promotion == Promotion::of_16_bits && is_inexact(other)) return DType::float32;
  return a.type;
}

template <class T>
T checked(T value) {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

/// A real number is truncated.
Term integer_constant(const char* operation, nb::handle number, DType type) {
  const nb::object whole = nb::steal(checked(PyNumber_Long(number.ptr())));
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(whole.ptr(), &overflow);
  if (overflow != 0 || (type == DType::int32 && !std::in_range<std::int32_t>(value))) {
    throw std::overflow_error(std::string(operation) + ": " + (overflow != 0 ? "the number" : std::to_string(value)) +
                              " does not fit " + name_of(type));
  }
  return type == DType::int64 ? constant(value) : constant(static_cast<std::int32_t>(value));
}

/// `value`, rounded once, to a type of 32 bits or fewer.
float rounded_to(const char* operation, double value, DType type) {
  const float narrow = type == DType::float16    ? static_cast<float>(half(value))
                       : type == DType::bfloat16 ? static_cast<float>(bfloat16(value))
                                                 : static_cast<float>(value);
  if (std::isinf(narrow) && !std::isinf(value)) {
    warn(std::string(operation) + ": overflow encountered in cast to " + name_of(type));
  }
  return narrow;
}

void require_keeps_parts(const char* operation, DType from, DType type) {
  if (is_complex(from) && !is_complex(type) && type != DType::boolean) {
    fail_type(operation, std::string(name_of(type)) + " would lose the imaginary parts; take gable.real");
  }
}

}  // namespace

NumberKind kind_of(DType type) {
  return type == DType::boolean ? NumberKind::boolean
         : is_integer(type)     ? NumberKind::integer
         : is_complex(type)     ? NumberKind::complex
                                : NumberKind::real;
}

std::optional<Input> find_input(nb::handle object) {
  if (nb::isinstance<Array>(object)) return Input::of(nb::cast<const Array&>(object));
  if (std::optional<Input> number = find_python_number(object)) return number;
  const Lender& lender = lender_of(object);
  if (!lender.number_type.empty()) return find_typed_number(lender, object);
  if (lender.is_numpy && nb::cast<int>(object.attr("ndim")) == 0) {
    const nb::object scalar = object[nb::tuple()];
    if (const Lender& of_scalar = lender_of(scalar); !of_scalar.number_type.empty()) {
      return find_typed_number(of_scalar, scalar);
    }
  }
  const std::optional<Matrix> found = find_matrix(object);
  if (!found || !std::holds_alternative<Array>(*found)) return {};
  Input input = Input::of(std::get<Array>(*found));
  input.direct = true;
  return input;
}

Input as_input(const char* operation, nb::handle object) {
  std::optional<Input> found = find_input(object);
  if (!found)
    fail_type(operation, std::string("needs a dense array or a number, not ") + nb::inst_name(object).c_str());
  return std::move(*found);
}

DType promoted(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (is_integer(a) && is_integer(b)) return DType::int64;
  const bool single = real_type(a) == DType::float32 && real_type(b) == DType::float32;
  const DType real = single ? DType::float32 : DType::float64;
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

DType common_type(const Input& a, const Input& b) {
  const bool a_weak = a.promotion == Promotion::weak, b_weak = b.promotion == Promotion::weak;
  if (a_weak == b_weak) return promoted(type_beside(a, b.type), type_beside(b, a.type));
  const DType strong = a_weak ? b.type : a.type, weak = a_weak ? a.type : b.type;
  if (kind_of(weak) <= kind_of(strong)) return strong;
  return is_complex(weak) ? complex_type(strong) : weak;
}

DType comparison_type(Input& a, Input& b) {
  Input& number = a.array ? b : a;
  const DType other = (a.array ? a : b).type;
  if (number.array || !is_integer(number.type) || is_inexact(other)) return common_type(a, b);
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(number.number.ptr(), &overflow);
  if (overflow == 0) return other != DType::int64 && std::in_range<std::int32_t>(value) ? DType::int32 : DType::int64;
  number = {{}, nb::float_(overflow * HUGE_VAL), DType::float64};
  return DType::float64;
}

Term constant_of(const char* operation, const Input& number, DType type) {
  PyObject* object = number.number.ptr();
  require_keeps_parts(operation, number.type, type);
  if (type == DType::boolean) return constant(PyObject_IsTrue(object) == 1);
  if (is_integer(type)) return integer_constant(operation, object, type);
  if (is_complex(number.type)) {
    const double wide[] = {PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)};
    if (type == DType::complex128) return constant(type, wide);
    const float narrow[] = {rounded_to(operation, wide[0], type), rounded_to(operation, wide[1], type)};
    return constant(type, narrow);
  }
  const double value = checked(PyFloat_AsDouble(object));
  return cast(real_type(type) == DType::float64 ? constant(value) : constant(rounded_to(operation, value, type)), type);
}

Term converted(const char* operation, const Term& term, DType from, DType type) {
  require_keeps_parts(operation, from, type);
  return cast(term, type);
}

Array converted(const char* operation, const Array& a, DType type) {
  if (a.type() == type) return a;
  return Composition(operation, {{Input::of(a), type}}, Composition::Use::at_once)
      .formula(Composition::first)
      .evaluate();
}

Matrix converted(const char* operation, const Matrix& a, DType type) {
  if (a.shape().type == type) return a;
  if (const auto* dense = std::get_if<Array>(&a)) return converted(operation, *dense, type);
  if (const auto* packed = std::get_if<Packed>(&a)) {
    if (is_real(type)) {
      return Packed{converted(operation, packed->elements, type), packed->n, packed->packing, packed->transposed};
    }
    return converted(operation, Array(work({packed->elements}, [&] { return unpack(packed->operand()); })), type);
  }
  const auto& sparse = std::get<Sparse>(a);
  auto csr = work(sparse.touched(), [&] {
    const Storage values = evaluate(cast(leaf(sparse.csr->values()), type), 1);
    return std::make_shared<Csr>(with_values(*sparse.csr, values.operand));
  });
  return Sparse{std::move(csr), sparse.borrowed, sparse.transposed};  // the pattern may still be borrowed
}

void warn(const std::string& text) {
  if (PyErr_WarnEx(PyExc_RuntimeWarning, text.c_str(), 1) != 0) throw nb::python_error();
}

}  // namespace gable::python
