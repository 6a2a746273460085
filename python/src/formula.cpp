#include "formula.hpp"

#include <algorithm>
#include <utility>

namespace gable::python {
namespace {

/// A formula keeps its sources alive, so one that grows in a loop is computed when it has more.
constexpr std::size_t most_sources = 12;
/// An input that cannot be read later is copied, and the chain goes on, if it is broadcast at least this many times.
constexpr double least_repeats_for_snapshot = 4;

bool must_be_read_now(const Input& input) {
  return input.array && input.array->exposed() && (input.direct || !Fusion::active());
}

bool snapshots_pay(std::initializer_list<TypedInput> inputs) {
  double largest = 0;
  std::int64_t shape[3] = {1, 1, 1};
  for (const auto& [input, type] : inputs) {
    if (!input.array) continue;
    const Operand& a = input.array->operand();
    if (must_be_read_now(input)) largest = std::max(largest, static_cast<double>(a.size()));
    for (int axis = 0; axis < 3; ++axis) shape[axis] = shape[axis] == 1 ? a.shape[axis] : shape[axis];
  }
  double size = 1;
  for (const std::int64_t extent : shape) size *= static_cast<double>(extent);
  return largest > 0 && least_repeats_for_snapshot * largest <= size;
}

bool same_elements(const Operand& a, const Operand& b) {
  return a.data == b.data && a.type == b.type && a.device == b.device && std::ranges::equal(a.shape, b.shape) &&
         std::ranges::equal(a.strides, b.strides);
}

bool same_form(const Array& a, const Array& b) {
  return a.type() == b.type() && a.ndim() == b.ndim() && std::ranges::equal(a.operand().shape, b.operand().shape);
}

/// Whether a pending value reads the target, and yet need not be computed to survive: afterwards the target holds it.
bool can_follow(const Array& value, const Array& target) {
  const Formula* formula = value.pending();
  return formula != nullptr && formula->operations < Composition::most_operations &&
         formula->sources.size() <= most_sources && value.readable() && same_form(value, target) &&
         (!target.exposed() || value.fused()) && formula->reads(AddressRange::of(target.operand()));
}

/// A real number is truncated first.
Term fitting(Term number, DType type) {
  if (is_inexact(number.shape().type)) {
    const Term x = cast(std::move(number), DType::float64);
    number = where(apply(Op::less, x, constant(0.0)), apply(Op::ceil, x), apply(Op::floor, x));
  }
  try {
    return narrowed(std::move(number), type);
  } catch (const ArgumentError& error) {
    throw std::overflow_error(error.what());
  }
}

}  // namespace

Composition::Composition(const char* operation, std::initializer_list<TypedInput> inputs, Use use) {
  const bool snapshots = use == Use::as_array && snapshots_pay(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [input, type] = inputs.begin()[i];
    if (!input.array) terms_[i] = constant_of(operation, input, type);
    if (snapshots && must_be_read_now(input)) snapshots_[i] = input.array->copy(input.array->device());
  }
  while (!gather(operation, inputs)) formula_ = {};
}

bool Composition::gather(const char* operation, std::initializer_list<TypedInput> inputs) {
  const auto add = [&sources = formula_.sources](const Source& source) {
    for (Source& known : sources) {
      if (known.region != source.region || known.range != source.range) continue;
      known.since = std::min(known.since, source.since);
      return;
    }
    sources.push_back(source);
  };
  formula_.sources.reserve(4);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [input, type] = inputs.begin()[i];
    if (!input.array) continue;
    const Array& array = snapshots_[i] ? *snapshots_[i] : *input.array;
    if (!array.readable()) {
      array.computed();
      return false;
    }
    urgent_ = urgent_ || (!snapshots_[i] && must_be_read_now(input));
    formula_.ndim = std::max(formula_.ndim, array.ndim());
    const Formula* part = array.pending();
    terms_[i] = converted(operation, part != nullptr ? part->term : leaf(array.operand()), input.type, type);
    if (part == nullptr) {
      add(array.source());
    } else {
      formula_.operations += part->operations;
      std::ranges::for_each(part->sources, add);
    }
  }
  if (formula_.operations < most_operations && formula_.sources.size() <= most_sources) return true;
  for (const auto& [input, type] : inputs) {
    if (input.array) input.array->computed();
  }
  return false;
}

Formula Composition::formula(Term term, int operations) && {
  formula_.term = std::move(term);
  formula_.operations += operations;
  return std::move(formula_);
}

Array Composition::result(Term term, int operations) && {
  const bool urgent = urgent_;
  Formula value = std::move(*this).formula(std::move(term), operations);
  if (!urgent) return Array(std::move(value));
  Storage storage = [&] {
    const Work scope(value);
    return evaluate(value.term, std::max(value.ndim, 1));
  }();
  return {std::move(storage), value.ndim};
}

void store(const Array& target, Input value) {
  constexpr const char* operation = "assign";
  const Operand& to = target.computed();
  if (value.array && value.array->device() != to.device) {
    if (same_form(*value.array, target)) {
      target.open_for_writing(operation);
      return work({target, *value.array}, [&] { transfer(operation, to, value.array->operand()); });
    }
    value.array = value.array->copy(to.device);
  }
  const Array* follower = value.array && can_follow(*value.array, target) ? &*value.array : nullptr;
  target.open_for_writing(operation, follower);
  // As in the second half of `a[i] += x`.
  if (value.array && value.array->region() && same_elements(value.array->operand(), to)) return;

  // One number, such as a sum, must fit, as one of Python's or NumPy's must.
  const bool checked = value.array && value.array->ndim() == 0 && is_integer(to.type) && !is_complex(value.type);
  Composition composition(operation, {{value, checked ? value.type : to.type}}, Composition::Use::at_once);
  const Term term = composition[0];
  const Formula formula = std::move(composition).formula(term);
  {
    const Work scope(formula, &target, follower);
    assign(to, checked ? fitting(term, to.type) : term);
  }
  if (follower != nullptr) follower->follow(target);
}

}  // namespace gable::python
