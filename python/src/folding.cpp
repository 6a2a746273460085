#include "folding.hpp"

#include <algorithm>

namespace gable::python {
namespace {

/// Along one of `ndim` axes that `a` broadcasts to.
std::int64_t stride_along(const Strided& a, int axis, std::size_t ndim) {
  const std::int64_t own = axis - static_cast<std::int64_t>(ndim) + a.ndim();
  return own < 0 || a.shape[own] == 1 ? 0 : a.strides[own];
}

}  // namespace

Folding::Folding(Extents shape, const std::vector<Strided>& arrays, const std::vector<int>& order,
                 std::vector<bool> marked, int most_axes)
    : shape_(std::move(shape)) {
  const bool any_marked = !marked.empty(), empty = element_count(shape_) == 0;
  marked.resize(shape_.size());
  const auto runs_on = [&](int outer, int inner) {
    return empty || std::ranges::all_of(arrays, [&](const Strided& a) {
             return stride_along(a, outer, shape_.size()) == stride_along(a, inner, shape_.size()) * shape_[inner];
           });
  };
  for (const int axis : order) {
    if (shape_[axis] == 1) continue;
    if (runs_.empty() || runs_.back().marked != marked[axis] || !runs_on(runs_.back().axes.back(), axis)) {
      runs_.push_back({.marked = marked[axis]});
    }
    runs_.back().axes.push_back(axis);
    runs_.back().extent *= shape_[axis];
  }
  if (any_marked && std::ranges::none_of(runs_, &Run::marked)) runs_.insert(runs_.begin(), {.marked = true});
  // With several axes in a pass, the innermost stays in it, so that each pass uses whole cache lines.
  while (std::ssize(runs_) > most_axes) {
    const auto shortest =
        std::ranges::min_element(runs_.begin(), runs_.end() - (most_axes > 1 ? 1 : 0), {}, &Run::extent);
    looped_.push_back(std::move(*shortest));
    runs_.erase(shortest);
  }
  runs_.insert(runs_.begin(), operand_ndim - runs_.size(), {});
}

bool Folding::advance() {
  for (Run& run : looped_) {
    if (++run.index < run.extent) return true;
    run.index = 0;
  }
  return false;
}

detail::Operand Folding::operand_of(const Strided& a) const {
  const auto stride_of = [&](const Run& run) {
    return run.axes.empty() ? 0 : stride_along(a, run.axes.back(), shape_.size());
  };
  detail::Operand folded = with_rank(a.first, operand_ndim);
  for (int axis = 0; axis < operand_ndim; ++axis) {
    folded.shape[axis] = runs_[axis].extent;
    folded.strides[axis] = stride_of(runs_[axis]);
  }
  for (const Run& run : looped_)
    folded.data = static_cast<char*>(folded.data) + run.index * stride_of(run) * folded.element_size;
  return folded;
}

unsigned Folding::marked_axes() const {
  unsigned axes = 0;
  for (int axis = 0; axis < operand_ndim; ++axis) axes |= runs_[axis].marked ? 1U << axis : 0;
  return axes;
}

Strided Folding::unfolded(const detail::Operand& a) const {
  Strided whole{a, Extents(shape_.size(), 1), Extents(shape_.size())};
  for (int folded = 0; folded < operand_ndim; ++folded) {
    if (a.shape[folded] == 1) continue;
    std::int64_t stride = a.strides[folded];
    for (auto axis = runs_[folded].axes.rbegin(); axis != runs_[folded].axes.rend(); ++axis) {
      whole.shape[*axis] = shape_[*axis];
      whole.strides[*axis] = stride;
      stride *= shape_[*axis];
    }
  }
  return whole;
}

}  // namespace gable::python
