#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/sparse/arguments.hpp"

// The first pass of a product with a vector whose reads of x are scattered, which L2 serves far more slowly than
// memory serves a stream. A block holds a panel of x in shared memory, and copies from it one element for each entry
// in the panel's columns, in the entries' order. The second pass then finds its rows' elements side by side, a run for
// each panel. Each such entry costs 2 bytes here, and an element written and read.
namespace gable::detail::gpu {

GABLE_KERNEL(relay, RelayArguments, relay_threads) {
  constexpr int width = 4;
  constexpr int unroll = 4;
  T* const panel = dynamic_shared<T>();
  T* const relayed = static_cast<T*>(args.relayed);
  const int64_t share = ceil_div(int64_t{args.panel_starts[args.panels]}, gridDim.x);
  for (int p = 0; p < args.panels; ++p) {
    const int first =
        larger<int64_t>(args.panel_starts[p], smaller<int64_t>(args.panel_starts[p + 1], blockIdx.x * share));
    const int last = smaller<int64_t>(args.panel_starts[p + 1], (blockIdx.x + 1) * share);
    if (first >= last) continue;
    const T* const x = static_cast<const T*>(args.x) + int64_t{p} * args.panel_size;
    const int size = smaller<int64_t>(args.panel_size, args.cols - int64_t{p} * args.panel_size);
    __syncthreads();
#pragma unroll 16
    for (int i = threadIdx.x; i < size; i += relay_threads) panel[i] = load<Cache::read_only>(x + i);
    __syncthreads();

    const int first_whole = smaller(last, round_up(first, width));
    const int last_whole = larger(first_whole, last / width * width);
    if (first + threadIdx.x < first_whole) relayed[first + threadIdx.x] = panel[args.places[first + threadIdx.x]];
    if (last_whole + threadIdx.x < last)
      relayed[last_whole + threadIdx.x] = panel[args.places[last_whole + threadIdx.x]];
    for (int start = first_whole + threadIdx.x * width; start < last_whole; start += unroll * relay_threads * width) {
      Pack<unsigned short, width> places[unroll];
#pragma unroll
      for (int u = 0; u < unroll; ++u) {
        places[u] = load_pack<width, Cache::streaming>(args.places +
                                                       smaller(start + u * relay_threads * width, last_whole - width));
      }
#pragma unroll
      for (int u = 0; u < unroll; ++u) {
        Pack<T, width> elements;
#pragma unroll
        for (int i = 0; i < width; ++i) elements[i] = panel[places[u][i]];
        if (start + u * relay_threads * width < last_whole)
          store_pack(relayed + start + u * relay_threads * width, elements);
      }
    }
  }
}

}  // namespace gable::detail::gpu
