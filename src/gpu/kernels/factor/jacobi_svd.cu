// The SVD of each small item by one-sided Jacobi, with a few lanes for each. It reads A, and writes U, V and the
// values, once.
//
// Parameters: those of dealt_rows.cuh, and left_cols, which is 0 for the values alone.
#include "gpu/kernels/factor/dealt_rows.cuh"
#include "portable/small/jacobi.hpp"

namespace gable::detail::gpu {

GABLE_KERNEL(jacobi_svd, SmallDecompositionArguments, small_factor_threads) {
  const Share share = own_share(args.tiling);
  if (share.items <= 0) return;

  constexpr int room = larger(cols, left_cols);
  SmallSvd<T, slots, room, cols, ItemSize, DealtRows> item;
  read_items<cols, width>(args.tiling, share, args.a, args.conjugated, item.left.a);
  const Real status = item.run(left_cols);

  if (own_item() < share.items && member() == 0) args.status[share.first + own_item()] = static_cast<int32_t>(status);
  write_items<1, cols, Real>(args.tiling, share, args.values, [&](int, int j) { return item.values[j]; });
  if constexpr (left_cols > 0) {
    write_items<cols, cols>(args.tiling, share, args.right, [&](int i, int j) { return item.right[i][j]; });
    write_items<n, room>(args.tiling, share, args.left, [&](int i, int j) { return item.left.a[i][j]; });
  }
}

}  // namespace gable::detail::gpu
