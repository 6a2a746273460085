// LU with partial pivoting of a narrow panel. Each column must search all rows, so one block has an item's whole panel:
// in shared memory if it fits, and otherwise where it lies. Threads take the rows in turn.
//
// Parameters: T, threads.
#include "gpu/kernels/blas/sums.cuh"
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/lapack/arguments.hpp"

namespace gable::detail::gpu::lapack {

struct Candidate {
  real_t<T> size;
  int row;
};

/// The larger, and of equals the first.
struct Better {
  __device__ Candidate operator()(Candidate a, Candidate b) const {
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
  }
};

__device__ inline int pivot_row(const T* column, int j, int rows) {
  Candidate best{-1, j};
#pragma unroll 4
  for (int i = threadIdx.x; i < rows; i += threads) {
    // A NaN beats any number, so that it shows on the diagonal.
    const real_t<T> size = taxicab(column[i]);
    if (i >= j) best = Better()(best, {size == size ? size : Rescaling<real_t<T>>::most, i});
  }
  return reduce_threads<threads>(best, Better()).row;
}

/// Takes `upper`, the pivot's row, out of one row below it.
__device__ inline void eliminate(T* row, int64_t lead, const T* upper, int j, int width) {
  constexpr int at_once = 8;
  const T multiplier = upper[j] == T(0) ? row[j * lead] : row[j * lead] / upper[j];
  for (int first = j + 1; first < width; first += at_once) {
    T held[at_once] = {};
#pragma unroll
    for (int e = 0; e < at_once; ++e) {
      if (first + e < width) held[e] = row[(first + e) * lead];
    }
#pragma unroll
    for (int e = 0; e < at_once; ++e) {
      if (first + e >= width) continue;
      blas::add_term(held[e], -multiplier, upper[first + e]);
      row[(first + e) * lead] = held[e];
    }
  }
  row[j * lead] = multiplier;
}

__device__ inline void factor_columns(const Panel& panel, T* a, int64_t lead, int rows, int32_t* swaps) {
  __shared__ T upper[widest_panel];
  for (int j = 0; j < panel.width; ++j) {
    const int pivot = pivot_row(a + j * lead, j, rows);
    if (threadIdx.x == 0) swaps[j] = static_cast<int32_t>(panel.first) + pivot + 1;
    if (threadIdx.x < panel.width) {
      T* column = a + threadIdx.x * lead;
      const T rising = column[pivot];
      column[pivot] = column[j];
      column[j] = upper[threadIdx.x] = rising;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < rows; i += threads) {
      if (i > j) eliminate(a + i, lead, upper, j, panel.width);
    }
  }
}

__device__ inline void copy_rows(T* to, int64_t to_lead, const T* from, int64_t from_lead, int rows, int width) {
  for (int i = threadIdx.x; i < rows; i += threads) {
#pragma unroll 8
    for (int j = 0; j < width; ++j) to[i + j * to_lead] = from[i + j * from_lead];
  }
}

// The barriers in `pivot_row` are what lets a thread read rows that are not its own.
GABLE_KERNEL(factor_panel, PivotArguments, threads) {
  static_assert(threads > warp_size);
  const Panel& panel = args.panel;
  const int rows = static_cast<int>(panel.rows - panel.first);
  for (int64_t item = blockIdx.x; item < panel.count; item += gridDim.x) {
    T* const a = panel.corner<T>(item);
    int32_t* const swaps = args.swaps + item * panel.rows + panel.first;
    if (args.staged) {
      copy_rows(dynamic_shared<T>(), rows, a, panel.lead, rows, panel.width);
      factor_columns(panel, dynamic_shared<T>(), rows, rows, swaps);
      copy_rows(a, panel.lead, dynamic_shared<T>(), rows, rows, panel.width);
    } else {
      factor_columns(panel, a, panel.lead, rows, swaps);
    }
  }
}

// Makes a panel's exchanges in all other columns. A thread follows one row back through them, so all move at once.
GABLE_KERNEL(exchange_rows, PivotArguments, exchange_threads) {
  constexpr int moves = 2 * widest_panel, own = exchange_columns / exchange_lanes;
  const Panel& panel = args.panel;
  const int move = threadIdx.x % moves, first = static_cast<int>(panel.first);
  const int64_t groups = ceil_div(panel.rows, exchange_columns);
  for (int64_t block = blockIdx.x; block < panel.count * groups; block += gridDim.x) {
    const int64_t item = block / groups, left = block % groups * exchange_columns + threadIdx.x / moves * own;
    const int32_t* swaps = args.swaps + item * panel.rows + first;
    const int k = smaller(move % widest_panel, panel.width - 1), to = move < widest_panel ? first + k : swaps[k] - 1;
    int from = to;
#pragma unroll 8
    for (int j = panel.width - 1; j >= 0; --j) {
      const int other = swaps[j] - 1;
      from = from == first + j ? other : from == other ? first + j : from;
    }

    T* const a = static_cast<T*>(panel.data) + item * panel.item_stride + left * panel.lead;
    const auto moving = [&](int64_t col) {
      return k == move % widest_panel && from != to && col < panel.rows && (col < first || col >= first + panel.width);
    };
    T held[own] = {};
#pragma unroll
    for (int e = 0; e < own; ++e) {
      if (moving(left + e)) held[e] = a[from + e * panel.lead];
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < own; ++e) {
      if (moving(left + e)) a[to + e * panel.lead] = held[e];
    }
  }
}

}  // namespace gable::detail::gpu::lapack
