// Left-looking Cholesky of each item, with a block for each. For each strip of columns, tiles read A and take the
// earlier strips out of it, and then a thread for each row factors it in registers. It reads A's lower triangle and
// writes L, by columns, once. The strips stay in shared memory if they are `resident`, and otherwise in global memory.
//
// Parameters: T; threads, at least n; strip; and resident.
#include "gpu/kernels/items/arguments.hpp"
#include "gpu/kernels/memory.cuh"
#include "portable/small/lane_math.hpp"

namespace gable::detail::gpu {

using Real = real_t<T>;
constexpr int pack = 16 / sizeof(T), tile_rows = 4, tile_cols = 4;

/// Puts in `work` the strip `s` of A, less the products of the earlier strips.
__device__ __forceinline__ void update_strip(const BlockCholeskyArguments& args, int64_t item, T* work, int height,
                                             int s) {
  constexpr int across = strip / tile_cols;
  const int first = s * strip;
#pragma unroll 1
  for (int tile = threadIdx.x; tile < (height - first) / tile_rows * across; tile += threads) {
    const int i = first + tile / across * tile_rows, j = first + tile % across * tile_cols;
    if (j >= height) continue;
    Pack<T, tile_rows> sums[tile_cols];
    const T* const corner = &args.a.at<T>(item, i, j);
#pragma unroll
    for (int e = 0; e < tile_rows * tile_cols; ++e) {
      const int r = e / tile_cols, c = e % tile_cols;
      const bool stored = i + r < args.n && j + c <= i + r;
      sums[c][r] = stored ? conj_if(args.conjugated, corner[r * args.a.row + c * args.a.col]) : T{};
    }
#pragma unroll 1
    for (int earlier = 0; earlier < s; ++earlier) {
      const int pitch = height - earlier * strip;
      const T* column = work + strip_offset(earlier, strip, height) - earlier * strip;
#pragma unroll 8
      for (int k = 0; k < strip; ++k, column += pitch) {
        const Pack<T, tile_rows> left = load_pack<tile_rows>(column + i);
        const Pack<T, tile_cols> right = load_pack<tile_cols>(column + j);
#pragma unroll
        for (int e = 0; e < tile_rows * tile_cols; ++e) {
          accumulate(sums[e / tile_rows][e % tile_rows], -left[e % tile_rows], conj(right[e / tile_rows]));
        }
      }
    }
    T* const own = work + strip_offset(s, strip, height) + (j - first) * (height - first) + i - first;
#pragma unroll
    for (int c = 0; c < tile_cols; ++c) store_pack(own + c * (height - first), sums[c]);
  }
  __syncthreads();
}

/// Factors the strip at `own`, whose first column is `first`, and writes it to `l` too.
__device__ __forceinline__ void factor_strip(T* own, T* l, int n, int height, int first, int& status) {
  alignas(16) __shared__ T corner[strip][strip];
  const int t = threadIdx.x, pitch = height - first, cols = smaller(strip, n - first);
  const bool has_row = first + t < n;
  T x[strip];
#pragma unroll
  for (int k = 0; k < strip; ++k) x[k] = has_row && k < cols ? own[k * pitch + t] : T{};
  // The first warp makes the corner, and the others then follow it with no barrier between columns.
#pragma unroll 1
  for (int turn = 0; turn < 2; ++turn) {
    if (turn == 1) __syncthreads();
    if ((warp_id() == 0) != (turn == 0) || warp_id() * warp_size >= n - first) continue;
#pragma unroll
    for (int k = 0; k < strip; ++k) {
      if (k >= cols) break;
      if (t < strip) corner[k][t] = x[k];
      sync_warp();
      const Real pivot = real_part(corner[k][k]), scale = rsqrt(pivot);
      if (status == 0 && !(pivot > 0 && nan_unless_finite(pivot) == 0)) status = first + k + 1;
      x[k] = (t == k ? T(pivot) : x[k]) * scale;
      const T factor = -x[k] * scale;
#pragma unroll
      for (int p = (k + 1) / pack * pack; p < strip; p += pack) {
        const Pack<T, pack> below = load_pack<pack>(corner[k] + p);
#pragma unroll
        for (int e = 0; e < pack; ++e) {
          if (p + e > k) accumulate(x[p + e], factor, conj(below[e]));
        }
      }
    }
  }
#pragma unroll
  for (int k = 0; k < strip; ++k) {
    if (k >= cols) break;
    if (t < first) l[(first + k) * n + t] = T{};
    if (!has_row) continue;
    own[k * pitch + t] = x[k];
    l[(first + k) * n + first + t] = k <= t ? x[k] : T{};
  }
  __syncthreads();
}

GABLE_KERNEL(cholesky, BlockCholeskyArguments, threads) {
  const int n = args.n, height = round_up(n, cholesky_row_unit), strips = ceil_div(n, strip);
  T* const work = resident ? dynamic_shared<T>()
                           : static_cast<T*>(args.work) + int64_t{blockIdx.x} * strip_offset(strips, strip, height);
#pragma unroll 1
  for (int64_t item = blockIdx.x; item < args.count; item += gridDim.x) {
    int status = 0;
#pragma unroll 1
    for (int s = 0; s < strips; ++s) {
      update_strip(args, item, work, height, s);
      factor_strip(work + strip_offset(s, strip, height), static_cast<T*>(args.l) + item * n * n, n, height, s * strip,
                   status);
    }
    if (threadIdx.x == 0) args.status[item] = status;
  }
}

}  // namespace gable::detail::gpu
