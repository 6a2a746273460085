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

/// A group of `strip` lanes has a column, and each lane one of a panel's rows.
struct Exchanger {
  __device__ Exchanger(const LuPanelArguments& args, int left)
      : k(threadIdx.x % strip),
        j(left + (blockIdx.x * lu_exchange_threads + threadIdx.x) / strip),
        column(static_cast<T*>(args.a) + j),
        lead(args.lead) {}

  /// Moves the row that a pivot displaces, and gives the element that takes its place. The whole warp must call it.
  __device__ T lift_pivot(bool takes_part, int first, int width, int source, int target) const {
    const bool sinks = takes_part && target >= first + width;
    const T pivot = takes_part ? column[source * lead] : T{}, displaced = sinks ? column[(first + k) * lead] : T{};
    sync_warp();
    if (sinks) column[target * lead] = displaced;
    return pivot;
  }

  int k, j;
  T* column;
  int64_t lead;
};

// Moves the rows of the block's other columns as the panel's moved. Those after the panel are also multiplied by the
// inverse of its L.
GABLE_KERNEL(exchange_and_solve, LuPanelArguments, lu_exchange_threads) {
  __shared__ T l[strip][strip + 1];
  const Exchanger own(args, args.left);
  const int first = args.first, end = first + args.width;
  const bool has_move = own.k < args.width;
  const int source = has_move ? args.moves[own.k] : 0, target = has_move ? args.moves[strip + own.k] : 0;
  const T* const corner = static_cast<T*>(args.a) + first * args.lead + first;
#pragma unroll
  for (int e = threadIdx.x; e < strip * strip; e += lu_exchange_threads)
    l[e / strip][e % strip] = args.width == strip ? corner[e / strip * args.lead + e % strip] : T{};

  const bool permutes = blockIdx.x == 0 && threadIdx.x < args.width;
  const int rising = permutes ? args.permutation[source] : 0, sinking = permutes ? args.permutation[first + own.k] : 0;
  const bool takes_part = has_move && own.j < args.right && (own.j < first || own.j >= end);
  T pivot = own.lift_pivot(takes_part, first, args.width, source, target);
  __syncthreads();
  if (permutes) args.permutation[first + own.k] = rising;
  if (permutes && target >= end) args.permutation[target] = sinking;
#pragma unroll 8
  for (int earlier = 0; earlier < strip; ++earlier) {
    const T known = shuffle(pivot, earlier, strip);
    if (own.k > earlier && own.j >= end) accumulate(pivot, -l[own.k][earlier], known);
  }
  if (takes_part) own.column[(first + own.k) * args.lead] = pivot;
}

// Moves the rows of the columns outside a block, as all of its panels did.
GABLE_KERNEL(exchange_outside, LuPanelArguments, lu_exchange_threads) {
  const Exchanger own(args, 0);
  const bool is_outside = own.j < args.n && (own.j < args.left || own.j >= args.right);
#pragma unroll 1
  for (int first = args.left; first < args.right; first += strip) {
    const int width = smaller(strip, args.right - first);
    const bool takes_part = is_outside && own.k < width;
    const int* const moves = args.moves + 2 * (first - args.left) + own.k;
    const T pivot = own.lift_pivot(takes_part, first, width, takes_part ? moves[0] : 0, takes_part ? moves[strip] : 0);
    if (takes_part) own.column[(first + own.k) * args.lead] = pivot;
    sync_warp();
  }
}

}  // namespace gable::detail::gpu
