#pragma once

#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/factor/arguments.hpp"

// Cholesky by one block, of a square of order `panel` and the `below` rows under it. They lie by columns in shared
// memory, and are worked on in strips of 32 columns, from left to right. Rows and columns past the matrix's end hold
// anything, and reach no result. A bad pivot leaves NaN on the diagonal.
namespace gable::detail::gpu {

constexpr int strip = 32;
constexpr int pitch = panel + below;  // of the columns in shared memory
constexpr int threads = panel_threads(panel, below);
constexpr int width = 16 / sizeof(T);

/// Takes the `done` finished columns out of the next strip. A thread has 4 × 4 elements.
__device__ inline void update_strip(T* s, int done) {
  const int row = done + threadIdx.x / 64 * strip + threadIdx.x % 8 * 4, col = done + threadIdx.x / 8 % 8 * 4;
  if (row >= pitch) return;
  Pack<T, 4> sums[4];
#pragma unroll
  for (int j = 0; j < 4; ++j) sums[j] = load_pack<4>(s + (col + j) * pitch + row);
#pragma unroll 8
  for (int k = 0; k < done; ++k) {
    const Pack<T, 4> left = load_pack<4>(s + k * pitch + row), right = load_pack<4>(s + k * pitch + col);
#pragma unroll
    for (int e = 0; e < 16; ++e) sums[e / 4][e % 4] -= left[e % 4] * right[e / 4];
  }
#pragma unroll
  for (int j = 0; j < 4; ++j) store_pack(s + (col + j) * pitch + row, sums[j]);
}

/// Factors the strip's own square, by one warp with a row in each lane. All else waits for this, so each lane keeps
/// its own pivot up to date and only one shuffle lies between a pivot and the next.
__device__ inline void factor_corner(T* corner, T* reciprocals) {
  const int i = lane_id() % strip;
  T a[strip];
#pragma unroll
  for (int j = 0; j < strip; ++j) a[j] = corner[j * pitch + i];
  T pivot = corner[i * pitch + i];
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    const T reciprocal = shuffle(rsqrt(pivot), k, strip);
    a[k] = (i == k ? pivot : a[k]) * reciprocal;
    pivot -= a[k] * a[k];
    if (lane_id() < strip) corner[k * pitch + i] = a[k];
    if (lane_id() == 0) reciprocals[k] = reciprocal;
#pragma unroll
    for (int j = k + 1; j < strip; ++j) a[j] -= a[k] * shuffle(a[k], j, strip);
  }
}

/// row = row L⁻ᵀ, for the strip's factored square L.
__device__ inline void solve_row(const T* corner, const T* reciprocals, T* row) {
  T x[strip];
#pragma unroll
  for (int j = 0; j < strip; ++j) x[j] = row[j * pitch];
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    x[k] *= reciprocals[k];
#pragma unroll
    for (int first = (k + 1) / width * width; first < strip; first += width) {
      const Pack<T, width> l = load_pack<width>(corner + k * pitch + first);
#pragma unroll
      for (int e = 0; e < width; ++e) {
        if (first + e > k) x[first + e] -= x[k] * l[e];
      }
    }
  }
#pragma unroll
  for (int j = 0; j < strip; ++j) row[j * pitch] = x[j];
}

/// Waits for the copies into `s`, and factors its first `cols` columns.
__device__ inline void factor_strips(T* s, int cols) {
  __shared__ T reciprocals[strip];
  close_copy_group();
  await_own_copies();
  __syncthreads();

#pragma unroll 1
  for (int done = 0; done < cols; done += strip) {
    T* corner = s + done * (pitch + 1);
    if (done > 0) {
      update_strip(s, done);
      __syncthreads();
    }
    if (warp_id() == 0) factor_corner(corner, reciprocals);
    __syncthreads();
    if (done + strip + threadIdx.x < pitch) solve_row(corner, reciprocals, corner + strip + threadIdx.x);
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu
