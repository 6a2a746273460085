// Arrays in memory.
#include <gable/error.hpp>

#include <algorithm>

#include "array_state.hpp"
#include "work.hpp"

namespace gable::python {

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

Array::Array(const Strided& elements, std::shared_ptr<Region> region, bool read_only)
    : Array(elements.operand(), elements.ndim(), std::move(region), read_only) {
  if (elements.ndim() > operand_ndim) state_->strided = elements;
}

Array::Array(const Strided& elements, Buffer buffer) : Array(elements, std::make_shared<Region>(elements.operand())) {
  state_->region->buffer = std::move(buffer);
}

Array::Array(Storage storage, int ndim) : Array(storage.operand, ndim, std::make_shared<Region>(storage.operand)) {
  state_->region->buffer = std::move(storage.buffer);
}

Array::Array(Storage storage) : Array(std::move(storage), 0) { state_->ndim = operand().rank; }

Array Array::allocated(const Extents& shape, DType type, Device device, bool zeroed) {
  const Operand like = shape_from(type, std::ssize(shape) > operand_ndim ? Extents{element_count(shape)} : shape);
  Storage storage =
      work(Touched{device}, [&] { return zeroed ? allocate_zeros(like, device) : allocate(like, device); });
  return {Strided::dense(storage.operand, shape), std::move(storage.buffer)};
}

Array Array::inside(std::shared_ptr<const void> owner, std::int64_t owner_bytes, const Strided& elements) {
  auto region = std::make_shared<Region>(elements.operand());
  region->owner = std::move(owner);
  region->kept_bytes = owner_bytes;
  return {elements, std::move(region)};
}

const Operand& Array::operand() const { return state_->operand; }
int Array::ndim() const { return state_->ndim; }
bool Array::read_only() const { return state_->read_only; }
const std::shared_ptr<Region>& Array::region() const { return state_->region; }

Strided Array::strided() const {
  const Operand& elements = computed();
  return state_->strided ? *state_->strided : Strided::of(elements, ndim());
}

Extents Array::extents() const {
  return state_->strided ? state_->strided->shape
                         : Extents(std::end(operand().shape) - ndim(), std::end(operand().shape));
}

std::int64_t Array::size() const { return state_->strided ? element_count(state_->strided->shape) : operand().size(); }
std::string Array::shape_text() const { return tuple_text(extents()); }

Array Array::view(const Strided& elements) const { return {elements, region(), read_only()}; }

Array Array::reshaped(const Extents& shape) const {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }) || element_count(shape) != size()) {
    throw ShapeError("reshape: " + shape_text() + " does not have the elements of " + tuple_text(shape));
  }
  const std::optional<Strided> elements = strided().reshaped(shape);
  return elements ? view(*elements) : copy(device()).reshaped(shape);
}

Array Array::read_only_view() const {
  const Strided elements = strided();
  return {elements, region(), true};
}

Array Array::copy(Device target) const {
  if (ndim() <= operand_ndim)
    return {work(Touched{device().is_cpu() ? target : device(), {this, 1}},
                 [&] { return allocate_copy(operand(), target); }),
            ndim()};
  if (target != device()) return reshaped({size()}).copy(target).reshaped(extents());
  const Unfolded value = Unfolded::of(strided());
  auto [elements, buffer] = work({*this}, [&] { return value.evaluate(operand(), axes_in_order(ndim())); });
  return {elements, std::move(buffer)};
}

}  // namespace gable::python
