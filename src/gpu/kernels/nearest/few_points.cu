#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/nearest/arguments.hpp"
#include "gpu/kernels/ordering/placed_key.cuh"

// A whole search of many queries among points that shared memory holds, as doubles. A thread takes a query, and inserts
// its exact distance to each point among the best so far. Queries are read once, and results written once.
//
// Parameters: T; `pairs`, of coordinates; and `most`, which is at least k.
namespace gable::detail::gpu {

GABLE_KERNEL(search_by_threads, NearestArguments, nearest_threads) {
  using Item = PlacedKey<uint64_t>;
  const NearestJob& job = args.job;
  const int count = job.point_count, dims = job.dims;
  double* const points = dynamic_shared<double>();
  for (int e = threadIdx.x; e < count * 2 * pairs; e += nearest_threads)
    points[e] = e % (2 * pairs) < dims ? job.point<T>(e / (2 * pairs))[e % (2 * pairs)] : 0;
  __syncthreads();

#pragma unroll 1
  for (int64_t i = int64_t{blockIdx.x} * nearest_threads + threadIdx.x; i < job.count;
       i += int64_t{gridDim.x} * nearest_threads) {
    const T* const query = job.query<T>(i);
    double own[2 * pairs];
#pragma unroll
    for (int j = 0; j < 2 * pairs; ++j) own[j] = j < dims ? query[j] : 0;
    Item best[most];
    for (Item& each : best) each = Item::of(~uint64_t{0}, ~0U);
#pragma unroll 2
    for (int row = 0; row < count; ++row) {
      double sums[2] = {};
#pragma unroll
      for (int j = 0; j < pairs; ++j) {
        const Pack<double, 2> pair = load_pack<2>(points + 2 * (row * pairs + j));
        for (int e = 0; e < 2; ++e) sums[e] += squared_magnitude(own[2 * j + e] - pair[e]);
      }
      // Rows come in order, so one that only ties comes after.
      const uint64_t key = order_key(remoteness(sums[0] + sums[1], query, job.point<T>(row), dims), false);
      const Item next = Item::of(smaller(key, ~uint64_t{1}), row);
      bool precedes = next.key() < best[most - 1].key();
      if (!precedes) continue;
#pragma unroll
      for (int place = most - 1; place >= 0; --place) {
        const bool goes_on = place > 0 && next.key() < best[larger(place - 1, 0)].key();
        if (precedes) best[place] = goes_on ? best[larger(place - 1, 0)] : next;
        precedes = goes_on;
      }
    }
#pragma unroll
    for (int place = 0; place < most; ++place) {
      if (place >= job.k) break;
      static_cast<T*>(job.distances)[i * job.k + place] =
          distance_from<T>(number_of_key<double>(best[place].key(), false));
      job.neighbours[i * job.k + place] = best[place].position();
    }
  }
}

}  // namespace gable::detail::gpu
