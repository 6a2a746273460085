#pragma once

#include "portable/coefficient.hpp"
#include "portable/part.hpp"

// What the kernels of the portable BLAS and their launch logic agree on.
namespace gable::detail::gpu::blas {

/// A batch of matrices, with strides in elements.
struct View {
  void* data;
  int64_t item_stride, row_stride, col_stride;
  bool conjugated;

  template <class T>
  GABLE_PORTABLE T* at(int64_t item, int64_t i, int64_t j) const {
    return static_cast<T*>(data) + item * item_stride + i * row_stride + j * col_stride;
  }
  template <class T>
  GABLE_PORTABLE T read(int64_t item, int64_t i, int64_t j) const {
    return conj_if(conjugated, *at<T>(item, i, j));
  }
};

/// What the diagonal of a triangle counts as. Only `stored` and `real` read it.
enum class Diagonal : int { stored, real, unit, zero };

template <class T>
GABLE_PORTABLE T diagonal_element(const View& a, Diagonal diagonal, int64_t item, int64_t i) {
  if (diagonal == Diagonal::unit || diagonal == Diagonal::zero) return T(diagonal == Diagonal::unit ? 1 : 0);
  const T element = a.read<T>(item, i, i);
  return diagonal == Diagonal::real ? T(real_part(element)) : element;
}

/// `part` of c = alpha sums + beta c, which has `rows` and `cols`.
struct Result {
  View c;
  int64_t rows, cols;
  Coefficient alpha, beta;
  Part part;
  bool hermitian;  ///< the diagonal is real
};

/// The threads of gemm.cu come in groups of 8 down by 4 across, which suits the banks under warps of 32 and of 64.
constexpr int group_rows = 8, group_cols = 4;
/// Added to each line of a slab in shared memory, so that a transposing copy spreads over the banks.
constexpr int slab_padding = 4;

struct GemmArguments {
  View a, b;  ///< b is transposed, so both have the terms of the sums as their columns
  Result result;
  int64_t terms, last_terms;  ///< of each item, and of the last
  int64_t count, first_block;
  int64_t tiles_down, tiles_across;
  bool listed;   ///< each view's `data` is an array of the items' addresses
  bool aligned;  ///< the output's columns start on 16 bytes
};

constexpr int vector_threads = 256, vector_steps = 8;

struct GemvArguments {
  View a, x;
  Part part;  ///< of `a`
  Diagonal diagonal;
  Result result;  ///< with a column for each piece of the sums
  int64_t terms, piece_length;
  int lanes;  ///< threads that share a sum
  bool by_columns;
};

/// Outputs that a block of `add_pieces` has.
constexpr int piece_outputs = 32;

struct PiecesArguments {
  const void* pieces;  ///< `count` contiguous matrices, by columns
  int64_t count;
  Result result;
};

struct FillArguments {
  View from, to;
  int64_t rows, cols;
  Diagonal diagonal;
  bool mirrors;  ///< the lower triangle; otherwise there are zeros above it
};

constexpr int leaf_order = 32, leaf_threads = 64;
/// Of shared memory: the triangle, and a column for each thread.
constexpr int leaf_elements = leaf_order * (leaf_order + leaf_threads + 1);

struct LeafArguments {
  View l, b;
  Diagonal diagonal;
  Coefficient alpha;
  int64_t count, cols;
  int order;
  bool solves, by_columns;
};

}  // namespace gable::detail::gpu::blas
