// One panel of a large LU with partial pivoting: `strip` columns, from their diagonal down, with a thread for each row.
// A row stays in its thread's registers, and only its place in the order changes. The panel is read and written once,
// through shared memory.
//
// More rows than a block has threads take a crew of blocks. For each pivot, every block posts its best row on a board
// in global memory and reads all the others'. Each 32-bit word travels beside its column's number, in one store, so no
// fence or further flag is needed and the exchange costs one trip through L2.
//
// Parameters: T; strip; and most_threads, of which a launch may have fewer.
#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/factor/arguments.hpp"
#include "gpu/kernels/pivot_search.cuh"
#include "portable/part.hpp"

namespace gable::detail::gpu {

constexpr int pack = 16 / sizeof(T), pitch = strip + pack, half_packs = strip / pack / 2;
constexpr int words = candidate_words(strip, sizeof(T), sizeof(real_t<T>));

using Posted = unsigned long long;

/// The best of all blocks' rows for column `k`. The whole crew must call it.
__device__ inline const Candidate& best_of_crew(const Candidate& own, void* board, unsigned k) {
  __shared__ Candidate offers[largest_lu_crew];
  // A block cannot be two columns ahead of another, so two rounds of the board are enough.
  volatile Posted* const round = static_cast<Posted*>(board) + k % 2 * largest_lu_crew * words;
  const Posted tag = Posted{k + 1} << 32;
  for (int w = threadIdx.x; w < words; w += blockDim.x)
    round[blockIdx.x * words + w] = tag | reinterpret_cast<const unsigned*>(&own)[w];

  constexpr int at_once = 3;
  const int all = gridDim.x * words;
#pragma unroll 1
  for (int first = threadIdx.x; first < all; first += at_once * blockDim.x) {
    Posted seen[at_once];
    for (bool complete = false; !complete;) {
#ifndef __CUDA_ARCH__
      __threadfence();
#endif
      complete = true;
#pragma unroll
      for (int e = 0; e < at_once; ++e) seen[e] = first + e * blockDim.x < all ? round[first + e * blockDim.x] : tag;
#pragma unroll
      for (int e = 0; e < at_once; ++e) complete = complete && seen[e] >> 32 == tag >> 32;
    }
#pragma unroll
    for (int e = 0; e < at_once; ++e) {
      const int w = first + e * blockDim.x;
      if (w < all) reinterpret_cast<unsigned*>(offers + w / words)[w % words] = static_cast<unsigned>(seen[e]);
    }
  }
  __syncthreads();
  return best_of(offers, gridDim.x);
}

/// Gives the row's final place. Once a pack of columns is done, it goes back to `own` and the others move down, so that
/// the code is that of one pack.
__device__ __forceinline__ int eliminate_row(const LuPanelArguments& args, T* own, int place) {
  __shared__ Candidate candidates[2][most_threads / warp_size];
  Pack<T, pack> x[strip / pack];
#pragma unroll
  for (int p = 0; p < strip / pack; ++p) x[p] = load_pack<pack>(own + p * pack);

  bool waiting = place < args.n;
#pragma unroll 1
  for (int done = 0; done < args.width; done += pack) {
    const bool needs_all = args.width - done > strip / 2;
#pragma unroll
    for (int e = 0; e < pack; ++e) {
      const int k = args.first + done + e;
      if (k >= args.n) break;
      const real_t<T> size = waiting ? pivot_size(x[0][e]) : -1;
      if (lane_id() == lane_of_largest(size)) {
        Candidate& best = candidates[k % 2][warp_id()];
#pragma unroll
        for (int p = 0; p < strip / pack; ++p) {
          if (p == half_packs && !needs_all) break;
          store_pack(best.row + p * pack, x[p]);
        }
        best.size = size;
        best.place = place;
      }
      __syncthreads();
      const Candidate& of_block = best_of(candidates[k % 2], blockDim.x / warp_size);
      const Candidate& top = gridDim.x > 1 ? best_of_crew(of_block, args.board, k) : of_block;
      waiting = waiting && place != top.place;
      place = place == top.place ? k : place == k ? top.place : place;
      if (!waiting) continue;
      // A true division, so that equal rows cancel exactly and are found singular.
      const T multiplier = x[0][e] = x[0][e] / (top.row[e] == T{} ? T(1) : top.row[e]);
#pragma unroll
      for (int p = 0; p < strip / pack; ++p) {
        if (p == half_packs && !needs_all) break;
        const Pack<T, pack> above = load_pack<pack>(top.row + p * pack);
#pragma unroll
        for (int j = 0; j < pack; ++j) {
          if (p > 0 || j > e) accumulate(x[p][j], -multiplier, above[j]);
        }
      }
    }
    store_pack(own + done, x[0]);
#pragma unroll
    for (int p = 1; p < strip / pack; ++p) x[p - 1] = x[p];
  }
  return place;
}

GABLE_KERNEL(factor_panel, LuPanelArguments, most_threads) {
  T* const panel = dynamic_shared<T>();
  T* const a = static_cast<T*>(args.a) + args.first;
  const int top = args.first + blockIdx.x * blockDim.x, col = threadIdx.x % strip, step = blockDim.x / strip;
#pragma unroll 8
  for (int i = threadIdx.x / strip; i < blockDim.x; i += step) {
    if (top + i < args.n && col < args.width) {
      start_copy<1>(panel + i * pitch + col, a + (top + i) * args.lead + col);
    } else {
      panel[i * pitch + col] = T{};
    }
  }
  close_copy_group();
  await_own_copies();
  __syncthreads();

  // A row's place follows it in the padding.
  const auto place_of = [&](int i) { return reinterpret_cast<int*>(panel + i * pitch + strip); };
  const int origin = top + threadIdx.x, end = args.first + args.width;
  const int place = *place_of(threadIdx.x) = eliminate_row(args, panel + threadIdx.x * pitch, origin);
  if (place < end) args.moves[place - args.first] = origin;
  if (origin < end) args.moves[strip + origin - args.first] = place;
  __syncthreads();
#pragma unroll 8
  for (int i = threadIdx.x / strip; i < blockDim.x; i += step) {
    if (top + i < args.n && col < args.width) a[*place_of(i) * args.lead + col] = panel[i * pitch + col];
  }
}

/// Moves the rows of a column that a panel's pivots displace, and gives the elements that take their places.
__device__ __forceinline__ void lift_pivots(T* column, int64_t lead, int first, int width, const int* sources,
                                            const int* targets, T (&pivots)[strip]) {
  T displaced[strip];
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    pivots[k] = k < width ? column[sources[k] * lead] : T{};
    displaced[k] = k < width && targets[k] >= first + width ? column[(first + k) * lead] : T{};
  }
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    if (k < width && targets[k] >= first + width) column[targets[k] * lead] = displaced[k];
  }
}

