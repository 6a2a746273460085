// Least squares for each item with few columns, divided as tile.cuh says. It reads A and B, and writes X, once.
//
// Parameters: those of dealt_rows.cuh, and sides, the columns of B.
#include "gpu/kernels/factor/dealt_rows.cuh"
#include "portable/small/fit.hpp"

namespace gable::detail::gpu {

GABLE_KERNEL(thin_fit, SmallFitArguments, small_factor_threads) {
  const Share share = own_share(args.tiling);
  if (share.items <= 0) return;

  SmallFit<T, slots, cols, sides, ItemSize, DealtRows> item;
  // B is asked for first, so that both are under way at once.
  const int64_t own = share.first + smaller(own_item(), share.items - 1);
#pragma unroll
  for (int s = 0; s < slots; ++s) {
#pragma unroll
    for (int c = 0; c < sides; ++c) item.qr.a[s][cols + c] = row_of(s) < n ? args.fits.b.at<T>(own, row_of(s), c) : T{};
  }
  read_items<cols, width>(args.tiling, share, args.a, false, item.qr.a);
  const bool clear = item.run(sides, args.fits.least);

  if (member() == 0 && own_item() < share.items) args.fits.report(own, clear ? Verdict::solved : Verdict::doubtful);
  write_items<1, cols * sides>(args.tiling, share, args.fits.x.data,
                               [&](int, int e) { return item.x[e / sides][e % sides]; });
}

}  // namespace gable::detail::gpu
