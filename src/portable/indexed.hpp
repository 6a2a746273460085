#pragma once

#include "portable/running_sum.hpp"

namespace gable::detail {

/// A user's indices into one axis of an array.
struct StridedIndices {
  const void* data = nullptr;  ///< null stands for zeros
  int64_t stride = 0;
  bool wide = false;  ///< int64, not int32
  int64_t axis_size = 1;
  int64_t axis_stride = 0;

  GABLE_PORTABLE int64_t operator[](int64_t k) const {
    if (data == nullptr) return 0;
    return wide ? static_cast<const int64_t*>(data)[k * stride] : static_cast<const int32_t*>(data)[k * stride];
  }
  GABLE_PORTABLE bool holds(int64_t index) const {
    return static_cast<uint64_t>(index) < static_cast<uint64_t>(axis_size);
  }
};

/// A gather or a scatter. Entry k of `count` pairs line k of `listed` with the line of `array` that the two lists pick.
/// Lines have `width` elements: they are rows, columns or single elements.
struct Indexed {
  StridedIndices first, second;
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
    reports(i, j, report);
    return false;
  }
  template <class Report>
  GABLE_PORTABLE void reports(int64_t i, int64_t j, const Report& report) const {
    if (!first.holds(i) && i != -1) report.bad_index(i, first.axis_size);
    if (!second.holds(j) && j != -1) report.bad_index(j, second.axis_size);
  }
  GABLE_PORTABLE int64_t offset(int64_t i, int64_t j) const { return i * first.axis_stride + j * second.axis_stride; }

  // A key numbers the lines of `array`. `no_key` follows them all, for entries that pick none.
  GABLE_PORTABLE int64_t key(int64_t i, int64_t j) const { return i * second.axis_size + j; }
  GABLE_PORTABLE int64_t no_key() const { return first.axis_size * second.axis_size; }
  GABLE_PORTABLE int64_t offset_of_key(int64_t key) const {
    return second.axis_size == 1 ? offset(key, 0) : offset(key / second.axis_size, key % second.axis_size);
  }
};

/// Sums over `count` ranges within each of the `lines` of an array. Where that is too little to share out, each range
/// is cut into `parts`, whose sums are kept apart in `sum_t`.
struct RangeSums {
  StridedIndices first, end;  ///< `first` has the size and stride of the lines
  int64_t count, lines, parts;
  const void* array;
  int64_t line_stride;
  void* sums;
  int64_t part_pitch, range_pitch, line_pitch;  ///< of `sums`

  /// Whether neighbouring lines lie closer in memory than the elements of a line do.
  GABLE_PORTABLE bool lines_are_adjacent() const {
    return lines > 1 && larger(line_stride, -line_stride) < larger(first.axis_stride, -first.axis_stride);
  }

  struct Part {
    int64_t offset, length;  ///< within a line
    int64_t target;          ///< in `sums`, for line 0
  };

  /// Number `index` of all the ranges' parts. A range that is not within the line calls `report.bad_range`.
  template <class Report>
  GABLE_PORTABLE Part part(int64_t index, const Report& report) const {
    const int64_t range = parts == 1 ? index : index / parts, which = index - range * parts;
    const int64_t target = which * part_pitch + range * range_pitch;
    const int64_t from = first[range], to = end[range];
    if (from < 0 || to < from || to > first.axis_size) {
      if (from != -1 || to != -1) report.bad_range(from, to, first.axis_size);
      return {0, 0, target};
    }
    const int64_t most = parts == 1 ? to - from : ceil_div(to - from, parts),
                  skipped = smaller(which * most, to - from);
    return {(from + skipped) * first.axis_stride, smaller(most, to - from - skipped), target};
  }

  template <class T>
  GABLE_PORTABLE const T* elements(const Part& part, int64_t line) const {
    return static_cast<const T*>(array) + part.offset + line * line_stride;
  }

  template <class T>
  GABLE_PORTABLE void store(const Part& part, int64_t line, sum_t<T> sum) const {
    const int64_t at = part.target + line * line_pitch;
    if (is_same<computing_t<T>, float> && parts == 1) {
      static_cast<float*>(sums)[at] = static_cast<float>(sum);
    } else {
      static_cast<sum_t<T>*>(sums)[at] = sum;
    }
  }
};

}  // namespace gable::detail
