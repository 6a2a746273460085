#pragma once

#include "gpu/kernels/chain.hpp"
#include "portable/coefficient.hpp"
#include "portable/packed.hpp"

namespace gable::detail::gpu {

constexpr int packed_threads = 256;

/// A vector in device memory.
struct PackedVector {
  void* data;
  int64_t stride;

  template <class T>
  GABLE_PORTABLE T& at(int64_t i) const {
    return static_cast<T*>(data)[i * stride];
  }
};

/// The columns of a tile of a product.
constexpr int packed_strip = 256;
/// The results that a block adds up from partial sums.
constexpr int packed_results = 32;

struct PackedProductArguments {
  const void* p;
  int64_t n;
  PackedVector x, y;
  Coefficient alpha, beta;
  bool unit;
  // For products in tiles:
  int band;           ///< the rows of a tile: a multiple of 32 that divides `packed_strip`
  int strips;         ///< of the whole matrix
  void* row_sums;     ///< n for each strip
  void* column_sums;  ///< n for each band

  template <class T>
  GABLE_PORTABLE void write(int i, T product) const {
    const T scale = beta.as<T>();
    y.at<T>(i) = scale == 0 ? alpha.as<T>() * product : alpha.as<T>() * product + scale * y.at<T>(i);
  }
};

struct PackedUpdateArguments {
  void* p;
  int64_t size;
  int lead;  ///< elements between the last 16-byte boundary and `p`
  Coefficient factor;
  PackedVector x, y;
};

/// The most rows of tiny_solve.cu.
constexpr int packed_tiny_order = 32;

struct PackedSolveArguments {
  const void* p;
  PackedVector x;
  Chain chain;
};

/// The side of the tiles that move between packed and dense matrices.
constexpr int packed_copy_tile = 32;

struct PackedCopyArguments {
  void* p;
  int64_t n;
  void* a;
  int64_t row_stride, col_stride;
  Coefficient beta;  ///< of what `p` held, when packing
  bool symmetric, unit;
};

struct PackedDiagonalArguments {
  void* p;
  int64_t n;
  PackedVector x;
};

}  // namespace gable::detail::gpu
