// Arrays in memory.
#include <gable/error.hpp>

#include <algorithm>

#include "array_state.hpp"
#include "work.hpp"

namespace gable::python {

void Extents::add(std::int64_t value) {
  if (count == 3) throw ShapeError("Gable's arrays have at most 3 dimensions; fold the leading ones with reshape");
  values[count++] = value;
}

Operand shape_from(DType type, const Extents& extents) {
  Operand shape = describe(type, std::max(extents.count, 1), 1, 1, 1);
  std::copy_n(extents.values, extents.count, shape.shape + 3 - extents.count);
  return shape;
}

void Array::State::place_in(std::shared_ptr<Region> memory) {
  region = std::move(memory);
  if (region) ++region->views;
}

Array::Array(const Operand& operand, int ndim, std::shared_ptr<Region> region, bool read_only)
    : state_(std::make_shared<State>()) {
  state_->operand = operand;
  state_->ndim = ndim;
  state_->read_only = read_only;
  state_->place_in(std::move(region));
}

Array::Array(Storage storage, int ndim) : Array(storage.operand, ndim, std::make_shared<Region>(storage.operand)) {
  state_->region->buffer = std::move(storage.buffer);
}

Array::Array(Storage storage) : Array(std::move(storage), 0) { state_->ndim = operand().rank; }

Array Array::inside(std::shared_ptr<const void> owner, std::int64_t owner_bytes, const Operand& operand, int ndim,
                    bool read_only) {
  auto region = std::make_shared<Region>(operand);
  region->owner = std::move(owner);
  region->kept_bytes = owner_bytes;
  return {operand, ndim, std::move(region), read_only};
}

const Operand& Array::operand() const { return state_->operand; }
int Array::ndim() const { return state_->ndim; }
bool Array::read_only() const { return state_->read_only; }
const std::shared_ptr<Region>& Array::region() const { return state_->region; }

Extents Array::extents() const {
  Extents all;
  for (int axis = 3 - ndim(); axis < 3; ++axis) all.add(operand().shape[axis]);
  return all;
}

std::string Array::shape_text() const {
  std::string text = "(";
  for (int axis = 3 - ndim(); axis < 3; ++axis) text += std::to_string(operand().shape[axis]) + (axis < 2 ? ", " : "");
  return text + (ndim() == 1 ? ",)" : ")");
}

Array Array::view(const Operand& operand, int ndim) const { return {operand, ndim, region(), read_only()}; }

Array Array::read_only_view() const {
  const Operand& elements = computed();
  return {elements, ndim(), region(), true};
}

Array Array::copy(Device device) const {
  return {work({*this}, [&] { return allocate_copy(operand(), device); }), ndim()};
}

}  // namespace gable::python
