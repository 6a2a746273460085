#pragma once

#include "portable/steps/sparse_algebra.hpp"

// The steps of block Jacobi. Block b has `size`×`size` elements, row by row, from element b size² on.
namespace gable::detail::steps {

constexpr const char* block_kernels = "steps/blocks.cu";

struct Blocks {
  Values values;
  int64_t rows;  ///< of the whole matrix; the last block may reach beyond them
  int size;

  GABLE_PORTABLE int extent(int64_t block) const {
    return static_cast<int>(smaller<int64_t>(size, rows - block * size));
  }
};

/// A square matrix that is dense, or lies in its lower triangle packed row by row.
struct Square {
  Dense a;
  bool packed;
  bool lower, upper;  ///< which sides of the diagonal are not zero
  bool unit;

  GABLE_PORTABLE complex128 operator()(int64_t row, int64_t col) const {
    const int64_t far = larger(row, col);
    const int64_t at = packed ? a.at(0, far * (far + 1) / 2 + smaller(row, col)) : a.at(row, col);
    const bool zero = (col < row && !lower) || (col > row && !upper);
    return zero ? 0 : col == row && unit ? 1 : a.values[at];
  }
};

/// Turn i fills row i.
struct CopyBlocks {
  static constexpr const char *name = "copy_blocks", *file = block_kernels;
  Blocks blocks;
  Square a;
  GABLE_PORTABLE void operator()(int64_t row) const {
    const int64_t block = row / blocks.size;
    for (int j = 0; j < blocks.extent(block); ++j)
      blocks.values.set(row * blocks.size + j, a(row, block * blocks.size + j));
  }
};

/// Turn b inverts block b in place, by Gauss-Jordan elimination with partial pivoting. A singular one becomes I.
struct InvertBlocks {
  static constexpr const char *name = "invert_blocks", *file = block_kernels;
  static constexpr int largest = 32;
  Blocks blocks;
  double epsilon;

  template <class T>
  GABLE_PORTABLE bool invert(T* a, int n) const {
    const int size = blocks.size;
    const auto swap = [](T& x, T& y) {
      const T old = x;
      x = y, y = old;
    };
    int pivots[largest];
    double floors[largest];  // a column's pivot is only rounding if it is this small
    for (int j = 0; j < n; ++j) {
      floors[j] = 0;
      for (int i = 0; i < n; ++i) floors[j] = larger(floors[j], epsilon * taxicab(a[i * size + j]));
    }
    for (int k = 0; k < n; ++k) {
      pivots[k] = k;
      for (int i = k + 1; i < n; ++i) {
        if (taxicab(a[i * size + k]) > taxicab(a[pivots[k] * size + k])) pivots[k] = i;
      }
      for (int j = 0; j < n; ++j) swap(a[k * size + j], a[pivots[k] * size + j]);
      const T pivot = a[k * size + k];
      if (!(taxicab(pivot) > floors[k])) return false;
      a[k * size + k] = 1;
      for (int j = 0; j < n; ++j) a[k * size + j] /= pivot;
      for (int i = 0; i < n; ++i) {
        if (i == k) continue;
        const T factor = a[i * size + k];
        a[i * size + k] = 0;
        for (int j = 0; j < n; ++j) a[i * size + j] -= factor * a[k * size + j];
      }
    }
    for (int k = n - 1; k >= 0; --k) {
      for (int i = 0; i < n; ++i) swap(a[i * size + k], a[i * size + pivots[k]]);
    }
    return true;
  }

  template <class T>
  GABLE_PORTABLE bool invert_at(int64_t first, int n) const {
    T* const a = blocks.values.as<T>(first);
    return blocks.values.parts == 1 ? invert(a, n) : invert(reinterpret_cast<ComplexNumber<T>*>(a), n);
  }

  GABLE_PORTABLE void operator()(int64_t block) const {
    const int size = blocks.size;
    const int64_t first = block * size * size;
    const int n = blocks.extent(block);
    if (blocks.values.kind == Values::float64 ? invert_at<double>(first, n) : invert_at<float>(first, n)) return;
    for (int i = 0; i < size * size; ++i) blocks.values.set(first + i, i % (size + 1) == 0 ? 1 : 0);
  }
};

/// Turn i gives element i of y = blocks x.
struct MultiplyBlocks {
  static constexpr const char *name = "multiply_blocks", *file = block_kernels;
  Blocks blocks;
  Values x, y;
  GABLE_PORTABLE void operator()(int64_t row) const {
    const int64_t block = row / blocks.size;
    const int64_t in_blocks = row * blocks.size, in_x = block * blocks.size;
    complex128 sum = 0;
    if (x.parts == 1) {
      for (int j = 0; j < blocks.extent(block); ++j) sum.re += blocks.values.part(in_blocks + j) * x.part(in_x + j);
    } else {
      for (int j = 0; j < blocks.extent(block); ++j) sum += blocks.values[in_blocks + j] * x[in_x + j];
    }
    y.set(row, sum);
  }
};

}  // namespace gable::detail::steps
