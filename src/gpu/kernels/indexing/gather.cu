// Gathers lines of T. Neighbouring threads write neighbouring memory: `width` elements each along a line, or with
// `across_entries` the same element of neighbouring entries. A thread has loads in flight for `depth` places. The
// output's bytes are read once and written once.
//
// Further parameters: two_lists, wide_indices for the first list, and whether it `adds` a multiple to the output.
#include "gpu/kernels/indexing/arguments.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu {

template <class U>
__device__ inline void add_multiple(Pack<U, width>& to, const Coefficient& factor, const Pack<U, width>& x) {
  if constexpr (adds) {
    for (int e = 0; e < width; ++e) to[e] += factor.as<U>() * x[e];
  }
}

GABLE_KERNEL(gather, GatherArguments, indexing_threads) {
  Indexed job = args.job;
  // The compiler is told what the kernel was specialised for.
  job.first.wide = wide_indices;
  if (!two_lists) job.second = {};
  if (width > 1) job.array_stride = job.listed_stride = 1;

  int entries[depth], elements[depth];
  int64_t i[depth], j[depth];
  const int first = blockIdx.x * depth * indexing_threads + threadIdx.x;
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    const int access = smaller(first + d * indexing_threads, args.accesses - 1);
    const int outer = quotient(access, args.inner), inner = access - outer * static_cast<int>(args.inner.value);
    entries[d] = across_entries ? inner : outer;
    elements[d] = across_entries ? outer : inner * width;
    i[d] = job.first[entries[d]];
    j[d] = job.second[entries[d]];
  }
  const auto output = [&](int d) {
    return static_cast<T*>(job.listed) + entries[d] * job.listed_pitch + elements[d] * job.listed_stride;
  };
  Pack<T, width> values[depth] = {}, sums[depth] = {};
  bool picks[depth], all_pick = true;
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    if (adds && first + d * indexing_threads < args.accesses) sums[d] = load_pack<width>(output(d));
    picks[d] = job.first.holds(i[d]) && job.second.holds(j[d]);
    const T* const from = static_cast<const T*>(job.array) + job.offset(i[d], j[d]) + elements[d] * job.array_stride;
    if (picks[d]) values[d] = load_pack<width>(from);
    all_pick &= picks[d];
  }
#pragma unroll
  for (int d = 0; d < depth; ++d) {
    add_multiple(sums[d], args.factor, values[d]);
    if (first + d * indexing_threads < args.accesses && (!adds || picks[d]))
      store_pack(output(d), adds ? sums[d] : values[d]);
  }
  if (all_pick) return;
#pragma unroll
  for (int d = 0; d < depth; ++d) job.reports(i[d], j[d], args.report);
}

}  // namespace gable::detail::gpu
