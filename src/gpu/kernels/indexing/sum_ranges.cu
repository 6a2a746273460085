// Sums ranges of T. A thread takes one part of a range, in each line of a group. Neighbouring threads take neighbouring
// lines if those are adjacent in memory. Otherwise they take neighbouring parts, and the warp sums the long ones
// together. Each element is read once for each range that holds it.
#include "gpu/kernels/collective.cuh"
#include "gpu/kernels/indexing/arguments.hpp"

namespace gable::detail::gpu {

constexpr int long_part = 64, short_part = 16, lines_at_once = 4;

/// One short part alone would have too few loads under way.
__device__ inline void sum_short_parts(const RangeArguments& args, const RangeSums::Part& part, int64_t line) {
  const RangeSums& job = args.job;
  const T* lines[lines_at_once];
  sum_t<T> sums[lines_at_once] = {};
#pragma unroll
  for (int r = 0; r < lines_at_once; ++r)
    lines[r] = job.elements<T>(part, smaller(line + r * args.groups, job.lines - 1));
#pragma unroll 2
  for (int k = 0; k < part.length; ++k) {
#pragma unroll
    for (int r = 0; r < lines_at_once; ++r)
      sums[r] += static_cast<sum_t<T>>(static_cast<computing_t<T>>(lines[r][k * job.first.axis_stride]));
  }
#pragma unroll
  for (int r = 0; r < lines_at_once; ++r) {
    if (line + r * args.groups < job.lines) job.store<T>(part, line + r * args.groups, sums[r]);
  }
}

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
    int r = 0;
    if (ballot(part.length > short_part) == 0) {
      for (; r + lines_at_once <= args.repeats; r += lines_at_once, line += lines_at_once * args.groups)
        sum_short_parts(args, part, line);
    }
    for (; r < args.repeats; ++r, line += args.groups) {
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
