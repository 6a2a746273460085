#pragma once

#include <gable/detail/storage.hpp>

#include <optional>
#include <string>
#include <vector>

// Arrays of any number of dimensions, as NumPy describes them. folding.hpp makes operands of them.
namespace gable::python {

/// Extents or strides, outermost first.
using Extents = std::vector<std::int64_t>;

/// The most dimensions that an `Operand` has.
inline constexpr int operand_ndim = 3;

/// Throws ArgumentError for a negative extent, and MemoryError for a count past any memory.
std::int64_t element_count(const Extents& shape);
/// As Python writes it: "(3, 4)".
std::string tuple_text(const Extents& shape);
/// NumPy's broadcasting. Throws ShapeError if the two do not fit.
Extents broadcast(const char* operation, const Extents& a, const Extents& b);
/// `a` and then `b`.
Extents joined(Extents a, const Extents& b);

/// A shape of up to three dimensions, with no storage. One of none is a vector of one element.
detail::Operand shape_from(detail::DType type, const Extents& shape);

struct Strided {
  detail::Operand first;  ///< the element whose indices are all 0. Its own shape and strides mean nothing
  Extents shape, strides;

  static Strided of(const detail::Operand& a, int ndim);
  /// `shape` laid over memory from `first` on, with its axes in `order`, outermost first.
  static Strided dense(const detail::Operand& first, Extents shape, const std::vector<int>& order);
  /// Row by row.
  static Strided dense(const detail::Operand& first, Extents shape);

  int ndim() const { return static_cast<int>(shape.size()); }
  /// The same elements, for up to three dimensions. For more, a vector over all the memory that they span.
  detail::Operand operand() const;
  bool has_elements_of(const Strided& other) const;

  /// With a stride of 0 along each axis of `to` that it lacks. It must broadcast to that shape.
  Strided broadcast_to(const Extents& to) const;
  /// Its axes in this order. One that is left out stays at index 0.
  Strided with_axes(const std::vector<int>& axes) const;
  /// Without the last `count` axes.
  Strided without_last(int count) const;
  /// The elements, row by row, under another shape of their count. Nothing if no strides give that.
  std::optional<Strided> reshaped(const Extents& to) const;
  /// Its axes from the largest stride to the smallest. Those along which it repeats keep their places.
  std::vector<int> memory_order() const;
};

/// 0, 1, ..., `ndim` - 1.
std::vector<int> axes_in_order(int ndim);

}  // namespace gable::python
