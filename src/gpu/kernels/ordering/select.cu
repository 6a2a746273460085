#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/ordering/warp_selection.cuh"

// Selects the first few of long lines of T. A warp takes a part of a line. The lines are read once.
//
// Further parameter: `descending`.
namespace gable::detail::gpu {

GABLE_KERNEL(select_parts, SelectArguments, selecting_threads, 5) {
  const LineOrder& job = args.job;
  const int64_t task = int64_t{blockIdx.x} * (selecting_threads / warp_size) + warp_id();
  if (task >= job.lines * args.parts) return;
  const int64_t line = args.parts == 1 ? task : task / args.parts, part = task - line * args.parts,
                start = part * args.part_length;
  const int length = part + 1 == args.parts ? job.length - start : args.part_length, keep = job.keep;
  const T* const numbers = static_cast<const T*>(job.given.data) + line * job.given.line_stride + start;
  const auto* best = select_first<OrderKey<T>>(length, keep, [&](OrderKey<T>(&keys)[items], int first) {
    Pack<T, width> loaded[items / width];
#pragma unroll
    for (int e = 0; e < items; e += width)
      loaded[e / width] = load_pack<width>(numbers + first + smaller(offset_of(e), length - first - width));
#pragma unroll
    for (int e = 0; e < items; ++e) keys[e] = order_key(loaded[e / width][e % width], descending);
  });
  if (lane_id() < keep) job.write<T>(line, part * keep + lane_id(), start + best[lane_id()].position());
}

}  // namespace gable::detail::gpu
