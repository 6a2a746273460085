// Householder QR of each item with few columns, divided as tile.cuh says. It reads A, and writes Q and R, once.
//
// Parameters: those of dealt_rows.cuh; q_cols, which is 0 for R alone; and r_rows.
#include "gpu/kernels/factor/dealt_rows.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(thin_qr, SmallDecompositionArguments, small_factor_threads) {
  const Share share = own_share(args.tiling);
  if (share.items <= 0) return;

  SmallQr<T, slots, larger(cols, q_cols), ItemSize, DealtRows> item;
  read_items<cols, width>(args.tiling, share, args.a, args.conjugated, item.a);
  Real unscale[cols];
#pragma unroll
  for (int j = 0; j < cols; ++j) unscale[j] = scale_for(item.balance(j));
  item.factor();

  int first_bad = cols;
  write_items<r_rows, cols>(args.tiling, share, args.right, [&](int s, int j) {
    if (s > j / lanes || row_of(s) > j) return T{};
    const T element = item.a[s][j] * unscale[j];
    if (nan_unless_finite(element) != 0 || (row_of(s) == j && element == T{})) first_bad = smaller(first_bad, j);
    return element;
  });
  first_bad = reduce_lanes<lanes>(first_bad, [](int a, int b) { return smaller(a, b); });
  if (member() == 0 && own_item() < share.items) {
    args.status[share.first + own_item()] = first_bad == cols ? 0 : first_bad + 1;
  }
  if constexpr (q_cols > 0) {
    item.form_q(q_cols);
    write_items<n, larger(q_cols, 1)>(args.tiling, share, args.left, [&](int s, int j) { return item.a[s][j]; });
  }
}

}  // namespace gable::detail::gpu
