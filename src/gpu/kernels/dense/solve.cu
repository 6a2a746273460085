// b = alpha L⁻¹ b, for a lower triangle of up to `order` rows and any number of columns. A block keeps L in shared
// memory. Eight lanes hold two columns of b in registers, taking the rows in turn, and substitute forward with one
// shuffle for each unknown and no barrier. b is read and written once, and is conjugated on both ways in
// place of a conjugated L.
//
// Parameters: T, and order, a multiple of 32.
#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/dense/arguments.hpp"
#include "portable/substitution.hpp"

namespace gable::detail::gpu::dense {

constexpr int row_lanes = 8, own_rows = order / row_lanes, own_cols = solve_columns * row_lanes / solve_threads;
constexpr int pitch = solve_pitch(order);

/// Where L(i, j) lies: by columns, with each four of a lane's rows side by side.
__device__ inline int place_of(int i, int j) {
  return j * pitch + i / 32 * 32 + i % row_lanes * 4 + i % 32 / row_lanes;
}

/// Fetches what is below the diagonal, and the diagonal's reciprocals. True if this thread's is out of range.
__device__ inline bool stage_triangle(const SolveArguments& args, T* below, T* reciprocals) {
  const T* l = static_cast<const T*>(args.l.data);
#pragma unroll 8
  for (int index = threadIdx.x; index < order * order; index += solve_threads) {
    const int i = args.by_columns ? index % order : index / order, j = args.by_columns ? index / order : index % order;
    if (j < i && i < args.n) start_copy<1>(below + place_of(i, j), l + i * args.l.row_stride + j * args.l.col_stride);
  }
  close_copy_group();
  const int i = threadIdx.x;
  if (i >= order) return false;
  const T pivot = args.unit || i >= args.n ? T(1) : l[i * (args.l.row_stride + args.l.col_stride)];
  reciprocals[i] = T(1) / pivot;
  return is_extreme(pivot);
}

/// One column by one thread, where it lies, for a diagonal whose reciprocals are out of range.
__device__ inline void solve_by_dividing(const SolveArguments& args, int64_t col) {
  const T* l = static_cast<const T*>(args.l.data);
  T* b = static_cast<T*>(args.b.data) + col * args.b.col_stride;
#pragma unroll 1
  for (int i = 0; i < args.n; ++i) {
    const T* row = l + i * args.l.row_stride;
    T rest = b[i * args.b.row_stride];
#pragma unroll 1
    for (int j = 0; j < i; ++j) rest -= conj_if(args.conjugated, row[j * args.l.col_stride]) * b[j * args.b.row_stride];
    b[i * args.b.row_stride] = rest / conj_if(args.conjugated, row[i * args.l.col_stride]);
  }
#pragma unroll 1
  for (int i = 0; i < args.n; ++i) b[i * args.b.row_stride] *= args.alpha.as<T>();
}

/// Leaves each unknown still to be divided by its diagonal element. Rows past n gather rubbish, which nothing reads.
__device__ inline void substitute(T (&b)[own_rows][own_cols], const T* below, const T* reciprocals, int n) {
  const int lane = threadIdx.x % row_lanes;
#pragma unroll
  for (int r = 0; r < own_rows; ++r) {
    if (r * row_lanes >= n) break;
#pragma unroll 4
    for (int owner = 0; owner < row_lanes; ++owner) {
      const int j = r * row_lanes + owner;
      T x[own_cols];
#pragma unroll
      for (int c = 0; c < own_cols; ++c) x[c] = shuffle(b[r][c], owner, row_lanes) * reciprocals[j];
#pragma unroll
      for (int first = r / 4 * 4; first < own_rows; first += 4) {
        const Pack<T, 4> l = load_pack<4>(below + j * pitch + first * row_lanes + lane * 4);
#pragma unroll
        for (int e = 0; e < 4 * own_cols; ++e) {
          const int row = first + e / own_cols;
          if (row > r || (row == r && lane > owner))
            accumulate(b[row][e % own_cols], -l[e / own_cols], x[e % own_cols]);
        }
      }
    }
  }
}

/// Calls `visit(r, c, address)` for this thread's elements of the columns from `left`.
template <class Visitor>
__device__ inline void for_each_own(const SolveArguments& args, int64_t left, Visitor visit) {
  // Four neighbouring groups of lanes take their columns in turn, so that accesses have runs in either layout.
  const int lane = threadIdx.x % row_lanes, group = threadIdx.x / row_lanes;
  const int64_t first_col = left + group / 4 * 4 * own_cols + group % 4;
  T* const corner = static_cast<T*>(args.b.data) + lane * args.b.row_stride + first_col * args.b.col_stride;
#pragma unroll
  for (int e = 0; e < own_rows * own_cols; ++e) {
    const int r = e / own_cols, c = e % own_cols;
    if (r * row_lanes + lane >= args.n || first_col + 4 * c >= args.cols) continue;
    visit(r, c, corner + r * row_lanes * args.b.row_stride + 4 * c * args.b.col_stride);
  }
}

GABLE_KERNEL(solve_lower, SolveArguments, solve_threads) {
  T* const below = dynamic_shared<T>();
  T* const reciprocals = below + order * pitch;
  const bool extreme = stage_triangle(args, below, reciprocals);

  const int lane = threadIdx.x % row_lanes;
  for (int64_t left = int64_t{blockIdx.x} * solve_columns; left < args.cols;
       left += int64_t{gridDim.x} * solve_columns) {
    T b[own_rows][own_cols] = {};
    for_each_own(args, left, [&](int r, int c, const T* element) { b[r][c] = conj_if(args.conjugated, *element); });
    await_own_copies();
    if (__syncthreads_or(extreme)) {
      if (threadIdx.x < solve_columns && left + threadIdx.x < args.cols) solve_by_dividing(args, left + threadIdx.x);
      continue;
    }
    substitute(b, below, reciprocals, args.n);
    const T alpha = args.alpha.as<T>();
    for_each_own(args, left, [&](int r, int c, T* element) {
      *element = alpha * conj_if(args.conjugated, b[r][c] * reciprocals[r * row_lanes + lane]);
    });
  }
}

}  // namespace gable::detail::gpu::dense
