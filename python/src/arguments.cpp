#include "arguments.hpp"

#include "loan.hpp"

namespace gable::python {
namespace {

std::string class_of(nb::handle object) { return nb::inst_name(object).c_str(); }

}  // namespace

Operand Matrix::shape() const {
  if (const auto* dense = std::get_if<Array>(this)) return dense->operand();
  const auto described = [](const auto& a, std::int64_t rows, std::int64_t cols) {
    Operand shape = describe(a.type(), 2, 1, rows, cols);
    shape.device = a.device();
    return shape;
  };
  if (const auto* packed = std::get_if<Packed>(this)) return described(packed->elements, packed->n, packed->n);
  const SparseOperand sparse = std::get<Sparse>(*this).operand();
  return described(sparse, sparse.rows(), sparse.cols());
}

int Matrix::ndim() const { return std::holds_alternative<Array>(*this) ? std::get<Array>(*this).ndim() : 2; }

Extents Matrix::extents() const {
  return std::holds_alternative<Array>(*this) ? std::get<Array>(*this).extents()
                                              : Extents{shape().rows(), shape().cols()};
}

std::string Matrix::shape_text() const { return tuple_text(extents()); }

void Matrix::list_arrays(std::vector<Array>& arrays) const {
  if (const auto* sparse = std::get_if<Sparse>(this)) {
    arrays.insert(arrays.end(), sparse->borrowed.begin(), sparse->borrowed.end());
  } else {
    arrays.push_back(std::holds_alternative<Array>(*this) ? std::get<Array>(*this) : std::get<Packed>(*this).elements);
  }
}

std::optional<Matrix> find_matrix(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<Array>(object)) return nb::cast<const Array&>(object);
  if (nb::isinstance<Sparse>(object)) return nb::cast<const Sparse&>(object);
  if (nb::isinstance<Packed>(object)) return nb::cast<const Packed&>(object);
  const Lender& lender = lender_of(object);
  if (lender.is_numpy) {
    if (std::optional<Array> plain = borrow_buffer(lender, object)) return std::move(*plain);
  }
  if (std::optional<Array> plain = borrow_plain_tensor(lender, object)) return std::move(*plain);
  if (lender.adapt.is_valid()) {
    if (const nb::object other = lender.adapt(object); !other.is(object)) return find_matrix(other);
  }
  return borrow(lender, object);
}

Matrix as_matrix(const char* operation, nb::handle object) {
  std::optional<Matrix> found = find_matrix(object);
  if (!found) fail_type(operation, "needs an array, not " + class_of(object));
  return std::move(*found);
}

Array as_array(const char* operation, nb::handle object) {
  Matrix found = as_matrix(operation, object);
  if (!std::holds_alternative<Array>(found)) fail_type(operation, "needs a dense array, not " + class_of(object));
  return std::get<Array>(std::move(found));
}

Array as_output(const char* operation, nb::handle object) {
  if (!nb::isinstance<Array>(object) && !nb::hasattr(object, "__dlpack__")) {
    fail_type(operation, "the output must be a dense array, not " + class_of(object));
  }
  return as_array(operation, object);
}

int axis_from(const char* operation, nb::handle axis, int ndim) {
  if (PyBool_Check(axis.ptr())) fail_type(operation, "an axis is an integer, not a bool");
  const Py_ssize_t index = PyNumber_AsSsize_t(axis.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (index < -ndim || index >= ndim) {
    const nb::object error = nb::module_::import_("numpy.exceptions").attr("AxisError");
    PyErr_SetObject(error.ptr(), error(index, ndim, operation).ptr());
    throw nb::python_error();
  }
  return static_cast<int>(index < 0 ? ndim + index : index);
}

DType type_named(std::string_view name) {
  for (const DType type : element_types) {
    if (name == name_of(type)) return type;
  }
  fail_for_type(std::string(name));
}

Device device_named(std::optional<std::string_view> name) { return name ? Device::parse(*name) : default_device(); }

void fail_type(const char* operation, const std::string& cause) {
  throw nb::type_error((std::string(operation) + ": " + cause).c_str());
}

void fail_for_type(const std::string& name) {
  std::string text = "Gable has no arrays of " + name + "; convert to one of";
  for (const DType type : element_types) text += std::string(" ") + name_of(type);
  throw nb::type_error(text.c_str());
}

void require_ndim(const char* operation, const char* name, const Array& a, int least, int most) {
  if (a.ndim() >= least && a.ndim() <= most) return;
  const std::string range = std::to_string(least) + (least == most     ? ""
                                                     : most == INT_MAX ? " or more"
                                                                       : " to " + std::to_string(most));
  throw ShapeError(std::string(operation) + ": " + name + " needs " + range +
                   (most == 1 ? " dimension" : " dimensions") + ", but its shape is " + a.shape_text());
}

void require_field(const char* operation, DType type) {
  if (is_real(type) || is_complex(type)) return;
  fail_type(operation, std::string("needs float32, float64 or complex numbers, not ") + name_of(type) + "; use astype");
}

void require_alike(const char* operation, const Operand& a, const Operand& b) {
  if (a.type != b.type) {
    fail_type(operation, std::string(name_of(a.type)) + " and " + name_of(b.type) + " do not mix; use astype");
  }
  require_one_device(operation, a, b);
}

void require_one_device(const char* operation, const Operand& a, const Operand& b) {
  if (a.device != b.device) {
    throw DeviceError(std::string(operation) + ": the operands are on " + a.device.name() + " and " + b.device.name() +
                      "; move one with to()");
  }
}

}  // namespace gable::python