__device__ __forceinline__ void store_pivots(T* column, int64_t lead, int first, int width, const T (&pivots)[strip]) {
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    if (k < width) column[(first + k) * lead] = pivots[k];
  }
}

// Moves the rows of the block's other columns as the panel's moved, with a thread for each column. Those after the
// panel are also multiplied by the inverse of its L.
GABLE_KERNEL(exchange_and_solve, LuPanelArguments, lu_exchange_threads) {
  __shared__ int sources[strip], targets[strip];
  alignas(16) __shared__ T l[strip][strip];
  const int first = args.first, end = first + args.width,
            j = args.left + blockIdx.x * lu_exchange_threads + threadIdx.x;
  const bool has_move = threadIdx.x < args.width;
  T* const a = static_cast<T*>(args.a);
  if (has_move) sources[threadIdx.x] = args.moves[threadIdx.x], targets[threadIdx.x] = args.moves[strip + threadIdx.x];
#pragma unroll
  for (int e = threadIdx.x; e < strip * strip; e += lu_exchange_threads) {
    if (args.width == strip)
      start_copy<1>(&l[e / strip][e % strip], a + (first + e / strip) * args.lead + first + e % strip);
  }
  close_copy_group();
  const bool permutes = blockIdx.x == 0 && has_move;
  const int rising = permutes ? args.permutation[sources[threadIdx.x]] : 0;
  const int sinking = permutes ? args.permutation[first + threadIdx.x] : 0;
  await_own_copies();
  __syncthreads();
  if (permutes) args.permutation[first + threadIdx.x] = rising;
  if (permutes && targets[threadIdx.x] >= end) args.permutation[targets[threadIdx.x]] = sinking;
  if (j >= args.right || (j >= first && j < end)) return;

  T pivots[strip];
  lift_pivots(a + j, args.lead, first, args.width, sources, targets, pivots);
  if (j >= end) {
#pragma unroll
    for (int k = 1; k < strip; ++k) {
#pragma unroll
      for (int earlier = 0; earlier < k; ++earlier) accumulate(pivots[k], -l[k][earlier], pivots[earlier]);
    }
  }
  store_pivots(a + j, args.lead, first, args.width, pivots);
}

// Moves the rows of the columns outside a block, as all of its panels did.
GABLE_KERNEL(exchange_outside, LuPanelArguments, lu_exchange_threads) {
  __shared__ int moves[2 * strip];
  const int j = blockIdx.x * lu_exchange_threads + threadIdx.x;
  T* const column = static_cast<T*>(args.a) + j;
#pragma unroll 1
  for (int first = args.left; first < args.right; first += strip) {
    const int width = smaller(strip, args.right - first);
    __syncthreads();
    if (threadIdx.x < 2 * strip && threadIdx.x % strip < width)
      moves[threadIdx.x] = args.moves[2 * (first - args.left) + threadIdx.x];
    __syncthreads();
    if (j >= args.n || (j >= args.left && j < args.right)) continue;
    T pivots[strip];
    lift_pivots(column, args.lead, first, width, moves, moves + strip, pivots);
    store_pivots(column, args.lead, first, width, pivots);
  }
}

}  // namespace gable::detail::gpu
