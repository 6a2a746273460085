// Computing formulas, in as many passes as their dimensions need.
#include <gable/error.hpp>

#include <algorithm>

#include "work.hpp"

namespace gable::python {

Unfolded Unfolded::of(const Strided& a) {
  return {a.shape, {a}, [a](const Folding& folding) { return leaf(folding.operand_of(a)); }};
}

std::vector<int> Unfolded::memory_order() const {
  const auto size = [](const Strided& a) { return element_count(a.shape); };
  return std::ranges::max(leaves, {}, size).broadcast_to(shape).memory_order();
}

void Unfolded::assign_to(const Strided& target) const {
  const Extents whole = broadcast("assign", shape, target.shape);
  if (whole != joined(Extents(whole.size() - target.shape.size(), 1), target.shape)) {
    throw ShapeError("assign: a value of shape " + tuple_text(shape) + " does not fit an output of shape " +
                     tuple_text(target.shape));
  }
  std::vector<Strided> arrays = leaves;
  arrays.push_back(target);
  Folding folding(whole, arrays, target.broadcast_to(whole).memory_order());
  if (!folding.is_one_pass()) {
    // The library judges each pass alone, but an early one must not write what a later one reads or writes.
    for (int axis = 0; axis < target.ndim(); ++axis) {
      if (target.shape[axis] > 1 && target.strides[axis] == 0)
        throw ArgumentError("assign: the output repeats its elements");
    }
    const auto is_spoiled = [&, written = AddressRange::of(target.operand())](const Strided& a) {
      return !a.has_elements_of(target) && written.overlaps(AddressRange::of(a.operand()));
    };
    if (std::ranges::any_of(leaves, is_spoiled)) {
      const auto [staged, buffer] = evaluate(target.first, memory_order());
      return of(staged).assign_to(target);
    }
  }
  do {
    assign(folding.operand_of(target), cast(term_for(folding), target.first.type));
  } while (folding.advance());
}

std::pair<Strided, Buffer> Unfolded::evaluate(const Operand& like, const std::vector<int>& order) const {
  Storage storage = allocate(shape_from(like.type, {element_count(shape)}), like.device);
  const Strided result = Strided::dense(storage.operand, shape, order);
  assign_to(result);
  return {result, std::move(storage.buffer)};
}

Array Formula::evaluate(bool was_put_off) const {
  if (unfolded) {
    auto [elements, buffer] = [&] {
      const Work scope(*this, nullptr, nullptr, was_put_off);
      return unfolded->evaluate(term.shape(), unfolded->memory_order());
    }();
    return {elements, std::move(buffer)};
  }
  Storage storage = [&] {
    const Work scope(*this, nullptr, nullptr, was_put_off);
    return detail::evaluate(term, std::max(ndim, 1));
  }();
  return {std::move(storage), ndim};
}

void Formula::assign_to(const Array& target) const {
  unfolded ? unfolded->assign_to(target.strided()) : assign(target.operand(), cast(term, target.type()));
}

}  // namespace gable::python
