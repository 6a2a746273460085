#pragma once

#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/prefetch.cuh"
#include "gpu/kernels/read_only.cuh"
#include "gpu/kernels/sparse/arguments.hpp"

// What the kernels of C = alpha A B + beta C share. Their parameters include T, Index and `coding`.
namespace gable::detail::gpu {

template <int Coding>
struct CodeOf {
  using type = Index;
};
template <>
struct CodeOf<relative_columns> {
  using type = short;
};
/// A column as it is stored.
using Code = CodeOf<coding>::type;

__device__ inline Index decoded(Code code, Index row) { return coding == relative_columns ? row + code : code; }

/// One instruction for 32-bit numbers, where the compiler by itself would take four.
template <class A, class B>
__device__ inline int64_t wide_product(A a, B b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof a == 4 && sizeof b == 4) {
    int64_t product;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    return product;
  }
#endif
  return int64_t{a} * b;
}

/// The row of B that a decoded column names, from `b` on.
template <class Stride>
__device__ inline const T* row_of_b(const T* b, Stride row_bytes, Index column) {
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(b) + wide_product(column, row_bytes));
}

template <int Width>
__device__ inline void add_product(Pack<T, Width>& sums, T value, const Pack<T, Width>& b) {
#pragma unroll
  for (int i = 0; i < Width; ++i) sums[i] += value * b[i];
}

/// The row at a position of the order in which rows are taken.
__device__ inline Index row_in_order(const ProductArguments& args, int64_t position) {
  if (args.run_order == nullptr) return position;
  return Index{args.run_order[position / run_length]} * run_length + position % run_length;
}

/// For the block that lies the look-ahead beyond these rows and entries, in the order of the rows.
__device__ inline void prefetch_next(const ProductArguments& args, int64_t row, int rows, int64_t entry, int entries) {
  const Lookahead& ahead = args.ahead;
  if (threadIdx.x != blockDim.x - 1 || ahead.rows == 0) return;
  prefetch(static_cast<const Index*>(args.offsets), args.rows, row + ahead.rows, rows);
  prefetch(static_cast<const Code*>(args.columns), ahead.all_entries, entry + ahead.entries, entries);
  prefetch(static_cast<const T*>(args.values), ahead.all_entries, entry + ahead.entries, entries);
  prefetch(static_cast<const char*>(args.b), ahead.b_rows * args.b_row_bytes,
           (row + ahead.rows + ahead.lead) * args.b_row_bytes, rows * args.b_row_bytes);
}

/// The run of rows that lies the look-ahead beyond `position` in the order of runs, if a run starts there.
class RunAhead {
 public:
  __device__ RunAhead(const ProductArguments& args, int64_t position, bool wanted) : row(args.rows) {
    position += args.ahead.rows;
    if (!wanted || args.ahead.rows == 0 || position % run_length != 0 || position >= args.piece_count) return;
    row = row_in_order(args, position);
    first = static_cast<const Index*>(args.offsets)[row];
    end = static_cast<const Index*>(args.offsets)[smaller<int64_t>(row + run_length, args.rows)];
  }

  /// Its values, and its new rows of B.
  __device__ void prefetch_numbers(const ProductArguments& args) const {
    if (row >= args.rows) return;
    prefetch(static_cast<const T*>(args.values), end, first, end - first);
    prefetch(static_cast<const char*>(args.b), args.ahead.b_rows * args.b_row_bytes,
             (row + args.ahead.lead) * args.b_row_bytes, run_length * args.b_row_bytes);
  }

  Index row, first = 0, end = 0;
};

/// A thread's share of C's columns, where blocks take one panel of them after another.
struct Panel {
  __device__ Panel(const ProductArguments& args, int lanes, int most_packs, int width, bool whole) {
    block = args.first_block + blockIdx.x;
    const int64_t index = block < args.blocks_per_panel ? 0 : block / args.blocks_per_panel;
    block -= index * args.blocks_per_panel;
    col = (index * most_packs * lanes + threadIdx.x % lanes) * width;
    packs = whole ? most_packs : smaller<int64_t>(most_packs, ceil_div(args.cols - col, lanes * width));
  }

  int64_t block;  ///< counted within the panel
  int64_t col;    ///< of the thread's first pack; the others follow `lanes` packs apart
  int packs;
};

/// Sums over `EntryLanes` lanes that are `Lanes` apart. The whole warp must call it.
template <int Lanes, int EntryLanes, int Width>
__device__ inline void sum_entry_lanes(Pack<T, Width>& sums) {
#pragma unroll
  for (int distance = Lanes; distance < Lanes * EntryLanes; distance *= 2) {
    const Pack<T, Width> other = shuffle_xor(sums, distance);
#pragma unroll
    for (int i = 0; i < Width; ++i) sums[i] += other[i];
  }
}

/// Makes the elements of C from (row, col) on out of those of A B.
template <int Width>
__device__ inline void write_result(const ProductArguments& args, int64_t row, int64_t col, Pack<T, Width> sums) {
  const T alpha = args.alpha.as<T>();
  const T beta = args.beta.as<T>();
  const int64_t first = row * args.c_row_stride + col * args.c_col_stride;
  T* const c = static_cast<T*>(args.c) + first;
  if (Width > 1 && args.packed_c) {
    const Pack<T, Width> old = beta == 0 ? Pack<T, Width>{} : load_pack<Width, Cache::streaming>(c);
#pragma unroll
    for (int i = 0; i < Width; ++i) sums[i] = alpha * sums[i] + beta * old[i];
    return store_pack<Cache::streaming>(c, sums);
  }
  const auto element = [&](const void* array, int i) {
    return static_cast<const T*>(array)[first + i * args.c_col_stride];
  };
#pragma unroll
  for (int i = 0; i < Width; ++i) {
    sums[i] = alpha * sums[i] + beta * (beta == 0 ? 0 : element(args.addend, i));
    if (args.second_addend != nullptr) sums[i] += static_cast<real_t<T>>(args.gamma) * element(args.second_addend, i);
  }
#pragma unroll
  for (int i = 0; i < Width; ++i) c[i * args.c_col_stride] = sums[i];
}

/// The same for a piece's target.
template <int Width>
__device__ inline void write_piece(const ProductArguments& args, int64_t target, int64_t col,
                                   const Pack<T, Width>& sums) {
  if (target < args.rows) return write_result(args, target, col, sums);
  store_pack(static_cast<T*>(args.partial_sums) + (target - args.rows) * args.cols + col, sums);
}

}  // namespace gable::detail::gpu
