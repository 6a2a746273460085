#pragma once

// The shapes of spans, and cursors that walk them. A cursor counts positions and never compares addresses, since
// strides may be zero or negative.

#include <gable/span/space.hpp>

#include <cstdint>
#include <type_traits>

namespace gable::detail::spans {

/// An index as the caller gave it, in any integer type.
class Subscript {
 public:
  template <class Integer>
    requires(std::is_convertible_v<Integer, std::int64_t> && !std::is_floating_point_v<Integer>)
  GABLE_HOST_DEVICE Subscript(Integer i) : value_(static_cast<std::int64_t>(i)), short_(sizeof(Integer) <= 4) {}

  GABLE_HOST_DEVICE std::int64_t value() const { return value_; }

  /// A valid index is not negative. Telling a GPU so about an `int` halves the cost of the 64-bit product.
  template <class Index>
  GABLE_HOST_DEVICE Index times(Index stride) const {
    return static_cast<Index>(GABLE_DEVICE_PASS && short_ ? static_cast<std::uint32_t>(value_) : value_) * stride;
  }

 private:
  std::int64_t value_;
  bool short_;
};

template <class I>
struct Line {
  using Index = I;

  struct Cursor {
    Index index = 0;
    Index stride = 0;

    GABLE_HOST_DEVICE Index position() const { return index; }
    GABLE_HOST_DEVICE Index offset() const { return index * stride; }
    GABLE_HOST_DEVICE void next() { ++index; }
    GABLE_HOST_DEVICE void previous() { --index; }
    GABLE_HOST_DEVICE void advance(Index n) { index += n; }
  };

  Index count = 0;
  Index stride = 1;

  GABLE_HOST_DEVICE Index size() const { return count; }
  GABLE_HOST_DEVICE Index last_offset() const { return (count - 1) * stride; }
  GABLE_HOST_DEVICE Cursor begin() const { return {0, stride}; }
  GABLE_HOST_DEVICE Cursor end() const { return {count, stride}; }
};

template <class I>
struct Grid {
  using Index = I;

  /// Goes row by row. It divides only on a jump to another row.
  struct Cursor {
    Index row = 0;
    Index col = 0;
    Index cols = 1;
    Index row_stride = 0;
    Index col_stride = 0;

    GABLE_HOST_DEVICE Index position() const { return row * cols + col; }
    GABLE_HOST_DEVICE Index offset() const { return row * row_stride + col * col_stride; }

    GABLE_HOST_DEVICE void next() {
      if (++col == cols) {
        col = 0;
        ++row;
      }
    }

    GABLE_HOST_DEVICE void previous() {
      if (col == 0) {
        col = cols;
        --row;
      }
      --col;
    }

    GABLE_HOST_DEVICE void advance(Index n) {
      col += n;
      if (col >= 0 && col < cols) return;
      const Index target = position();
      row = target / cols;
      col = target % cols;
    }
  };

  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;

  GABLE_HOST_DEVICE Index size() const { return rows * cols; }
  GABLE_HOST_DEVICE Index last_offset() const { return (rows - 1) * row_stride + (cols - 1) * col_stride; }

  /// A matrix without padding is walked as one long row.
  GABLE_HOST_DEVICE Cursor begin() const {
    if (size() == 0) return {};
    return {0, 0, row_stride == std::int64_t{cols} * col_stride ? size() : cols, row_stride, col_stride};
  }

  GABLE_HOST_DEVICE Cursor end() const {
    Cursor cursor = begin();
    if (size() != 0) cursor.row = cursor.cols == cols ? rows : 1;
    return cursor;
  }
};

}  // namespace gable::detail::spans
