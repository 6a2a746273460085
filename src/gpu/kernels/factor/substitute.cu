// x = alpha U⁻¹ L⁻¹ P b for each small item, divided as tile.cuh says. A warp takes up to `chunk` columns of its items
// at a time, through the tile that brought it the triangles. It reads those once a chunk, and b and x once.
//
// Further parameter: chunk.
#include "gpu/kernels/factor/sweep.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(substitute, SubstituteArguments, small_factor_threads) {
  const Tile<n, width> matrix(args.tiling);
  const Tile<chunk, 1> columns(args.tiling);
  const T alpha = args.alpha.as<T>();
  const bool identity = args.b.data == nullptr;

  const Share share = own_share(args.tiling, ceil_div(args.cols, chunk));
  const int64_t first = share.first;
  const int items = share.items;
  if (items <= 0) return;

  matrix.fetch(args.a, first, items, args.mirrored || args.upper == Sweep::none);
  T a[slots][n];
  Divisor<T> diagonal[slots];
  int source[slots];
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    const int i = smaller(row_of(s), n - 1);
    if (args.mirrored) {
#pragma unroll
      for (int j = 0; j < n; ++j) a[s][j] = conj_if(j > i, matrix.row(larger(i, j))[smaller(i, j)]);
    } else {
      matrix.read_row(i, a[s]);
    }
#pragma unroll
    for (int j = 0; j < n; ++j) a[s][j] = conj_if(args.conjugated, a[s][j]);
    diagonal[s] = Divisor<T>(conj_if(args.conjugated, matrix.row(i)[i]));
    source[s] = args.permutation != nullptr && own_item() < items ? args.permutation[(first + own_item()) * n + i] : i;
  }
  sync_warp();

  const int64_t left = share.part * chunk;
  const int cols = static_cast<int>(smaller<int64_t>(args.cols - left, chunk));
  if (!identity) columns.fetch(from_column(args.b, left), first, items, false, cols);
#pragma unroll 1
  for (int c = 0; c < cols; ++c) {
    T x[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) x[s] = identity ? T(source[s] == left + c) : alpha * columns.row(source[s])[c];
    sweep<true>(args.lower, a, diagonal, x);
    sweep<false>(args.upper, a, diagonal, x);
    sync_warp();
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (row_of(s) < n) columns.row(row_of(s))[c] = x[s];
    }
  }
  columns.flush(from_column(args.x, left), first, items, cols);
}

}  // namespace gable::detail::gpu
