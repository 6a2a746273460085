// Operations along axes.
#include <gable/indexing.hpp>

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
    const int bit = 1 << axis_from(operation, each, ndim);
    if ((axes & bit) != 0) throw ArgumentError(std::string(operation) + ": an axis is given twice");
    axes |= bit;
  }
  if (axes == 0) throw ArgumentError(std::string(operation) + ": the tuple of axes is empty");
  const int lacking = (1 << (3 - ndim)) - 1;
  return static_cast<Axes>((axes | lacking) == all_axes ? all_axes : axes);
}

/// What is left of `a` when `axes` are reduced.
Extents extents_left(const Array& a, Axes axes, bool keepdims) {
  Extents left;
  for (int i = 3 - a.ndim(); i < 3; ++i) {
    const bool goes = (axes >> i & 1) != 0;
    if (keepdims || !goes) left.add(goes ? 1 : a.operand().shape[i]);
  }
  return left;
}

/// `job(term)` for the term of `a`, done as a Work.
template <class Job>
auto work_on_term(const char* operation, const Array& a, const Job& job) {
  const Input input = Input::of(a);
  Composition composition(operation, {{input, input.type}}, Composition::Use::at_once);
  const Term value = composition[0];
  const Formula formula = std::move(composition).formula(value);
  return typed([&] {
    const Work scope(formula);
    return job(value);
  });
}

Array array_of(const Term& reduction, const Extents& extents) {
  const Operand result = stored(reduction), shape = shape_from(result.type, extents);
  const Operand elements = reshaped(result, shape.rank, shape.count(), shape.rows(), shape.cols());
  return Array::inside(std::make_shared<Term>(reduction), elements.bytes(), elements, extents.count);
}

Array reduced(const char* name, nb::handle object, nb::handle axis, bool keepdims, double ddof) {
  const Reducer reducer = choose("the reduction", name, reducers);
  const Array a = as_array(name, object);
  const Axes axes = axes_from(name, axis, a.ndim());
  const Term result = work_on_term(name, a, [&](const Term& value) { return reduce(reducer, value, axes, ddof); });
  return array_of(result, extents_left(a, axes, keepdims));
}

nb::tuple moments(nb::handle object, nb::handle axis, bool keepdims, double ddof) {
  constexpr const char* name = "mean_and_variance";
  const Array a = as_array(name, object);
  const Axes axes = axes_from(name, axis, a.ndim());
  const auto both = work_on_term(name, a, [&](const Term& value) { return mean_and_variance(value, axes, ddof); });
  const Extents left = extents_left(a, axes, keepdims);
  return nb::make_tuple(array_of(both.first, left), array_of(both.second, left));
}

Array range_sums(const Array& a, const Array& first, const Array& end, bool along_rows) {
  constexpr const char* name = "sum_ranges";
  for (const Array* indices : {&first, &end}) {
    require_ndim(name, "a list of indices", *indices, 1, 1);
    if (!is_integer(indices->type())) fail_type(name, "indices are int32 or int64");
  }
  return Array(work({a, first, end}, [&] {
    return sum_ranges(a.operand(), first.operand(), end.operand(), along_rows ? Per::row : Per::col);
  }));
}

Array along(const char* name, nb::handle object, nb::handle axis) {
  const LineOp op = choose("the operation", name, line_operations);
  Input a = Input::of(as_array(name, object));
  a.direct = !nb::isinstance<Array>(object);
  const Axes axes = axes_from(name, axis, a.array->ndim());
  if (axes == (all_axes & ~(1 << row_axis))) {
    throw ArgumentError(std::string(name) + ": the axes must be next to each other, which 0 and 2 are not");
  }
  const DType type = op == LineOp::cumsum ? a.type : inexact_type(a.type);
  Composition composition(name, {{a, type}});
  Term value = typed([&] { return along_lines(op, composition[0], axes); });
  if (is_half(type)) value = cast(std::move(value), type);
  // No pass holds it inside another value, so it is computed once and kept.
  return std::move(composition).result(std::move(value), Composition::most_operations);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  module.def("reduce", reduced, nb::arg("name"), any("a"), any("axis"), nb::arg("keepdims"), nb::arg("ddof") = 0.0);
  module.def("mean_and_variance", moments, any("a"), any("axis"), nb::arg("keepdims"), nb::arg("ddof"));
  module.def("sum_ranges", range_sums);
  module.def("along", along, nb::arg("name"), any("a"), any("axis"));
}

}  // namespace gable::python
