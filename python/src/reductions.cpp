// Operations along axes.
#include <gable/indexing.hpp>

#include <algorithm>
#include <bit>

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

/// For each axis, whether NumPy's `axis` names it: None, an integer or a tuple.
std::vector<bool> axes_from(const char* operation, nb::handle axis, int ndim) {
  std::vector<bool> named(ndim, axis.is_none());
  if (axis.is_none()) return named;
  const nb::tuple given = nb::isinstance<nb::tuple>(axis) ? nb::borrow<nb::tuple>(axis) : nb::make_tuple(axis);
  if (given.empty()) throw ArgumentError(std::string(operation) + ": the tuple of axes is empty");
  for (const nb::handle each : given) {
    const int index = axis_from(operation, each, ndim);
    if (named[index]) throw ArgumentError(std::string(operation) + ": an axis is given twice");
    named[index] = true;
  }
  return named;
}

/// For up to three dimensions.
Axes operand_axes(const std::vector<bool>& named) {
  if (std::ranges::count(named, false) == 0) return all_axes;
  int axes = 0;
  for (std::size_t axis = 0; axis < named.size(); ++axis)
    axes |= named[axis] ? 1 << (axis + operand_ndim - named.size()) : 0;
  return static_cast<Axes>(axes);
}

/// An operand of a reduction or a line operation, with its axes folded around the named ones.
class FoldedOperand {
 public:
  /// With `by_rows`, several named axes are walked row by row, whatever their order in memory.
  FoldedOperand(const char* operation, const Array& a, DType type, std::vector<bool> named, bool by_rows)
      : named_(std::move(named)),
        formula_(
            Composition(operation, {{Input::of(a), type}}, Composition::Use::at_once).formula(Composition::first)) {
    if (!formula_.unfolded) return;
    const bool keeps_order = by_rows && std::ranges::count(named_, true) > 1;
    std::vector<int> order = keeps_order ? axes_in_order(a.ndim()) : formula_.unfolded->memory_order();
    folding_.emplace(formula_.unfolded->shape, formula_.unfolded->leaves, order, named_);
    // Lines must also be one axis.
    if (folding_->is_one_pass() && (!by_rows || std::has_single_bit(folding_->marked_axes()))) return;
    std::ranges::stable_partition(order, [&](int axis) { return !named_[axis]; });
    copy_order_ = std::move(order);
  }

  /// `job(term, axes)`, done as a Work.
  template <class Job>
  auto work(const Job& job) {
    return typed([&] {
      const Work scope(formula_);
      if (!folding_) return job(formula_.term, operand_axes(named_));
      if (copy_order_.empty())
        return job(formula_.unfolded->term_for(*folding_), static_cast<Axes>(folding_->marked_axes()));
      const auto [copy, buffer] = formula_.unfolded->evaluate(formula_.term.shape(), copy_order_);
      folding_.emplace(copy.shape, std::vector{copy}, copy_order_, named_);
      return job(leaf(folding_->operand_of(copy)), static_cast<Axes>(folding_->marked_axes()));
    });
  }

  /// A result of `work`, with the operand's dimensions.
  Strided unfolded(const Operand& result) const {
    return folding_ ? folding_->unfolded(result) : Strided::of(result, formula_.ndim);
  }

  Array array_of(const Term& reduction, bool keepdims) const {
    std::vector<int> left = axes_in_order(formula_.ndim);
    std::erase_if(left, [&](int axis) { return named_[axis] && !keepdims; });
    const Operand result = stored(reduction);
    return Array::inside(std::make_shared<Term>(reduction), result.bytes(), unfolded(result).with_axes(left));
  }

 private:
  std::vector<bool> named_;
  Formula formula_;
  std::optional<Folding> folding_;
  std::vector<int> copy_order_;  ///< of a copy that puts the named axes last, if the strides leave no other way
};

Array reduced(const char* name, nb::handle object, nb::handle axis, bool keepdims, double ddof) {
  const Reducer reducer = choose("the reduction", name, reducers);
  const Array a = as_array(name, object);
  if (nb::isinstance<nb::tuple>(axis) && nb::len(axis) == 0)
    return reduced(name, nb::cast(a.reshaped(joined({1}, a.extents()))), nb::int_(0), false, ddof);
  const bool finds_position = reducer == Reducer::argmin || reducer == Reducer::argmax;
  FoldedOperand folded(name, a, a.type(), axes_from(name, axis, a.ndim()), finds_position);
  return folded.array_of(folded.work([&](const Term& value, Axes axes) { return reduce(reducer, value, axes, ddof); }),
                         keepdims);
}

Array p_norm_of(nb::handle object, nb::handle axis, bool keepdims, double p) {
  if (!(p > 0)) throw ArgumentError("norm: p must be above 0");
  const Array a = as_array("norm", object);
  FoldedOperand folded("norm", a, a.type(), axes_from("norm", axis, a.ndim()), false);
  return folded.array_of(folded.work([&](const Term& value, Axes axes) { return p_norm(value, p, axes); }), keepdims);
}

nb::tuple moments(nb::handle object, nb::handle axis, bool keepdims, double ddof) {
  constexpr const char* name = "mean_and_variance";
  const Array a = as_array(name, object);
  FoldedOperand folded(name, a, a.type(), axes_from(name, axis, a.ndim()), false);
  const auto both = folded.work([&](const Term& value, Axes axes) { return mean_and_variance(value, axes, ddof); });
  return nb::make_tuple(folded.array_of(both.first, keepdims), folded.array_of(both.second, keepdims));
}

Array range_sums(const Array& a, const Array& first, const Array& end, bool along_rows) {
  constexpr const char* name = "sum_ranges";
  require_ndim(name, "the array", a, 1, 2);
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
  const std::vector<bool> named = axes_from(name, axis, a.array->ndim());
  const DType type = op == LineOp::cumsum ? a.type : inexact_type(a.type);
  const auto lines = [=](const Term& x, Axes axes) {
    Term value = typed([&] { return along_lines(op, x, axes); });
    return is_half(type) ? cast(std::move(value), type) : value;
  };
  if (a.array->ndim() > operand_ndim) {
    FoldedOperand folded(name, *a.array, type, named, true);
    Storage result = folded.work([&](const Term& x, Axes axes) { return evaluate(lines(x, axes), operand_ndim); });
    return {folded.unfolded(result.operand), std::move(result.buffer)};
  }
  const Axes axes = operand_axes(named);
  if (axes == (all_axes & ~(1 << row_axis))) {
    throw ArgumentError(std::string(name) + ": the axes must be next to each other, which 0 and 2 are not");
  }
  // No pass holds it inside another value, so it is computed once and kept.
  return Composition(name, {{a, type}})
      .result([=](const Composition::Terms& x) { return lines(x[0], axes); }, Composition::most_operations);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  module.def("reduce", reduced, nb::arg("name"), any("a"), any("axis"), nb::arg("keepdims"), nb::arg("ddof") = 0.0);
  module.def("mean_and_variance", moments, any("a"), any("axis"), nb::arg("keepdims"), nb::arg("ddof"));
  module.def("p_norm", p_norm_of, any("a"), any("axis"), nb::arg("keepdims"), nb::arg("p"));
  module.def("sum_ranges", range_sums);
  module.def("along", along, nb::arg("name"), any("a"), any("axis"));
}

}  // namespace gable::python
