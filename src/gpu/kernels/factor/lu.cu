// LU with partial pivoting of each small item, divided as tile.cuh says. It reads A and writes its factors and its
// permutation, once.
#include "gpu/kernels/factor/elimination.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(lu, SmallFactorArguments, small_factor_threads) {
  const Tile<n, width> tile(args.tiling);
  const Share share = own_share(args.tiling);
  const int64_t first = share.first;
  const int items = share.items;
  if (items <= 0) return;

  tile.fetch(args.a, first, items);
  T a[slots][n];
  int position[slots];
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    tile.read_row(smaller(row_of(s), n - 1), a[s]);
    position[s] = row_of(s) < n ? unplaced : n;
  }
  sync_warp();
  const int status = eliminate(a, position);

#pragma unroll
  for (int s = 0; s < slots; ++s) {
    if (row_of(s) < n) tile.write_row(position[s], [&](int j) { return a[s][j]; });
  }
  tile.flush(args.factors, first, items);
  if (member() == 0 && own_item() < items) args.status[first + own_item()] = status;

  sync_warp();
  auto* order = reinterpret_cast<int32_t*>(tile.data());
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    if (row_of(s) < n) order[own_item() * n + position[s]] = row_of(s);
  }
  sync_warp();
  for (int i = lane_id(); i < items * n; i += warp_size) args.permutation[first * n + i] = order[i];
}

}  // namespace gable::detail::gpu
