// `solve` or `inverse` of each item, with a block for each, as rows.cuh says: it scales, factors, substitutes and
// screens, by the method of portable/systems.hpp. It reads A and B, and writes X, once.
#include "gpu/kernels/items/pivoting.cuh"

namespace gable::detail::gpu {

/// Calls `visit(element, j)` for the packs of `row` that hold the columns [`first`, `end`).
template <bool Changes, class Visit>
__device__ __forceinline__ void along_row(T* row, int first, int end, const Visit& visit) {
#pragma unroll 1
  for (int j = first / pack * pack; j < end; j += pack) {
    Pack<T, pack> x = load_pack<pack>(row + j);
#pragma unroll
    for (int e = 0; e < pack; ++e) visit(x[e], j + e);
    if (Changes) store_pack(row + j, x);
  }
}

/// Thread i finds the scales of row i and of column i. That of a faint row is 0.
__device__ __forceinline__ void equilibrate(const Rows& rows, Real* col_scales, Real* row_scales) {
  const int n = rows.n, i = threadIdx.x;
  T* const own = rows.data + i * rows.pitch;
  Real col_peak = 0, row_peak = 0;
  if (i < n) {
#pragma unroll 4
    for (int k = 0; k < n; ++k) col_peak = fmax(col_peak, taxicab(rows.data[k * rows.pitch + i]));
    along_row<false>(own, 0, n, [&](T x, int) { row_peak = fmax(row_peak, taxicab(x)); });
  }
  const int excess = reduce_threads<threads>(exponent_of(col_peak) - exponent_of(row_peak));
  if (i < largest_block_solve) col_scales[i] = scales_columns(excess, n) ? scale_for(col_peak) : 1;
  __syncthreads();
  if (i < n) {
    Real sum = 0;
    along_row<false>(own, 0, n, [&](T x, int j) { sum += taxicab(x) * col_scales[j]; });
    const Real scale = row_scales[i] = sum >= faintest_row<Real> ? scale_for(sum) : 0;
    along_row<true>(own, 0, n, [&](T& x, int j) { x = x * col_scales[j] * scale; });
  }
  __syncthreads();
}

GABLE_KERNEL(solve, BlockSolveArguments, threads) {
  alignas(16) __shared__ int list[Rows::list_length];
  alignas(16) __shared__ Real col_scales[largest_block_solve], row_scales[largest_block_solve];
  const Systems& s = args.systems;
  const bool inverts = s.b.data == nullptr;
  const int i = threadIdx.x, cols = static_cast<int>(s.cols);
#pragma unroll 1
  for (int64_t item = blockIdx.x; item < s.count; item += gridDim.x) {
    const Rows rows(args.work, list);
    const int n = rows.n, right = rows.sides + args.width, first_probe = static_cast<int>(s.first_probe());
    rows.read(s.a, item);
    equilibrate(rows, col_scales, row_scales);
    T* const sides = rows.data + rows.sides;
    if (i < n) {
#pragma unroll 1
      for (int j = first_probe / pack * pack; j < args.width; j += pack) {
        Pack<T, pack> x;
#pragma unroll
        for (int e = 0; e < pack; ++e) x[e] = inverts ? Real(i == j + e) : Real(s.probe(i, j + e));
        store_pack(sides + i * rows.pitch + j, x);
      }
    }
    __syncthreads();
    if (first_probe > 0) {
      rows.for_each(s.b, cols,
                    [&](int k, int j) { sides[k * rows.pitch + j] = s.b.at<T>(item, k, j) * row_scales[k]; });
      __syncthreads();
    }

    eliminate(rows, right);
    rows.substitute_back(false, right);

    Systems::Summary summary;
    if (i < n) {
      Real squares = 0, peak = 0;
      along_row<false>(rows[i] + rows.sides, first_probe, args.width,
                       [&](T x, int j) { squares += j >= first_probe ? squared_magnitude(x) : 0; });
      along_row<false>(rows[i], i, n, [&](T x, int j) { peak = j >= i ? fmax(peak, taxicab(x)) : peak; });
      summary = {inverts ? squares : squares / static_cast<Real>(args.width - cols), peak, row_scales[i],
                 row_scales[i]};
    }
    summary = reduce_threads<threads>(summary);
    if (i == 0) s.screen<T>(item, summary);
    if (cols > 0) {
      T* const x = &s.x.at<T>(item, 0, 0);
      rows.for_each(s.x, cols, [&](int k, int j) {
        const T y = rows[k][rows.sides + j];
        x[k * s.x.row + j * s.x.col] = (inverts ? y * row_scales[j] : y) * col_scales[k];
      });
    }
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu
