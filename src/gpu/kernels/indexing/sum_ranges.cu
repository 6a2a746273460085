// Sums ranges of T. A thread takes one part of a range, in each line of a group. Neighbouring threads take neighbouring
// lines if those are adjacent in memory. Otherwise they take neighbouring parts, and the warp sums the long ones
// together. Each element is read once for each range that holds it.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/indexing/arguments.hpp"

namespace gable::detail::gpu {

constexpr int long_part = 64;

GABLE_KERNEL(sum_ranges, RangeArguments, indexing_threads) {
  const RangeSums& job = args.job;
  const bool across = job.lines_are_adjacent();
  const int64_t parts = job.count * job.parts, tasks = parts * args.groups, stride = job.first.axis_stride;
  for (int64_t top = int64_t{blockIdx.x} * indexing_threads; top < tasks;
       top += int64_t{gridDim.x} * indexing_threads) {
    const int64_t task = smaller(top + threadIdx.x, tasks - 1);
    const int64_t outer = task / (across ? args.groups : parts), inner = task - outer * (across ? args.groups : parts);
    const RangeSums::Part part = job.part(across ? outer : inner, args.report);
    int64_t line = top + threadIdx.x < tasks ? across ? inner : outer : job.lines;
    for (int r = 0; r < args.repeats; ++r, line += args.groups) {
      const int64_t length = line < job.lines ? part.length : 0;
      const T* const x = job.elements<T>(part, line);
      const bool shared = !across && length >= long_part;
      sum_t<T> sum = sum_of(x, shared ? 0 : length, stride);
      uint64_t waiting = ballot(shared);
      for (int owner = 0; waiting != 0; ++owner, waiting >>= 1) {
        if ((waiting & 1) == 0) continue;
        const int64_t own = ceil_div(shuffle(length, owner) - lane_id(), warp_size);
        const sum_t<T> total = reduce_lanes(sum_of(shuffle(x, owner) + lane_id() * stride, own, warp_size * stride));
        if (lane_id() == owner) sum = total;
      }
      if (line < job.lines) job.store<T>(part, line, sum);
    }
  }
}

}  // namespace gable::detail::gpu
