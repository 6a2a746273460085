// A packed matrix of T times a vector, reading each stored element once. With `by_rows` an element adds to the result
// of its row (L x), with `by_columns` to that of its column (Lᵀ x), and a symmetric matrix does both.
//
// A block takes a tile of `band` rows and `packed_strip` columns. Each warp takes `depth` rows of it at a time, and
// each lane the same columns of every row. Tiles leave partial sums, about 1% of the matrix's bytes, which finish.cu
// adds. That alone writes y, so y may be x.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/packed/arguments.hpp"
#include "gpu/kernels/read_only.cuh"

namespace gable::detail::gpu {

constexpr int warps = packed_threads / warp_size;
constexpr int per_lane = packed_strip / warp_size;

/// Sums each of N values over the warp, in N + log₂(warp / N) - 1 shuffles. Lane l gets the sum of value l % N.
template <int N, int Distance = 1>
__device__ inline T sum_each(const T (&values)[N]) {
  if constexpr (N == 1) {
    T sum = values[0];
#pragma unroll
    for (int distance = Distance; distance < warp_size; distance *= 2) sum += shuffle_xor(sum, distance);
    return sum;
  } else {
    const bool odd = (lane_id() & Distance) != 0;
    T kept[N / 2];
#pragma unroll
    for (int k = 0; k < N / 2; ++k) {
      kept[k] =
          (odd ? values[2 * k + 1] : values[2 * k]) + shuffle_xor(odd ? values[2 * k] : values[2 * k + 1], Distance);
    }
    return sum_each<N / 2, 2 * Distance>(kept);
  }
}

/// `Edge` tiles meet the diagonal or the last row. What lies beyond those is never multiplied, as x may hold
/// infinities.
template <bool Edge>
__device__ inline void multiply_tile(const PackedProductArguments& args, int top, int strip, T* of_row,
                                     T (&columns)[per_lane]) {
  const int n = static_cast<int>(args.n), left = strip * packed_strip + lane_id();
  T x[per_lane];
#pragma unroll
  for (int v = 0; v < per_lane; ++v) {
    x[v] = by_rows && (!Edge || left + v * warp_size < n) ? args.x.at<T>(left + v * warp_size) : 0;
  }

  for (int first = top + warp_id() * depth; first < smaller(top + args.band, n); first += warps * depth) {
    const auto stored = [&](int d, int v) { return !Edge || (first + d < n && left + v * warp_size <= first + d); };
    T a[depth][per_lane], x_of_row[depth], rows[depth] = {};
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const T* row = static_cast<const T*>(args.p) + packed_offset(first + d) + left;
#pragma unroll
      for (int v = 0; v < per_lane; ++v) a[d][v] = stored(d, v) ? load_read_only(row + v * warp_size) : 0;
      x_of_row[d] = by_columns && (!Edge || first + d < n) ? args.x.at<T>(first + d) : 0;
    }
#pragma unroll
    for (int d = 0; d < depth; ++d) {
#pragma unroll
      for (int v = 0; v < per_lane; ++v) {
        if (!stored(d, v)) continue;
        const bool diagonal = Edge && left + v * warp_size == first + d;
        const T value = diagonal && args.unit ? 1 : a[d][v];
        if (by_rows) rows[d] += value * x[v];
        if (by_columns && !(by_rows && diagonal)) columns[v] += value * x_of_row[d];
      }
    }
    if constexpr (by_rows) {
      const T sum = sum_each(rows);
      if (lane_id() < depth) of_row[first - top + lane_id()] = sum;
    }
  }
}

GABLE_KERNEL(multiply_tiles, PackedProductArguments, packed_threads, blocks) {
  const int band = blockIdx.x / args.strips, strip = blockIdx.x % args.strips;
  const int top = band * args.band, left = strip * packed_strip;
  if (left > top) return;
  __shared__ T of_row[packed_strip];
  T columns[per_lane] = {};
  if (left + packed_strip > top || top + args.band > args.n) {
    multiply_tile<true>(args, top, strip, of_row, columns);
  } else {
    multiply_tile<false>(args, top, strip, of_row, columns);
  }

  if constexpr (by_columns) {
    __shared__ T of_warp[warps][packed_strip];
#pragma unroll
    for (int v = 0; v < per_lane; ++v) of_warp[warp_id()][lane_id() + v * warp_size] = columns[v];
    __syncthreads();
    static_assert(packed_strip == packed_threads);
    T sum = 0;
#pragma unroll
    for (int warp = 0; warp < warps; ++warp) sum += of_warp[warp][threadIdx.x];
    if (left + threadIdx.x < args.n) static_cast<T*>(args.column_sums)[band * args.n + left + threadIdx.x] = sum;
  } else {
    __syncthreads();
  }
  if (by_rows && threadIdx.x < args.band && top + threadIdx.x < args.n) {
    static_cast<T*>(args.row_sums)[strip * args.n + top + threadIdx.x] = of_row[threadIdx.x];
  }
}

}  // namespace gable::detail::gpu
