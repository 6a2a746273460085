// The module: errors, devices, and what an array tells of itself.
#include <gable/detail/io.hpp>
#include <gable/memory.hpp>
#include <gable/precision.hpp>

#include <nanobind/stl/vector.h>

#include <cstring>

#include "bind.hpp"
#include "formula.hpp"
#include "loan.hpp"

namespace gable::python {
namespace {

/// It may quote a path, or a file's bytes.
nb::object message_of(const Error& error) {
  return nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "backslashreplace"));
}

void raise_as(nb::handle type, const Error& error) {
  if (const nb::object text = message_of(error); text.is_valid()) PyErr_SetObject(type.ptr(), text.ptr());
}

void translate(const std::exception_ptr& thrown, void* numerical_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const IndexError& error) {
    raise_as(PyExc_IndexError, error);
  } catch (const ArgumentError& error) {
    raise_as(PyExc_ValueError, error);
  } catch (const MemoryError& error) {
    raise_as(PyExc_MemoryError, error);
  } catch (const NumericalError& error) {
    raise_as(static_cast<PyObject*>(numerical_error), error);
  } catch (const detail::SystemFileError& error) {
    // With its number, OSError makes the subclass that fits, such as FileNotFoundError.
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code, message_of(error)).ptr());
  } catch (const FileError& error) {
    raise_as(PyExc_OSError, error);
  } catch (const Error& error) {
    raise_as(PyExc_RuntimeError, error);
  }
}

nb::tuple shape_tuple(const Array& a) { return nb::tuple(nb::cast(a.extents())); }

template <class T>
T read_as(const Term& element, DType type = dtype_of<T>) {
  T value{};
  read_scalar(cast(element, type), &value);
  return value;
}

nb::object item_of(const Array& a) {
  if (a.size() != 1) throw ShapeError("an array of shape " + a.shape_text() + " is not a single number");
  alignas(16) char bytes[16] = {};
  work({a}, [&] { download(a.operand(), bytes); });
  const Term element = constant(a.type(), bytes);
  if (a.type() == DType::boolean) return nb::bool_(read_as<bool>(element));
  if (is_integer(a.type())) return nb::int_(read_as<std::int64_t>(element));
  if (!is_complex(a.type())) return nb::float_(read_as<double>(element));
  const auto number = read_as<Py_complex>(element, DType::complex128);
  return nb::steal(PyComplex_FromCComplex(number));
}

Array new_array(const Extents& shape, std::string_view type, std::optional<std::string_view> device, bool zeroed) {
  return Array::allocated(shape, type_named(type), device_named(device), zeroed);
}

/// An Array is its own.
nb::object array_object(const char* operation, nb::handle object) {
  return nb::isinstance<Array>(object) ? nb::borrow(object) : nb::cast(as_array(operation, object));
}

/// Python ends a `with` block by a call, and not by a destructor.
struct HeldPrecision {
  std::unique_ptr<PrecisionScope> scope;
};

HeldPrecision hold_precision(std::string_view name) {
  constexpr Named<Precision> names[] = {
      {"exact", Precision::exact}, {"tf32", Precision::tf32}, {"split", Precision::split}};
  return {std::make_unique<PrecisionScope>(choose("the precision", name, names))};
}

void bind_devices(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> no_gil;
  using Name = std::optional<std::string_view>;
  module.def("devices", [] {
    std::vector<std::string> names;
    for (const Device device : devices()) names.push_back(device.name());
    return names;
  });
  module.def("device_named", [](Name name) { return device_named(name).name(); }, any("name"));
  module.def("set_default_device", [](std::string_view name) { set_default_device(Device::parse(name)); });
  module.def(
      "synchronize",
      [](Name name) {
        const Device device = device_named(name);
        work(with_objects(device), [&] { synchronize(device); });
      },
      any("name"));
  module.def("is_capturing", [](std::string_view name) { return is_caller_capturing(Device::parse(name)); });
  module.def("trim_memory", [](Name name) { trim_memory(device_named(name)); }, any("name"), no_gil);
  nb::class_<HeldPrecision>(module, "Precision").def_static("hold", hold_precision).def("end", [](HeldPrecision& held) {
    held.scope.reset();
  });
}

void bind_array(nb::module_& module, nb::class_<Array>& array) {
  array.def_prop_ro("shape", shape_tuple, "The extent of each dimension.")
      .def_prop_ro("ndim", &Array::ndim, "The number of dimensions.")
      .def_prop_ro(
          "size", [](const Array& a) { return a.size(); }, "The number of elements.")
      .def_prop_ro(
          "device", [](const Array& a) { return a.device().name(); }, "Where it is, such as 'cuda:0'.")
      .def("item", item_of, "The only element, as a Python number. It waits for the device.")
      .def("_type", [](const Array& a) { return name_of(a.type()); })
      .def("_compute", [](const Array& a) { a.computed(); })
      .def("_copy", [](const Array& a, std::string_view device) { return a.copy(Device::parse(device)); });
  module.def("array", array_object, nb::arg("operation"), any("object"));
  module.def(
      "matrix",
      [](const char* operation, nb::handle object) {
        return nb::isinstance<Array>(object)
                   ? nb::borrow(object)
                   : std::visit([](const auto& a) { return nb::cast(a); },
                                static_cast<const Matrix::variant&>(as_matrix(operation, object)));
      },
      nb::arg("operation"), any("object"));
  module.def("output", as_output, nb::arg("operation"), any("object"));
  module.def("allocate", new_array, nb::arg("shape"), nb::arg("type"), any("device"), nb::arg("zeroed"));
}

}  // namespace
}  // namespace gable::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace gable::python;
  nb::set_leak_warnings(false);  // other libraries may hold Gable's memory until the process ends
  nb::object numerical_error = nb::module_::import_("numpy.linalg").attr("LinAlgError");
  nb::register_exception_translator(translate, numerical_error.release().ptr());
  module.attr("version") = GABLE_VERSION;

  nb::class_<gable::python::Array> array(module, "Array", nb::is_final(), nb::is_weak_referenceable());
  bind_array(module, array);
  bind_views(array);
  bind_lending(array);
  bind_elementwise(module, array);
  bind_fusion(module);
  bind_reductions(module);
  bind_indexing(module);
  bind_sparse(module);
  bind_packed(module);
  bind_products(module, array);
  bind_factorizations(module);
  bind_operators(module);
  bind_solvers(module);
  bind_eigensolvers(module);
  bind_files(module);
  bind_devices(module);
}
