// Operations along axes.
#include "bind.hpp"
#include "formula.hpp"

namespace gable::python {
namespace {

// clang-format off
constexpr Named<Reducer> reducers[] = {
    {"sum", Reducer::sum}, {"mean", Reducer::mean}, {"var", Reducer::variance}, {"min", Reducer::min},
    {"max", Reducer::max}, {"argmin", Reducer::argmin}, {"argmax", Reducer::argmax}, {"norm", Reducer::norm},
    {"any", Reducer::any}, {"all", Reducer::all}, {"logsumexp", Reducer::logsumexp}};
// clang-format on

constexpr Named<LineOp> line_operations[] = {
    {"softmax", LineOp::softmax}, {"log_softmax", LineOp::log_softmax}, {"cumsum", LineOp::cumsum}};

/// NumPy's `axis`: None, an integer or a tuple.
Axes axes_from(const char* operation, nb::handle axis, int ndim) {
  if (axis.is_none()) return all_axes;
  int axes = 0;
  for (const nb::handle each : nb::isinstance<nb::tuple>(axis) ? nb::borrow<nb::tuple>(axis) : nb::make_tuple(axis)) {
    const Py_ssize_t index = PyNumber_AsSsize_t(each.ptr(), nullptr);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    if (index < -ndim || index >= ndim) {
      const nb::object error = nb::module_::import_("numpy.exceptions").attr("AxisError");
      PyErr_SetObject(error.ptr(), error(index, ndim, operation).ptr());
      throw nb::python_error();
    }
    const int bit = 1 << (index < 0 ? 3 + index : 3 - ndim + index);
    if ((axes & bit) != 0) throw ArgumentError(std::string(operation) + ": an axis is given twice");
    axes |= bit;
  }
  if (axes == 0) throw ArgumentError(std::string(operation) + ": the tuple of axes is empty");
  const int lacking = (1 << (3 - ndim)) - 1;
  return static_cast<Axes>((axes | lacking) == all_axes ? all_axes : axes);
}

Array reduced(const char* name, nb::handle object, nb::handle axis, bool keepdims, double ddof) {
  const Reducer reducer = choose("the reduction", name, reducers);
  const Input a = Input::of(as_array(name, object));
  const int ndim = a.array->ndim();
  const Axes axes = axes_from(name, axis, ndim);
  Extents left;
  for (int i = 3 - ndim; i < 3; ++i) {
    const bool goes = (axes >> i & 1) != 0;
    if (keepdims || !goes) left.add(goes ? 1 : a.array->operand().shape[i]);
  }

  const Composition composition(name, {&a});
  const Term value = composition.term(a, a.type);
  const auto result = std::make_shared<Term>(typed([&] {
    const Work scope(composition.sources());
    return reduce(reducer, value, axes, ddof);
  }));
  const Operand shape = shape_from(stored(*result).type, left);
  return {reshaped(stored(*result), shape.rank, shape.count(), shape.rows(), shape.cols()), left.count, result};
}

Array along(const char* name, nb::handle object, nb::handle axis) {
  const LineOp op = choose("the operation", name, line_operations);
  Input a = Input::of(as_array(name, object));
  a.direct = !nb::isinstance<Array>(object);
  const Axes axes = axes_from(name, axis, a.array->ndim());
  const DType type = op == LineOp::cumsum ? a.type : inexact_type(a.type);
  Composition composition(name, {&a});
  Term value = typed([&] { return along_lines(op, composition.term(a, type), axes); });
  if (is_half(type)) value = cast(std::move(value), type);
  // No pass holds it inside another value, so it is computed once and kept.
  return std::move(composition).result(std::move(value), Composition::most_operations);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  module.def("reduce", reduced, nb::arg("name"), any("a"), any("axis"), nb::arg("keepdims"), nb::arg("ddof") = 0.0);
  module.def("along", along, nb::arg("name"), any("a"), any("axis"));
}

}  // namespace gable::python
