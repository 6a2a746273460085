#include "strided.hpp"

#include <gable/error.hpp>

#include <algorithm>
#include <numeric>

namespace gable::python {

using detail::Operand;

std::int64_t element_count(const Extents& shape) {
  std::int64_t nonzero = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw ArgumentError("the shape " + tuple_text(shape) + " has a negative extent");
    if (extent > (std::int64_t{1} << 58) / nonzero)
      throw MemoryError("the shape " + tuple_text(shape) + " is too large for any memory");
    nonzero *= std::max<std::int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) == 0 ? nonzero : 0;
}

std::string tuple_text(const Extents& shape) {
  std::string text = "(";
  for (const std::int64_t extent : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(extent);
  return text + (shape.size() == 1 ? ",)" : ")");
}

Extents broadcast(const char* operation, const Extents& a, const Extents& b) {
  Extents both = a.size() < b.size() ? b : a;
  const Extents& shorter = a.size() < b.size() ? a : b;
  auto extent = both.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    if (*extent != 1 && other != 1 && *extent != other) {
      throw ShapeError(std::string(operation) + ": the shapes " + tuple_text(a) + " and " + tuple_text(b) +
                       " do not broadcast");
    }
    *extent = *extent == 1 ? other : *extent;
    ++extent;
  }
  return both;
}

Extents joined(Extents a, const Extents& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Operand shape_from(detail::DType type, const Extents& shape) {
  Operand described = describe(type, std::max(static_cast<int>(shape.size()), 1), 1, 1, 1);
  std::ranges::copy_backward(shape, std::end(described.shape));
  return described;
}

std::vector<int> axes_in_order(int ndim) {
  std::vector<int> axes(ndim);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Strided Strided::of(const Operand& a, int ndim) {
  return {a, {std::end(a.shape) - ndim, std::end(a.shape)}, {std::end(a.strides) - ndim, std::end(a.strides)}};
}

Strided Strided::dense(const Operand& first, Extents shape, const std::vector<int>& order) {
  Extents strides(shape.size());
  std::int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    stride *= std::max<std::int64_t>(shape[*axis], 1);
  }
  return {first, std::move(shape), std::move(strides)};
}

Strided Strided::dense(const Operand& first, Extents shape) {
  Extents strides(shape.size());
  std::exclusive_scan(
      shape.rbegin(), shape.rend(), strides.rbegin(), std::int64_t{1},
      [](std::int64_t stride, std::int64_t extent) { return stride * std::max<std::int64_t>(extent, 1); });
  return {first, std::move(shape), std::move(strides)};
}

Operand Strided::operand() const {
  if (ndim() > operand_ndim) {
    std::int64_t low = 0, high = 1;
    for (int axis = 0; axis < ndim(); ++axis) (strides[axis] < 0 ? low : high) += (shape[axis] - 1) * strides[axis];
    if (element_count(shape) == 0) low = high = 0;
    Strided hull{first, {high - low}, {1}};
    hull.first.data = static_cast<char*>(first.data) + low * first.element_size;
    return hull.operand();
  }
  Operand a = first;
  a.rank = static_cast<std::uint8_t>(std::max(ndim(), 1));
  std::ranges::fill(a.shape, 1);
  std::ranges::fill(a.strides, 0);
  std::ranges::copy_backward(shape, std::end(a.shape));
  std::ranges::copy_backward(strides, std::end(a.strides));
  return a;
}

bool Strided::has_elements_of(const Strided& other) const {
  return first.data == other.first.data && first.type == other.first.type && first.device == other.first.device &&
         shape == other.shape && strides == other.strides;
}

Strided Strided::broadcast_to(const Extents& to) const {
  Strided wider{first, to, Extents(to.size())};
  for (int own = 0, axis = wider.ndim() - ndim(); own < ndim(); ++own, ++axis) {
    if (shape[own] != 1) wider.strides[axis] = strides[own];
  }
  return wider;
}

Strided Strided::with_axes(const std::vector<int>& axes) const {
  Strided view{first};
  for (const int axis : axes) {
    view.shape.push_back(shape[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

Strided Strided::without_last(int count) const { return with_axes(axes_in_order(ndim() - count)); }

std::optional<Strided> Strided::reshaped(const Extents& to) const {
  Strided view = dense(first, to);
  if (element_count(to) <= 1) return view;
  // From the innermost out, each new axis takes its extent from a run of elements that are evenly spaced.
  std::int64_t run = 1, stride = 0;
  for (int axis = view.ndim() - 1, own = ndim() - 1; axis >= 0; --axis) {
    for (; run % to[axis] != 0; --own) {
      if (run == 1) stride = strides[own];
      if (shape[own] != 1 && strides[own] != stride * run) return std::nullopt;
      run *= shape[own];
    }
    if (to[axis] != 1) view.strides[axis] = stride;
    stride *= to[axis];
    run /= to[axis];
  }
  return view;
}

std::vector<int> Strided::memory_order() const {
  const auto moves = [&](int axis) { return shape[axis] > 1 && strides[axis] != 0; };
  std::vector<int> order = axes_in_order(ndim()), sorted = order;
  std::erase_if(sorted, std::not_fn(moves));
  std::ranges::stable_sort(sorted, std::greater(), [&](int axis) { return std::abs(strides[axis]); });
  auto next = sorted.begin();
  for (int& axis : order) axis = moves(axis) ? *next++ : axis;
  return order;
}

}  // namespace gable::python
