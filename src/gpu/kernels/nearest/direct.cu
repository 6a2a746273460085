#include "gpu/kernels/nearest/arguments.hpp"
#include "gpu/kernels/ordering/warp_selection.cuh"

// A whole search among few points of T with few coordinates, in one launch. A warp takes a query, and selects from its
// exact distances to all the points, which stay in the first cache.
namespace gable::detail::gpu {

GABLE_KERNEL(search, NearestArguments, selecting_threads) {
  const NearestJob& job = args.job;
  const int64_t i = int64_t{blockIdx.x} * (selecting_threads / warp_size) + warp_id();
  if (i >= job.count) return;
  const int count = job.point_count, dims = job.dims;
  const T *const query = job.query<T>(i), *const points = job.point<T>(0);
  const auto* best = select_first<uint64_t>(count, job.k, [&](uint64_t(&keys)[items], int first) {
    const auto point = [&](int e) { return points + smaller(first + offset_of(e), count - 1) * dims; };
    double sums[items] = {};
#pragma unroll 2
    for (int j = 0; j < dims; ++j) {
      const double own = query[j];
#pragma unroll
      for (int e = 0; e < items; ++e) sums[e] += squared_magnitude(own - point(e)[j]);
    }
#pragma unroll
    for (int e = 0; e < items; ++e) keys[e] = order_key(remoteness(sums[e], query, point(e), dims), false);
  });
  if (lane_id() >= job.k) return;
  const auto found = best[lane_id()];
  static_cast<T*>(job.distances)[i * job.k + lane_id()] = distance_from<T>(number_of_key<double>(found.key(), false));
  job.neighbours[i * job.k + lane_id()] = found.position();
}

}  // namespace gable::detail::gpu
