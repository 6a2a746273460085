// Cholesky of each small item, column by column, divided as tile.cuh says. It reads A's lower triangle and writes all
// of L, once. A lane keeps its rows only as far as the diagonal, and what it holds beyond that never reaches a result.
#include "gpu/kernels/factor/tile.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(cholesky, SmallFactorArguments, small_factor_threads) {
  const Tile<n, width> tile(args.tiling);
  const Share share = own_share(args.tiling);
  const int64_t first = share.first;
  const int items = share.items;
  if (items <= 0) return;

  tile.fetch(args.a, first, items, true);
  T a[slots][n];
#pragma unroll
  for (int s = 0; s < slots; ++s) tile.read_row(smaller(row_of(s), n - 1), a[s], (s + 1) * lanes);
  sync_warp();

  int status = 0;
#pragma unroll
  for (int k = 0; k < n; ++k) {
    const Real pivot = from_member(real_part(a[k / lanes][k]), k % lanes);
    if (status == 0 && !(pivot > 0 && pivot < infinity())) status = k + 1;
    const Real root = sqrt(pivot), scale = 1 / root;
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      if (s >= k / lanes) a[s][k] = row_of(s) == k ? T(root) : a[s][k] * scale;
    }
#pragma unroll
    for (int j = k + 1; j < n; ++j) {
      const T mirror = conj(from_member(a[j / lanes][k], j % lanes));
#pragma unroll
      for (int s = 0; s < slots; ++s) {
        if (s >= j / lanes) accumulate(a[s][j], -a[s][k], mirror);
      }
    }
  }

#pragma unroll
  for (int s = 0; s < slots; ++s) {
    if (row_of(s) < n)
      tile.write_row(row_of(s), [&](int j) {
        return j < (s + 1) * lanes && j <= row_of(s) ? conj_if(args.conjugated, a[s][j]) : T{};
      });
  }
  tile.flush(args.factors, first, items);
  if (member() == 0 && own_item() < items) args.status[first + own_item()] = status;
}

}  // namespace gable::detail::gpu
