#pragma once

#include "gpu/kernels/items/rows.cuh"
#include "gpu/kernels/pivot_search.cuh"

// Right-looking LU with partial pivoting of the array of rows.cuh. A strip's columns are eliminated in registers, with
// a thread for each row and one barrier for each pivot.
namespace gable::detail::gpu {

/// Eliminates the strip that starts at `first`, in an array whose columns end at `right`. Once a pack of columns is
/// done, it is stored and the others move down, so that the code is that of one pack.
__device__ __forceinline__ void eliminate_strip(const Rows& rows, int first, int right, int& status) {
  __shared__ Candidate candidates[2][warps];
  const int n = rows.n, busy_warps = ceil_div(n - first, warp_size), cols = smaller(strip, right - first);
  const bool has_row = first + threadIdx.x < n, busy = warp_id() < busy_warps;
  int place = first + threadIdx.x;
  const int offset = rows.offsets[smaller(place, n - 1)];
  T* const own = rows.data + offset + first;
  Pack<T, pack> x[strip / pack];
#pragma unroll
  for (int p = 0; p < strip / pack; ++p)
    x[p] = has_row && p * pack < cols ? load_pack<pack>(own + p * pack) : Pack<T, pack>{};

  bool waiting = has_row;
#pragma unroll 1
  for (int done = 0; done < cols; done += pack) {
    const bool needs_all = cols - done > strip / 2;
#pragma unroll
    for (int e = 0; e < pack; ++e) {
      const int k = first + done + e;
      if (k >= n) break;
      Candidate* const round = candidates[(pack % 2 == 0 ? e : k) % 2];
      if (busy) {
        const Real size = waiting ? pivot_size(x[0][e]) : -1;
        if (lane_id() == lane_of_largest(size)) {
          Candidate& best = round[warp_id()];
#pragma unroll
          for (int p = 0; p < strip / pack; ++p) {
            if (2 * p * pack < strip || needs_all) store_pack(best.row + p * pack, x[p]);
          }
          best.size = size;
          best.place = place;
        }
      }
      __syncthreads();
      if (!busy) continue;
      const Candidate& top = best_of(round, busy_warps);
      const Pack<T, pack> leading = load_pack<pack>(top.row);
      const T pivot = leading[e];
      if (status == 0 && (pivot == T{} || nan_unless_finite(pivot) != 0)) status = k + 1;
      waiting = waiting && place != top.place;
      place = place == top.place ? k : place == k ? top.place : place;
      if (!waiting) continue;
      // A true division, so that equal rows cancel exactly and are found singular.
      const T multiplier = x[0][e] = x[0][e] / (pivot == T{} ? T(1) : pivot);
      const auto update = [&](int p) {
        const Pack<T, pack> above = p == 0 ? leading : load_pack<pack>(top.row + p * pack);
#pragma unroll
        for (int j = 0; j < pack; ++j) {
          if (p > 0 || j > e) accumulate(x[p][j], -multiplier, above[j]);
        }
      };
#pragma unroll
      for (int p = 0; p < strip / pack / 2; ++p) update(p);
      if (!needs_all) continue;
#pragma unroll
      for (int p = strip / pack / 2; p < strip / pack; ++p) update(p);
    }
    if (has_row) store_pack(own + done, x[0]);
#pragma unroll
    for (int p = 1; p < strip / pack; ++p) x[p - 1] = x[p];
  }
  if (has_row) rows.offsets[place] = offset;
  __syncthreads();
}

/// Also multiplies the right-hand sides, which end at column `right`, by L⁻¹ P. Gives thread 0 the status.
__device__ __forceinline__ int eliminate(const Rows& rows, int right) {
  int status = 0;
#pragma unroll 1
  for (int first = 0; first < rows.n; first += strip) {
    eliminate_strip(rows, first, right, status);
    const int next = first + strip;
    if (next < right) rows.solve_strip<true>(first, true, next, right);
    if (next < rows.n) rows.take_out(next, rows.n, next, right, first);
  }
  return status;
}

}  // namespace gable::detail::gpu
