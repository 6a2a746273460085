#pragma once

#include <gable/detail/dtype.hpp>
#include <gable/device.hpp>

namespace gable::detail {

enum Axis : int { item_axis, row_axis, col_axis };

struct Block;

/// An array with its type known at run time. Every array has three axes: a matrix is one item, a vector one row.
struct Operand {
  void* data = nullptr;
  std::int64_t shape[3] = {1, 0, 0};
  std::int64_t strides[3] = {0, 0, 1};
  std::uint32_t element_size = 0;
  DType type = DType::opaque;
  std::uint8_t rank = 2;
  Memory memory = Memory::device;
  Device device;
  /// Whether the complex elements read as their conjugates. Only inputs have it, and new storage does not inherit it.
  bool conjugated = false;
  Block* block = nullptr;  ///< what `data` lies in, which the operand does not own; null for wrapped memory

  std::int64_t count() const { return shape[item_axis]; }
  std::int64_t rows() const { return shape[row_axis]; }
  std::int64_t cols() const { return shape[col_axis]; }
  std::int64_t item_stride() const { return strides[item_axis]; }
  std::int64_t row_stride() const { return strides[row_axis]; }
  std::int64_t col_stride() const { return strides[col_axis]; }
  std::int64_t size() const { return shape[0] * shape[1] * shape[2]; }
  std::int64_t bytes() const { return size() * element_size; }
  bool empty() const { return shape[0] == 0 || shape[1] == 0 || shape[2] == 0; }
};

/// A shape with no storage yet. A vector has `count` and `rows` of 1, a matrix a `count` of 1.
template <class T>
constexpr Operand describe(int rank, std::int64_t count, std::int64_t rows, std::int64_t cols) {
  static_assert(std::is_trivially_copyable_v<T>, "Gable's arrays hold trivially copyable types");
  return {.shape = {count, rows, cols},
          .element_size = sizeof(T),
          .type = dtype_of<T>,
          .rank = static_cast<std::uint8_t>(rank)};
}

constexpr Operand describe(DType type, int rank, std::int64_t count, std::int64_t rows, std::int64_t cols) {
  return {.shape = {count, rows, cols},
          .element_size = static_cast<std::uint32_t>(size_of(type)),
          .type = type,
          .rank = static_cast<std::uint8_t>(rank)};
}

/// The shape as messages give it: "3x4", or "5" for a vector.
GABLE_API std::string shape_text(const Operand& a);

// Views of an operand. Each checks its arguments, and names `operation` in its error.

/// `shape` laid over the user's memory.
GABLE_API Operand wrap(Operand shape, const void* data, std::int64_t item_stride, std::int64_t row_stride,
                       std::int64_t col_stride, Device device);
/// `shape` laid over contiguous memory, row by row.
GABLE_API Operand wrap(const Operand& shape, const void* data, Device device);
GABLE_API Operand slice(const char* operation, Operand a, Axis axis, std::int64_t first, std::int64_t count);
GABLE_API Operand block(const Operand& a, std::int64_t i, std::int64_t j, std::int64_t rows, std::int64_t cols);
/// One index of `axis`, which the result lacks.
GABLE_API Operand select(const char* operation, const Operand& a, Axis axis, std::int64_t index);
GABLE_API Operand diagonal(const Operand& a);
GABLE_API Operand reversed(Operand a, Axis axis);
GABLE_API Operand reshaped(const Operand& a, int rank, std::int64_t count, std::int64_t rows, std::int64_t cols);
GABLE_API void* element_address(const Operand& a, std::int64_t item, std::int64_t row, std::int64_t col);

/// Rows and columns exchanged. A vector becomes a matrix of one column.
constexpr Operand transposed(const Operand& a) {
  Operand t = a;
  t.shape[row_axis] = a.shape[col_axis];
  t.shape[col_axis] = a.shape[row_axis];
  t.strides[row_axis] = a.strides[col_axis];
  t.strides[col_axis] = a.strides[row_axis];
  if (t.rank == 1) t.rank = 2;
  return t;
}

/// The complex conjugate, which for any other type is `a` itself.
constexpr Operand conjugated(Operand a) {
  a.conjugated = is_complex(a.type) && !a.conjugated;
  return a;
}

constexpr Operand adjoint(const Operand& a) { return conjugated(transposed(a)); }

/// The same elements under a higher rank: a vector as a matrix of one row, a matrix as a batch of one.
constexpr Operand with_rank(Operand a, int rank) {
  a.rank = static_cast<std::uint8_t>(rank);
  return a;
}

/// Whether the elements follow each other in memory, row by row.
GABLE_API bool is_contiguous(const Operand& a);

}  // namespace gable::detail
