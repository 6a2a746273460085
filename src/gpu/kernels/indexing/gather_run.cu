// Gathers contiguous lines of T that are no whole packs into one run. A thread fills `depth` packs of 16 bytes, each
// from single elements of one line or two. The output's bytes are read once and written once.
//
// Further parameter: wide_indices.
#include "gpu/kernels/indexing/arguments.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu {

GABLE_KERNEL(gather_run, GatherArguments, indexing_threads) {
  constexpr int width = 16 / sizeof(T);
  StridedIndices list = args.job.first;
  list.wide = wide_indices;
  const int length = static_cast<int>(args.job.width), size = args.accesses;
  const auto start_of = [](int d) -> int {
    return ((blockIdx.x * depth + d) * indexing_threads + threadIdx.x) * width;
  };

  int left[depth];  // in the first line
  int64_t lines[depth][2];
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    const int start = smaller(start_of(d), size - 1), entry = quotient(start, args.inner);
    left[d] = (entry + 1) * length - start;
    lines[d][0] = list[entry];
    lines[d][1] = left[d] < width && start + left[d] < size ? list[entry + 1] : -1;
  }
  Pack<T, width> values[depth] = {};
  bool all_pick = true;
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    const T* const array = static_cast<const T*>(args.job.array);
    const T* const first = array + lines[d][0] * list.axis_stride + (length - left[d]);
    const T* const second = array + lines[d][1] * list.axis_stride - left[d];
    const bool has_first = list.holds(lines[d][0]), has_second = list.holds(lines[d][1]);
#pragma unroll
    for (int e = 0; e < width; ++e) {
      if (e < left[d] ? has_first : has_second) values[d][e] = (e < left[d] ? first : second)[e];
    }
    all_pick &= has_first && (has_second || lines[d][1] == -1);
  }
  T* const run = static_cast<T*>(args.job.listed);
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    if (start_of(d) + width <= size) {
      store_pack(run + start_of(d), values[d]);
    } else {
#pragma unroll
      for (int e = 0; e < width - 1; ++e) {
        if (start_of(d) + e < size) run[start_of(d) + e] = values[d][e];
      }
    }
  }
  if (all_pick) return;
#pragma unroll
  for (int d = 0; d < 2 * depth; ++d) args.job.reports(lines[d / 2][d % 2], 0, args.report);
}

}  // namespace gable::detail::gpu
