// x = alpha U⁻¹ L⁻¹ P b for each item, with a block for each chunk of its columns, as rows.cuh says. It reads the
// triangles once for each chunk, and b and x once.
#include "gpu/kernels/items/rows.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(substitute, BlockSubstituteArguments, threads) {
  alignas(16) __shared__ int list[Rows::list_length];
  const int64_t chunks = ceil_div(args.cols, args.chunk);
  const T alpha = args.alpha.as<T>();
#pragma unroll 1
  for (int64_t task = blockIdx.x; task < args.count * chunks; task += gridDim.x) {
    const int64_t item = task / chunks, left = (task - item * chunks) * args.chunk;
    if (args.screened != nullptr && args.screened[item] == Verdict::solved) continue;
    const Rows rows(args.work, list);
    const int n = rows.n, cols = static_cast<int>(smaller<int64_t>(args.chunk, args.cols - left));
    const int right = rows.sides + round_up(cols, pack);
    const auto at = [&](int i, int j) -> T& { return rows.data[i * rows.pitch + j]; };
    rows.for_each<2>(args.x, right - rows.sides, [&](int i, int j) {
      const int source = args.permutation != nullptr ? args.permutation[item * n + i] : i;
      at(i, rows.sides + j) = args.b.data == nullptr ? T(Real(source == left + j))
                              : j < cols             ? alpha * args.b.at<T>(item, source, left + j)
                                                     : T{};
    });
    // What the other triangle holds reaches no result.
    rows.read(args.a, item);
    if (args.mirrored || (is_complex_number<T> && args.conjugated)) {
      rows.for_each<1>({nullptr, 0, 1, 0}, n, [&](int i, int j) {
        if (args.mirrored && j > i) return;
        const T element = at(i, j) = conj_if(args.conjugated, at(i, j));
        if (args.mirrored && j < i) at(j, i) = conj(element);
      });
      __syncthreads();
    }

#pragma unroll 1
    for (int first = 0; first < n && args.lower != Sweep::none; first += strip) {
      rows.solve_strip<true>(first, args.lower == Sweep::unit, rows.sides, right);
      if (first + strip < n) rows.take_out(first + strip, n, rows.sides, right, first);
    }
    if (args.upper != Sweep::none) rows.substitute_back(args.upper == Sweep::unit, right);
    rows.for_each<1>(args.x, cols, [&](int i, int j) { args.x.at<T>(item, i, left + j) = at(i, rows.sides + j); });
    __syncthreads();
  }
}

}  // namespace gable::detail::gpu
