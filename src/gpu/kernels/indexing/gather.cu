// Gathers lines of T. Neighbouring threads write neighbouring memory: `width` elements each along a line, or with
// `across_entries` the same element of neighbouring entries. A thread has loads in flight for `depth` places, and
// `repeats` for each along its line. The output's bytes are read once and written once.
#include "gpu/kernels/indexing/arguments.hpp"
#include "gpu/kernels/read_only.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(gather, GatherArguments, indexing_threads) {
  const Indexed& job = args.job;
  const int lanes = 1 << args.lanes_log2, groups = indexing_threads >> args.lanes_log2;
  for (int64_t tile = blockIdx.x; tile < args.tiles; tile += gridDim.x) {
    const int64_t down = args.tiles_across == 1 ? tile : tile / args.tiles_across;
    const int64_t inner = (tile - down * args.tiles_across) * lanes * repeats + (threadIdx.x & (lanes - 1));
    const int64_t first_outer = down * groups * depth + (threadIdx.x >> args.lanes_log2);
    const auto entry = [&](int d) { return across_entries ? inner : first_outer + d * groups; };
    const auto element = [&](int d) { return across_entries ? first_outer + d * groups : inner * width; };
    const auto inside = [&](int d) { return entry(d) < job.count && element(d) < job.width; };

    const T* from[depth];
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      int64_t i = 0, j = 0;
      const bool picked = inside(d) && job.picks(entry(d), i, j, args.report);
      from[d] = picked ? static_cast<const T*>(job.array) + job.offset(i, j) + element(d) * job.array_stride : nullptr;
    }
    const auto step = [&](int r) { return r * lanes * width; };
    Pack<T, width> values[depth][repeats] = {};
#pragma unroll
    for (int d = 0; d < depth; ++d) {
#pragma unroll
      for (int r = 0; r < repeats; ++r) {
        if (from[d] == nullptr || element(d) + step(r) >= job.width) continue;
        values[d][r] = load_pack_read_only<width>(from[d] + step(r) * job.array_stride);
      }
    }
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      if (!inside(d)) continue;
      T* to = static_cast<T*>(job.listed) + entry(d) * job.listed_pitch + element(d) * job.listed_stride;
#pragma unroll
      for (int r = 0; r < repeats; ++r) {
        if (element(d) + step(r) < job.width) store_pack(to + step(r) * job.listed_stride, values[d][r]);
      }
    }
  }
}

}  // namespace gable::detail::gpu
