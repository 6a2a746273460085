// Scatter-add of Listed to T over sorted keys, with no atomics. A thread takes `span` elements of the lines in a
// stretch of the sorted entries, `depth` lines at a time, and sums each run of equal keys that starts there. Whole
// chunks inside a run are summed beforehand, so a long run is walked in long steps. Each value is read once, and each
// element that they reach is read and written once. Keys and entries are of type Key.
#include "gpu/kernels/indexing/arguments.hpp"
#include "gpu/kernels/memory.cuh"

namespace gable::detail::gpu {

using Sum = sum_t<T>;

template <class Body>
__device__ inline void for_each_index(int64_t count, Body body) {
  const int64_t step = int64_t{gridDim.x} * indexing_threads;
  for (int64_t at = int64_t{blockIdx.x} * indexing_threads + threadIdx.x; at < count; at += step) body(at);
}

__device__ inline Key* keys_of(const ScatterArguments& args) { return static_cast<Key*>(args.keys); }
__device__ inline Key entry_at(const ScatterArguments& args, Key place) {
  return args.entries == nullptr ? place : static_cast<const Key*>(args.entries)[place];
}
__device__ inline const Listed* line_of(const ScatterArguments& args, Key entry) {
  return static_cast<const Listed*>(args.job.listed) + entry * args.job.listed_pitch;
}

GABLE_KERNEL(find_keys, ScatterArguments, indexing_threads) {
  for_each_index(args.job.count, [&](int64_t k) {
    int64_t i = 0, j = 0;
    keys_of(args)[k] = args.job.picks(k, i, j, args.report) ? args.job.key(i, j) : args.job.no_key();
  });
}

GABLE_KERNEL(sum_chunks, ScatterArguments, indexing_threads) {
  const Indexed& job = args.job;
  for_each_index(job.count / scatter_chunk * job.width, [&](int64_t at) {
    const int64_t first = at / job.width * scatter_chunk, element = at % job.width;
    if (keys_of(args)[first] != keys_of(args)[first + scatter_chunk - 1] || keys_of(args)[first] == job.no_key())
      return;
    Sum sum = 0;
#pragma unroll 16
    for (int n = 0; n < scatter_chunk; ++n)
      sum += Sum(line_of(args, entry_at(args, first + n))[element * job.listed_stride]);
    static_cast<Sum*>(args.chunk_sums)[at] = sum;
  });
}

/// One thread's elements of each line: a pack if lines are `packed`, and otherwise elements `lanes` apart.
struct LineShare {
  const ScatterArguments& args;
  int64_t lane;

  __device__ int64_t element(int k) const { return packed ? lane * span + k : lane + k * args.lanes.value; }

  template <class Element>
  __device__ Pack<Element, span> read(const Element* line, int64_t stride) const {
    if (packed) return load_pack<span>(line + element(0));
    Pack<Element, span> values = {};
#pragma unroll
    for (int k = 0; k < span; ++k) {
      if (element(k) < args.job.width) values[k] = line[element(k) * stride];
    }
    return values;
  }

  __device__ T* target(int64_t key) const { return static_cast<T*>(args.job.array) + args.job.offset_of_key(key); }
  __device__ Pack<T, span> read_target(int64_t key) const { return read<T>(target(key), args.job.array_stride); }

  /// Writes `old` plus the sums, which start again.
  __device__ void finish(int64_t key, Pack<T, span> old, Sum (&sums)[span]) const {
#pragma unroll
    for (int k = 0; k < span; ++k) {
      old[k] = static_cast<T>(sums[k] + Sum(old[k]));
      sums[k] = 0;
      if (!packed && element(k) < args.job.width) target(key)[element(k) * args.job.array_stride] = old[k];
    }
    if (packed) store_pack(target(key) + element(0), old);
  }
};

template <class Element>
__device__ inline void add_to(Sum (&sums)[span], const Pack<Element, span>& values) {
#pragma unroll
  for (int k = 0; k < span; ++k) sums[k] += Sum(values[k]);
}

/// The keys and entries of `depth` sorted places, and the key after those.
struct Batch {
  __device__ Batch(const ScatterArguments& args, Key n) {
    const auto count = static_cast<Key>(args.job.count);
#pragma unroll
    for (int d = 0; d <= depth; ++d) {
      keys[d] = n + d < count ? keys_of(args)[n + d] : static_cast<Key>(args.job.no_key());
      if (d < depth) entries[d] = n + d < count ? entry_at(args, n + d) : 0;
    }
  }

  Key keys[depth + 1], entries[depth];
};

GABLE_KERNEL(add_runs, ScatterArguments, indexing_threads) {
  const Indexed& job = args.job;
  const auto no_key = static_cast<Key>(job.no_key());
  const auto key_at = [&](Key n) { return n < job.count ? keys_of(args)[n] : no_key; };
  for_each_index(ceil_div(job.count, args.stretch) * args.lanes.value, [&](int64_t at) {
    const int64_t stretch = quotient(at, args.lanes);
    const LineShare share{args, at - stretch * args.lanes.value};
    auto n = static_cast<Key>(stretch * args.stretch);
    // The keys above `before` and up to `last` are this thread's.
    const Key before = n > 0 ? keys_of(args)[n - 1] : -1, last = smaller<Key>(key_at(n + args.stretch - 1), no_key - 1);
    Sum sums[span] = {};
    Batch batch(args, n);
#pragma unroll 1
    while (before < last && batch.keys[0] <= last) {
      if (const Key key = batch.keys[0];
          n % scatter_chunk == 0 && args.chunk_sums != nullptr && key_at(n + scatter_chunk - 1) == key) {
        add_to(sums, share.read(static_cast<const Sum*>(args.chunk_sums) + n / scatter_chunk * job.width, 1));
        batch = Batch(args, n += scatter_chunk);
        if (batch.keys[0] == key) continue;
        return share.finish(key, share.read_target(key), sums);
      }
      const auto is_own = [&](int d) { return batch.keys[d] > before && batch.keys[d] <= last; };
      Pack<Listed, span> values[depth];
      Pack<T, span> old[depth];
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        if (is_own(d)) values[d] = share.read(line_of(args, batch.entries[d]), job.listed_stride);
        if (is_own(d) && batch.keys[d + 1] != batch.keys[d]) old[d] = share.read_target(batch.keys[d]);
      }
      const Batch next(args, n += depth);
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        if (!is_own(d)) continue;
        add_to(sums, values[d]);
        if (batch.keys[d + 1] != batch.keys[d]) share.finish(batch.keys[d], old[d], sums);
      }
      batch = next;
    }
  });
}

}  // namespace gable::detail::gpu
