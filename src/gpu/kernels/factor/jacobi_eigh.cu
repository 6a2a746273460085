// The eigenpairs of each small item by Jacobi's method, with a thread for each. It reads A's lower triangle, and writes
// the values and the vectors, once.
//
// Parameters: those of dealt_rows.cuh, with one lane, and with_vectors.
#include "gpu/kernels/factor/dealt_rows.cuh"
#include "portable/small/jacobi.hpp"

namespace gable::detail::gpu {

GABLE_KERNEL(jacobi_eigh, SmallDecompositionArguments, small_factor_threads) {
  const Share share = own_share(args.tiling);
  if (share.items <= 0) return;

  SmallEigh<T, n, ItemSize> item;
  read_items<n, width>(args.tiling, share, args.a, args.conjugated, item.a, 0, true);
  const Real status = item.run(with_vectors);

  if (own_item() < share.items) args.status[share.first + own_item()] = static_cast<int32_t>(status);
  write_items<1, n, Real>(args.tiling, share, args.values, [&](int, int j) { return item.values[j]; });
  if constexpr (with_vectors) {
    write_items<n, n>(args.tiling, share, args.left, [&](int i, int j) { return item.vectors[i][j]; });
  }
}

}  // namespace gable::detail::gpu
