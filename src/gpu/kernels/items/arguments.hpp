#pragma once

#include "portable/coefficient.hpp"
#include "portable/substitution.hpp"
#include "portable/systems.hpp"

// The kernels in this folder give each item a team of threads, which is a part of a warp or a whole block.
namespace gable::detail::gpu {

/// The threads of a block whose teams have `team` each.
GABLE_PORTABLE constexpr int block_of_teams(int team) { return larger(team, 64); }

/// The most shared memory that these kernels declare themselves.
constexpr int own_shared_bytes = 10 << 10;

/// At least `elements`, and an odd number of 16-byte packs, so that threads which each take a line hit distinct banks.
GABLE_PORTABLE constexpr int odd_pitch(int elements, int element_bytes) {
  return (ceil_div(elements, 16 / element_bytes) | 1) * (16 / element_bytes);
}

/// Householder reflectors H₀, H₁, … for each item. Vector k has its 1 in row k + `shift`, and only what follows that is
/// stored.
struct Reflectors {
  void *vectors, *taus;  ///< null if they are not wanted
  int count, shift;
  int pitch;  ///< a whole number of packs

  template <class T>
  GABLE_PORTABLE T* vector(int64_t item, int k) const {
    return static_cast<T*>(vectors) + (item * count + k) * pitch;
  }
  template <class T>
  GABLE_PORTABLE T& tau(int64_t item, int k) const {
    return static_cast<T*>(taus)[item * count + k];
  }
};

/// Tall items cut into `parts` of `rows` rows each, of which the last may have fewer. Each part counts as an item.
struct RowParts {
  int64_t whole_rows, parts;
  int rows;

  GABLE_PORTABLE int rows_of(int64_t part) const {
    return static_cast<int>(smaller<int64_t>(rows, whole_rows - part * rows));
  }
};

struct QrArguments {
  StridedItems a, beside;
  StridedItems r;  ///< the parts' triangles one below another
  Reflectors reflectors;
  int32_t* status;  ///< may be null
  int64_t count;
  RowParts cut;
  int cols, all_cols;  ///< of A, and with those beside it
  int r_rows;
  bool conjugated;
  bool reuses;  ///< each team has one set of `reflectors`, for all the parts that it takes
};

/// X = H₀ H₁ … (G, 0; 0, I) for each part.
struct ReflectArguments {
  StridedItems given;  ///< the parts' G one below another. It may be X
  StridedItems x;
  Reflectors reflectors;
  int64_t count;
  RowParts cut;
  int given_rows, given_cols, cols;
};

/// A real tridiagonal or upper bidiagonal matrix of order n for each item: its diagonal, then the n - 1 elements beside
/// that, and then the factor that undoes its scaling, which is NaN for an item that is not finite.
struct Diagonals {
  void* data;
  int n;

  template <class Real>
  GABLE_PORTABLE Real* of(int64_t item) const {
    return static_cast<Real*>(data) + item * 2 * n;
  }
};

/// For tridiagonalize.cu and bidiagonalize.cu. held_columns.cuh says what a crew is.
struct CondenseArguments {
  StridedItems a;
  Diagonals diagonals;
  Reflectors left, right;
  int32_t* status;
  int64_t count;
  int rows;
  int crew, own_cols, pitch;
  bool conjugated;
  void* held;          ///< each team's columns, if they are not in shared memory
  void* exchanges;     ///< for each crew, twice `exchange_elements`
  unsigned* arrivals;  ///< a zero for each crew, on a line of its own
};

constexpr int arrival_pitch = 32;
GABLE_PORTABLE constexpr int exchange_elements(int crew, int team) { return (crew + 1) * team; }
/// The elements that a team keeps in shared memory beside its columns.
GABLE_PORTABLE constexpr int condensing_elements(int team) { return 7 * team + 4; }

/// What a merge of divide and conquer did to one column. secular.cu has the terms.
template <class Real>
struct alignas(16) Merged {
  Real pole, weight;             ///< the weight is 0 if the column deflated
  Real origin, offset;           ///< of its root; or the cosine and sine of the rotation that deflated it
  Real right_scale, left_scale;  ///< which make its vectors' lengths 1
  short anchor;                  ///< the column that it was rotated into
  short rotations;               ///< of the whole merge
  short rotated;                 ///< the merge's column r has here the one that rotation r deflated
};

/// Of shared memory, for each thread of secular.cu.
GABLE_PORTABLE constexpr int secular_bytes(int real_bytes) { return 12 * real_bytes + 12; }

struct SecularArguments {
  Diagonals diagonals;
  void* values;
  void* merges;    ///< n `Merged` for each level of each item, or null
  int32_t* ranks;  ///< the place of each column among the sorted values
  int64_t count;
  int levels;
};

struct VectorsArguments {
  SecularArguments found;
  StridedItems left, right;  ///< an eigenproblem has only the right vectors
};

/// For lu.cu, solve.cu and substitute.cu. rows.cuh says how the work array lies.
struct WorkRows {
  void* data;  ///< one array for each block, or null if it lies in shared memory
  int n, pitch;
};

struct BlockLuArguments {
  WorkRows work;
  StridedItems a, factors;
  int32_t *permutation, *status;
  int64_t count;
};

/// Beyond this order, a `CarefulSolve` of one doubtful item would hold up the batch.
constexpr int largest_block_solve = 128;

struct BlockSolveArguments {
  WorkRows work;
  Systems systems;
  int width;  ///< of B with its probes
};

struct BlockSubstituteArguments {
  WorkRows work;
  StridedItems a, b, x;
  const int32_t* permutation;
  Coefficient alpha;
  int64_t count, cols;
  int chunk;  ///< the columns that a block takes at once
  Sweep lower, upper;
  bool mirrored, conjugated;
  const Verdict* screened;
};

struct BlockCholeskyArguments {
  void* work;  ///< as in `WorkRows`
  StridedItems a;
  void* l;  ///< contiguous, and by columns
  int32_t* status;
  int64_t count;
  int n;
  bool conjugated;
};

/// Cholesky keeps strips of `strip` columns one after another, each from its corner down, in columns of `height` less
/// the rows above. This is where strip `s` starts.
GABLE_PORTABLE constexpr int strip_offset(int s, int strip, int height) {
  return strip * (s * height - strip * s * (s - 1) / 2);
}
constexpr int cholesky_row_unit = 8;

}  // namespace gable::detail::gpu
