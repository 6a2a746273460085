#include "gpu/kernels/async_copy.cuh"
#include "gpu/kernels/sparse/arguments.hpp"

// The first pass of a product with a vector whose reads of x are scattered, which L2 serves far more slowly than
// memory serves a stream. A block holds a panel of x in shared memory, and copies from it one element for each entry
// in the panel's columns, in the entries' order. The second pass then finds its rows' elements side by side, a run for
// each panel. Each such entry costs 2 bytes here, and an element written and read.
namespace gable::detail::gpu {

constexpr int width = 4;
constexpr int unroll = 4;
constexpr int stride = relay_threads * width;

/// Places for one turn of a thread, from `start` on and below `end`.
struct Places {
  __device__ Places(const RelayArguments& args, int start, int end) {
#pragma unroll
    for (int u = 0; u < unroll; ++u) {
      const int at = start + u * stride;
      packs[u] = at < end ? load_pack<width, Cache::streaming>(args.places + at) : Pack<unsigned short, width>{};
    }
  }
  Pack<unsigned short, width> packs[unroll];
};

/// Relays the elements from `first` up to `last`, all of which come from panel `index`.
__device__ inline void relay_from_panel(const RelayArguments& args, int index, int first, int last) {
  T* const panel = dynamic_shared<T>();
  T* const relayed = static_cast<T*>(args.relayed);
  const T* const x = static_cast<const T*>(args.x) + int64_t{index} * args.panel_size;
  const int size = smaller<int64_t>(args.panel_size, args.cols - int64_t{index} * args.panel_size);
  const int packed = reinterpret_cast<uint64_t>(x) % 16 == 0 ? size / (16 / sizeof(T)) * (16 / sizeof(T)) : 0;
  __syncthreads();
  for (int i = threadIdx.x * 16 / sizeof(T); i < packed; i += relay_threads * 16 / sizeof(T))
    start_copy<16 / sizeof(T)>(panel + i, x + i);
  for (int i = packed + threadIdx.x; i < size; i += relay_threads) start_copy<1>(panel + i, x + i);
  close_copy_group();
  // Starting on a whole line keeps each warp's stores to whole sectors.
  const int first_whole = smaller(last, round_up(first, 64));
  const int last_whole = larger(first_whole, last / width * width);
  int start = first_whole + threadIdx.x * width;
  Places ahead(args, start, last_whole);
  await_own_copies();
  __syncthreads();

  for (; start < last_whole; start += unroll * stride) {
    const Places places = ahead;
    ahead = Places(args, start + unroll * stride, last_whole);
#pragma unroll
    for (int u = 0; u < unroll; ++u) {
      Pack<T, width> elements;
#pragma unroll
      for (int i = 0; i < width; ++i) elements[i] = panel[places.packs[u][i]];
      if (start + u * stride < last_whole) store_pack(relayed + start + u * stride, elements);
    }
  }
  const int odd =
      threadIdx.x < first_whole - first ? first + threadIdx.x : last_whole + threadIdx.x - (first_whole - first);
  if (odd < last) relayed[odd] = panel[args.places[odd]];
}

GABLE_KERNEL(relay, RelayArguments, relay_threads) {
  const int64_t share = ceil_div(int64_t{args.panel_starts[args.panels]}, gridDim.x);
  for (int p = 0; p < args.panels; ++p) {
    const int64_t first = larger<int64_t>(args.panel_starts[p], blockIdx.x * share);
    const int64_t last = smaller<int64_t>(args.panel_starts[p + 1], (blockIdx.x + 1) * share);
    if (first < last) relay_from_panel(args, p, first, last);
  }
}

}  // namespace gable::detail::gpu
