// Multiplies by the product of each item's reflectors, divided as reflect.cuh says, with a team for each panel of
// columns. It reads the reflectors once for each panel, and reads G and writes X once.
#include "gpu/kernels/items/reflect.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(reflect, ReflectArguments, threads) {
  const int panels = ceil_div(args.cols, panel);
  for_each_task(args.count * args.cut.parts * panels, [&](int64_t task, bool wanted) {
    const int64_t piece = task / panels, item = piece / args.cut.parts, part = piece - item * args.cut.parts;
    // The last panels, which have the most to do, start first.
    const int start = (panels - 1 - static_cast<int>(task - piece * panels)) * panel, rows = args.cut.rows_of(part);
    ColumnGroup group(start);
#pragma unroll
    for (int c = 0; c < columns; ++c) {
      const int j = group.first + c;
      const bool given = j < args.given_cols;
      group.read(c, &args.given.at<T>(item, part * args.given_rows, j), args.given.row,
                 given && wanted ? args.given_rows : 0);
      if (!given) group.for_each_row(c, [&](T& element, int i) { element = Real(i == j); });
    }
    // A reflector leaves the identity's columns before its own as they are.
    const bool skips = args.given_cols == 0 && team >= warp_size;
    const int count = skips ? smaller(args.reflectors.count, start + panel) : args.reflectors.count;
    group.reflect_by<false>(args.reflectors, piece, count, rows);
#pragma unroll
    for (int c = 0; c < columns; ++c) {
      const int j = group.first + c;
      group.write(c, &args.x.at<T>(item, part * args.cut.rows, j), args.x.row, wanted && j < args.cols ? rows : 0);
    }
  });
}

}  // namespace gable::detail::gpu
