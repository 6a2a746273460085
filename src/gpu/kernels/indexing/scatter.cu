// Scatter-add of Listed to T over sorted keys, with no atomics. A thread takes some elements of one sorted entry, and
// if that starts a run of equal keys, sums the run. Whole chunks inside a run are summed beforehand, so a long run is
// walked in long steps. Each value is read once, and each element that they reach is read and written once.
#include "gpu/kernels/indexing/arguments.hpp"

namespace gable::detail::gpu {

using Sum = sum_t<T>;

template <class Body>
__device__ inline void for_each_index(int64_t count, Body body) {
  const int64_t step = int64_t{gridDim.x} * indexing_threads;
  for (int64_t at = int64_t{blockIdx.x} * indexing_threads + threadIdx.x; at < count; at += step) body(at);
}

__device__ inline const Listed* sorted_line(const ScatterArguments& args, int64_t n) {
  return static_cast<const Listed*>(args.job.listed) + args.entries[n] * args.job.listed_pitch;
}

GABLE_KERNEL(find_keys, ScatterArguments, indexing_threads) {
  for_each_index(args.job.count, [&](int64_t k) {
    int64_t i = 0, j = 0;
    args.keys[k] = args.job.picks(k, i, j, args.report) ? args.job.key(i, j) : args.job.no_key();
  });
}

GABLE_KERNEL(sum_chunks, ScatterArguments, indexing_threads) {
  const Indexed& job = args.job;
  for_each_index(job.count / scatter_chunk * job.width, [&](int64_t at) {
    const int64_t first = at / job.width * scatter_chunk, element = at % job.width;
    if (args.keys[first] != args.keys[first + scatter_chunk - 1] || args.keys[first] == job.no_key()) return;
    Sum sum = 0;
#pragma unroll 16
    for (int n = 0; n < scatter_chunk; ++n) sum += Sum(sorted_line(args, first + n)[element * job.listed_stride]);
    static_cast<Sum*>(args.chunk_sums)[at] = sum;
  });
}

template <class Element>
__device__ inline void add_line(Sum (&sums)[scatter_span], const ScatterArguments& args, int64_t lane,
                                const Element* line, int64_t stride) {
#pragma unroll
  for (int k = 0; k < scatter_span; ++k) {
    const int64_t element = lane + k * args.lanes;
    sums[k] += element < args.job.width ? Sum(line[element * stride]) : 0;
  }
}

GABLE_KERNEL(add_runs, ScatterArguments, indexing_threads) {
  const Indexed& job = args.job;
  for_each_index(job.count * args.lanes, [&](int64_t at) {
    int64_t n = at / args.lanes;
    const int64_t lane = at - n * args.lanes, key = args.keys[n];
    if (key == job.no_key() || (n > 0 && args.keys[n - 1] == key)) return;
    const auto in_run = [&](int64_t position) { return position < job.count && args.keys[position] == key; };
    Sum sums[scatter_span] = {};
    do {
      if (n % scatter_chunk == 0 && in_run(n + scatter_chunk - 1)) {
        add_line(sums, args, lane, static_cast<const Sum*>(args.chunk_sums) + n / scatter_chunk * job.width, 1);
        n += scatter_chunk;
      } else {
        add_line(sums, args, lane, sorted_line(args, n++), job.listed_stride);
      }
    } while (in_run(n));
    T* out = static_cast<T*>(job.array) + job.offset_of_key(key);
    add_line(sums, args, lane, out, job.array_stride);
#pragma unroll
    for (int k = 0; k < scatter_span; ++k) {
      const int64_t element = lane + k * args.lanes;
      if (element < job.width) out[element * job.array_stride] = static_cast<T>(sums[k]);
    }
  });
}

}  // namespace gable::detail::gpu
