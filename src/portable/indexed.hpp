#pragma once

#include "portable/numbers.hpp"

namespace gable::detail {

/// A user's indices into one axis of an array.
struct IndexList {
  const void* data = nullptr;  ///< null stands for zeros
  int64_t stride = 0;
  bool wide = false;  ///< int64, not int32
  int64_t axis_size = 1;
  int64_t axis_stride = 0;

  GABLE_PORTABLE int64_t operator[](int64_t k) const {
    if (data == nullptr) return 0;
    return wide ? static_cast<const int64_t*>(data)[k * stride] : static_cast<const int32_t*>(data)[k * stride];
  }
  GABLE_PORTABLE bool holds(int64_t index) const { return index >= 0 && index < axis_size; }
};

/// A gather or a scatter. Entry k of `count` pairs line k of `listed` with the line of `array` that the two lists pick.
/// Lines have `width` elements: they are rows, columns or single elements.
struct Indexed {
  IndexList first, second;
  int64_t count, width;
  void* array;
  int64_t array_stride;  ///< within a line
  void* listed;
  int64_t listed_pitch, listed_stride;  ///< between lines, and within one

  /// Whether entry k picks a line, and if so which. Calls `report.bad_index` for an index out of range but -1.
  template <class Report>
  GABLE_PORTABLE bool picks(int64_t k, int64_t& i, int64_t& j, const Report& report) const {
    i = first[k];
    j = second[k];
    if (first.holds(i) && second.holds(j)) return true;
    if (!first.holds(i) && i != -1) report.bad_index(i, first.axis_size);
    if (!second.holds(j) && j != -1) report.bad_index(j, second.axis_size);
    return false;
  }
  GABLE_PORTABLE int64_t offset(int64_t i, int64_t j) const { return i * first.axis_stride + j * second.axis_stride; }

  // A key numbers the lines of `array`. `no_key` follows them all, for entries that pick none.
  GABLE_PORTABLE int64_t key(int64_t i, int64_t j) const { return i * second.axis_size + j; }
  GABLE_PORTABLE int64_t no_key() const { return first.axis_size * second.axis_size; }
  GABLE_PORTABLE int64_t offset_of_key(int64_t key) const {
    return second.axis_size == 1 ? offset(key, 0) : offset(key / second.axis_size, key % second.axis_size);
  }
};

/// What a scatter sums in.
template <class T>
struct ScatterSum {
  using type = uint64_t;
};
template <class T>
  requires is_floating<real_t<T>>
struct ScatterSum<T> {
  using type = wide_t<T>;
};

}  // namespace gable::detail
