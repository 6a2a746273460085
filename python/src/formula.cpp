#include "formula.hpp"

#include <algorithm>
#include <utility>

#include "loan.hpp"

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
    if (input.array->ndim() > operand_ndim) return false;
    const Operand& a = input.array->operand();
    if (must_be_read_now(input)) largest = std::max(largest, static_cast<double>(a.size()));
    for (int axis = 0; axis < 3; ++axis) shape[axis] = shape[axis] == 1 ? a.shape[axis] : shape[axis];
  }
  double size = 1;
  for (const std::int64_t extent : shape) size *= static_cast<double>(extent);
  return largest > 0 && least_repeats_for_snapshot * largest <= size;
}

bool same_form(const Array& a, const Array& b) { return a.type() == b.type() && a.extents() == b.extents(); }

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

Composition::Composition(const char* operation, std::initializer_list<TypedInput> inputs, Use use, int ndim)
    : operation_(operation) {
  // A captured graph must have all work that is asked for during the capture, and none from before.
  const auto array = std::ranges::find_if(inputs, [](const TypedInput& each) { return each.input.array.has_value(); });
  if (array != inputs.end() && is_caller_capturing(array->input.array->device())) {
    urgent_ = !Fusion::active();
    for (const auto& [input, type] : inputs) {
      if (input.array && !input.array->fused()) input.array->computed();
    }
  }
  const bool snapshots = use == Use::as_array && snapshots_pay(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [input, type] = inputs.begin()[i];
    if (!input.array) terms_[i] = constant_of(operation, input, type);
    if (input.array) ndim = std::max(ndim, input.array->ndim());
    if (snapshots && must_be_read_now(input)) snapshots_[i] = input.array->copy(input.array->device());
  }
  do {
    formula_ = {.ndim = ndim};
  } while (!gather(inputs));
}

bool Composition::gather(std::initializer_list<TypedInput> inputs) {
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
    // A term's axes are settled, so it cannot be folded with more.
    const bool is_unfolded = formula_.ndim > operand_ndim;
    if (!array.readable() || (is_unfolded && array.pending() != nullptr && !array.pending()->unfolded)) {
      array.computed();
      return false;
    }
    urgent_ = urgent_ || (!snapshots_[i] && must_be_read_now(input));
    const Formula* part = array.pending();
    Term term = part != nullptr ? part->term : Term();
    if (is_unfolded)
      unfolded_[i] = part != nullptr ? part->unfolded : std::make_shared<Unfolded>(Unfolded::of(array.strided()));
    if (part == nullptr) term = leaf(is_unfolded ? Strided{array.operand()}.operand() : array.operand());
    terms_[i] = converted(operation_, term, input.type, type);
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

void Composition::unfold(std::function<Term(const Terms&)> build) {
  Unfolded whole;
  for (const auto& part : unfolded_) {
    if (!part) continue;
    whole.shape = broadcast(operation_, whole.shape, part->shape);
    whole.leaves.insert(whole.leaves.end(), part->leaves.begin(), part->leaves.end());
  }
  element_count(whole.shape);
  whole.term_for = [build = std::move(build), parts = unfolded_, given = terms_](const Folding& folding) {
    Terms terms = given;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (parts[i]) terms[i] = cast(parts[i]->term_for(folding), given[i].shape().type);
    }
    return build(terms);
  };
  formula_.unfolded = std::make_shared<Unfolded>(std::move(whole));
}

void store(const Array& target, Input value) {
  constexpr const char* operation = "assign";
  const Operand& to = target.computed();
  if (value.array && value.array->device() != to.device) {
    if (same_form(*value.array, target) && target.ndim() <= operand_ndim) {
      target.open_for_writing(operation);
      return work({target, *value.array}, [&] { transfer(operation, to, value.array->operand()); });
    }
    value.array = value.array->copy(to.device);
  }
  // One number, such as a sum, must fit, as one of Python's or NumPy's must.
  const bool checked = value.array && value.array->ndim() == 0 && is_integer(to.type) && !is_complex(value.type) &&
                       value.type != to.type;
  if (checked && target.ndim() > operand_ndim) {
    const Array number = Array::allocated({}, to.type, to.device);
    store(number, value);
    return store(target, Input::of(number));
  }
  const Array* follower = value.array && can_follow(*value.array, target) ? &*value.array : nullptr;
  target.open_for_writing(operation, follower);
  // As in the second half of `a[i] += x`.
  if (value.array && value.array->region() && value.array->strided().has_elements_of(target.strided())) return;

  const Formula formula =
      Composition(operation, {{value, checked ? value.type : to.type}}, Composition::Use::at_once, target.ndim())
          .formula(Composition::first);
  {
    const Work scope(formula, &target, follower);
    checked ? assign(to, fitting(formula.term, to.type)) : formula.assign_to(target);
  }
  if (follower != nullptr) follower->follow(target);
}

}  // namespace gable::python
