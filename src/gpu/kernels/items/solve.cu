// `solve` or `inverse` of each item, with a block for each, as rows.cuh says: it scales, factors, substitutes and
// screens, by the method of portable/systems.hpp. It reads A and B, and writes X, once.
//
// Further parameter: held, the `Length` of a HeldSide, or 0 to have the right-hand sides in the array.
#include "gpu/kernels/items/held_side.cuh"
#include "gpu/kernels/items/pivoting.cuh"

namespace gable::detail::gpu {

constexpr int scale_count = smaller(threads, largest_block_solve);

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
  if (i < scale_count) col_scales[i] = scales_columns(excess, n) ? scale_for(col_peak) : 1;
  __syncthreads();
  if (i < n) {
    Real sum = 0;
    along_row<false>(own, 0, n, [&](T x, int j) { sum += taxicab(x) * col_scales[j]; });
    const Real scale = row_scales[i] = sum >= faintest_row<Real> ? scale_for(sum) : 0;
    along_row<true>(own, 0, n, [&](T& x, int j) { x = x * col_scales[j] * scale; });
  }
  __syncthreads();
}

/// These two factor the item and write X. They give this thread's part of the sum of the squares of the probes'
/// solutions.
__device__ __forceinline__ Real solve_in_array(const BlockSolveArguments& args, const Rows& rows, int64_t item,
                                               const Real* col_scales, const Real* row_scales) {
  const Systems& s = args.systems;
  const bool inverts = s.b.data == nullptr;
  const int i = threadIdx.x, cols = static_cast<int>(s.cols), first_probe = static_cast<int>(s.first_probe());
  T* const sides = rows.data + rows.sides;
  if (i < rows.n) {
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
    rows.for_each(s.b, cols, [&](int k, int j) { sides[k * rows.pitch + j] = s.b.at<T>(item, k, j) * row_scales[k]; });
    __syncthreads();
  }

  eliminate(rows, rows.sides + args.width);
  rows.substitute_back(false, rows.sides + args.width);

  if (cols > 0) {
    T* const x = &s.x.at<T>(item, 0, 0);
    rows.for_each(s.x, cols, [&](int k, int j) {
      const T y = rows[k][rows.sides + j];
      x[k * s.x.row + j * s.x.col] = (inverts ? y * row_scales[j] : y) * col_scales[k];
    });
  }
  Real squares = 0;
  if (i < rows.n) {
    along_row<false>(rows[i] + rows.sides, first_probe, args.width,
                     [&](T x, int j) { squares += j >= first_probe ? squared_magnitude(x) : 0; });
  }
  return squares;
}

template <int Length>
__device__ __forceinline__ Real solve_in_registers(const BlockSolveArguments& args, const Rows& rows, int64_t item,
                                                   const Real* col_scales, const Real* row_scales) {
  constexpr int pitch = odd_pitch(Length, sizeof(T));
  const Systems& s = args.systems;
  const bool inverts = s.b.data == nullptr;
  const auto exists = [&](int i) { return i < Length - pack || i < rows.n; };
  eliminate(rows, Length);
  Real squares = 0;
#pragma unroll 1
  for (int j = threadIdx.x; j < (inverts ? rows.n : args.width); j += threads) {
    HeldSide<Length> x;
    // The packs go round here too.
#pragma unroll 1
    for (int k = 0; k < Length; k += pack) {
#pragma unroll
      for (int i = 0; i < Length - pack; ++i) x[i] = x[i + pack];
#pragma unroll
      for (int e = 0; e < pack; ++e) {
        const int source = static_cast<unsigned>(rows.offsets[k + e]) / pitch;
        x[Length - pack + e] = inverts || source == rows.n ? T(Real(source == j && inverts))
                               : j < s.cols                ? s.b.at<T>(item, source, j) * row_scales[source]
                                                           : T(Real(s.probe(source, j)));
      }
    }
    x.template substitute<true>(rows);
    x.template substitute<false>(rows);
    if (j >= s.first_probe()) {
#pragma unroll
      for (int i = 0; i < Length; ++i) squares += squared_magnitude(x[i]);
    }
    if (j >= s.cols) continue;
    T* to = &s.x.at<T>(item, 0, j);
    const Real scale = inverts ? row_scales[j] : 1;
#pragma unroll
    for (int i = 0; i < Length; ++i, to += s.x.row) {
      if (exists(i)) *to = x[i] * scale * col_scales[i];
    }
  }
  return squares;
}

// Left to itself, the compiler spends more than a hundred registers beside a held side.
constexpr int least_blocks = held == 0 ? 0 : 65536 / (threads * (held * sizeof(T) / 4 + 64));

GABLE_KERNEL(solve, BlockSolveArguments, threads, least_blocks) {
  alignas(16) __shared__ int list[Rows::list_length];
  alignas(16) __shared__ Real col_scales[scale_count], row_scales[scale_count];
  const Systems& s = args.systems;
  const int i = threadIdx.x;
#pragma unroll 1
  for (int64_t item = blockIdx.x; item < s.count; item += gridDim.x) {
    const Rows rows(args.work, list);
    rows.read(s.a, item);
    equilibrate(rows, col_scales, row_scales);
    Systems::Summary summary;
    if constexpr (held > 0) {
      summary.weight = solve_in_registers<held>(args, rows, item, col_scales, row_scales);
    } else {
      summary.weight = solve_in_array(args, rows, item, col_scales, row_scales);
    }
    if (s.b.data != nullptr) summary.weight /= static_cast<double>(args.width - s.cols);
    if (i < rows.n) {
      Real peak = 0;
      along_row<false>(rows[i], i, rows.n, [&](T x, int j) { peak = j >= i ? fmax(peak, taxicab(x)) : peak; });
      summary = {summary.weight, peak, row_scales[i], row_scales[i]};
    }
    summary = reduce_threads<threads>(summary);
    if (i == 0) s.screen<T>(item, summary);
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu
