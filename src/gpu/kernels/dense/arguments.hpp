#pragma once

#include "gpu/kernels/chain.hpp"
#include "portable/coefficient.hpp"
#include "portable/part.hpp"

// What the dense kernels and their launch logic agree on.
namespace gable::detail::gpu::dense {

struct Strided {
  void* data;
  int64_t item_stride, row_stride, col_stride;
};

/// How the tiles of an operand lie in global memory, as a set of these flags.
enum Access : int {
  by_columns = 1,  ///< a tile's lines are its columns, not its rows
  gapless = 2,     ///< a tile is one run of memory
  wide = 4,        ///< and can move 16 bytes at a time
  common = 8,      ///< all items are the same, so a tile holds one
  conjugates = 16  ///< the elements count as their conjugates
};

/// Where a tile's elements lie in shared memory. Lines of a multiple of 128 bytes get 16 more, which spreads them over
/// the banks. Nothing else is padded: on an H100, padding lines of 64 bytes slowed batches of 16 × 16 by 6%.
struct TileLayout {
  int line_pitch, item_pitch, size;

  GABLE_PORTABLE constexpr TileLayout(int items, int rows, int cols, int access, int element_size)
      : line_pitch(access & by_columns ? rows : cols), item_pitch(0), size(0) {
    const int lines = access & by_columns ? cols : rows;
    if (line_pitch * element_size % 128 == 0 && lines * items > 1) line_pitch += 16 / element_size;
    item_pitch = lines * line_pitch;
    size = round_up(item_pitch * (access & common ? 1 : items), 128 / element_size);
  }
};

struct SmallArguments {
  Strided a, b, c;
  Coefficient alpha, beta;
  int64_t count;
  int64_t rows;  ///< of all items together; the last item may be short
  int64_t first_block;
};

/// Both operands have the long dimension as their rows.
struct InnerArguments {
  Strided a, b;
  int64_t rows;
  double* partials;
};

/// Sums that a block of inner.cu adds up across its threads at a time, in shared memory.
constexpr int sums_at_once = 8;

/// An output, and the factors with which sums are written to it.
struct Output {
  Strided c;
  Coefficient alpha, beta;

  /// `T` is the type of the output.
  template <class Sum, class T = Sum>
  GABLE_PORTABLE void write(int64_t i, int64_t j, Sum sum) const {
    T* element = static_cast<T*>(c.data) + i * c.row_stride + j * c.col_stride;
    *element = blend(alpha.as<Sum>(), sum, beta.as<Sum>(), element);
  }
};

struct FinishArguments {
  const void* partials;  ///< `pieces` matrices of m × n, row by row, in double precision
  int64_t pieces, m, n;
  bool gram;  ///< only their upper triangles are there
  Part part;
  Output output;
};

/// Both operands have the summed dimension as their rows.
struct SquaresArguments {
  Strided a, b;
  int64_t rows, piece_rows;
  int m, n, squares, pieces, fan;
  bool gram;
  Part part;
  double* partials;
  unsigned* counters;  ///< one for each block, if there are several pieces
  Output output;
};

constexpr int squares_threads = 256;

struct GramArguments {
  Strided a;  ///< `rows` × n
  int rows, n;
  Part part;
  Output output;
};

constexpr int gram_threads = 128, gram_side = 64, gram_depth = 16;
/// The elements of shared memory that `gram_depth` rows of `gram_side` columns may take.
constexpr int gram_slab = gram_side * (gram_depth + 4);

constexpr int gemv_threads = 256, gemv_rows = 2;

struct GemvArguments {
  Strided a, x;
  int64_t m, k;
  unsigned groups;       ///< blocks that it takes to cover the output
  int64_t piece_length;  ///< along k
  void* partials;        ///< null if there is one piece
  Output output;
  bool a_conjugated, x_conjugated;
};

struct ChainedArguments {
  Strided l, b;
  Coefficient alpha;
  Chain chain;
};

constexpr int solve_threads = 256, solve_columns = 64;
GABLE_PORTABLE constexpr int solve_pitch(int order) { return order + 4; }

struct SolveArguments {
  Strided l, b;
  int64_t cols;
  Coefficient alpha;
  int n;
  bool unit, by_columns, conjugated;
};

struct TriangleArguments {
  Strided x;
  int64_t n;
  Part part;
  Output output;
  bool conjugated;
};

/// The side of the squares that triangle.cu, list.cu and squares.cu cut an output into.
constexpr int square_side = 32;

struct ListedProduct {
  Strided a, b, c;
  int m, n, k;
  bool a_conjugated, b_conjugated;
};

struct ListArguments {
  const ListedProduct* products;
  int64_t count;
  Coefficient alpha, beta;
};

}  // namespace gable::detail::gpu::dense
