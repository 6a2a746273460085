// The call of a function under `gable.fuse`.
#include "arguments.hpp"
#include "bind.hpp"
#include "loan.hpp"

namespace gable::python {
namespace {

/// Puts Arrays in the place of other libraries' dense arrays. A list or a dict stays, since the function may change it.
class ArgumentWrapper {
 public:
  nb::object wrapped(nb::handle given, int depth = 0) {
    if (PyTuple_CheckExact(given.ptr()) && depth < deepest) return wrapped_items(given, depth);
    if (nb::isinstance<Array>(given) || !lender_of(given).lends) return nb::borrow(given);
    const std::optional<Matrix> found = find_matrix(given);
    if (!found || !std::holds_alternative<Array>(*found)) return nb::borrow(given);
    return nb::cast(arrays_.emplace_back(std::get<Array>(*found)));
  }

  const std::vector<Array>& arrays() const { return arrays_; }

 private:
  static constexpr int deepest = 8;

  nb::object wrapped_items(nb::handle given, int depth) {
    const Py_ssize_t count = PyTuple_GET_SIZE(given.ptr());
    nb::object items = nb::steal(PyTuple_New(count));
    if (!items.is_valid()) throw nb::python_error();
    for (Py_ssize_t i = 0; i < count; ++i) {
      PyTuple_SET_ITEM(items.ptr(), i, wrapped(PyTuple_GET_ITEM(given.ptr(), i), depth + 1).release().ptr());
    }
    return items;
  }

  std::vector<Array> arrays_;
};

nb::object call_fused(nb::handle function, const nb::tuple& positional, const nb::dict& keywords) {
  ArgumentWrapper wrapper;
  const nb::object arguments = wrapper.wrapped(positional);
  nb::object options;
  if (!keywords.empty()) {
    options = nb::dict();
    for (const auto [name, value] : keywords) options[name] = wrapper.wrapped(value);
  }

  const bool nested = Fusion::active();
  const Fusion fusion;
  nb::object result = nb::steal(PyObject_Call(function.ptr(), arguments.ptr(), options.ptr()));
  std::exception_ptr error = result.is_valid() ? nullptr : std::make_exception_ptr(nb::python_error());
  if (nested) {
    // The outer function holds these as the other library's, and may write them through it.
    for (const Array& array : wrapper.arrays()) array.compute_readers();
  }
  if (const std::exception_ptr late = fusion.finish(); !error) error = late;
  if (error) std::rethrow_exception(error);
  return result;
}

}  // namespace

void bind_fusion(nb::module_& module) { module.def("call_fused", call_fused); }

}  // namespace gable::python
