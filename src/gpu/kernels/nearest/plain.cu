#include "gpu/kernels/memory.cuh"
#include "gpu/kernels/nearest/arguments.hpp"

// Rough scores from differences in float, for few coordinates, and for cards with no tensor cores. A thread takes one
// group of points and 8 queries, which its neighbours share.
//
// Parameter: T.
namespace gable::detail::gpu {

constexpr int lanes = PlainPacking::lanes, height = plain_query_tile;

__device__ inline int64_t own_thread() { return int64_t{blockIdx.x} * nearest_threads + threadIdx.x; }

GABLE_KERNEL(pack_points, NearestArguments, nearest_threads) {
  if (own_thread() < args.tasks) PlainPacking::pack<T>(args.job, own_thread());
}

GABLE_KERNEL(pack_queries, NearestArguments, nearest_threads) {
  const NearestJob& job = args.job;
  const int64_t i = own_thread();
  if (i >= args.tasks) return;
  const T scale = job.rough_scale<T>();
  float* const to = static_cast<float*>(job.packed_queries) + i / height * job.dims * height + i % height;
  float square = 0;
  for (int64_t j = 0; j < job.dims; ++j)
    square += squared_magnitude(to[j * height] = i < job.count ? job.rough(job.query<T>(i), j, scale) : 0);
  job.squares[i] = square;
}

template <int Members>
__device__ __forceinline__ void score_group(const NearestArguments& args) {
  const NearestJob& job = args.job;
  const int64_t task = own_thread() / lanes;
  if (task >= args.tasks) return;
  const int64_t query_tile = task % args.query_tiles, tile = task / args.query_tiles;
  const int dims = job.dims;
  const float* const queries = static_cast<const float*>(job.packed_queries) + query_tile * dims * height;
  const float* points =
      static_cast<const float*>(job.packed_points) + tile * job.group * dims * lanes + threadIdx.x % lanes;
  float least[height];
  for (float& each : least) each = op::highest<float>();
#pragma unroll 1
  for (int member = 0; member < job.group; member += Members, points += int64_t{Members} * dims * lanes) {
    float sums[Members][height] = {};
#pragma unroll 2
    for (int j = 0; j < dims; ++j) {
      const Pack<float, height> q = load_pack<height>(queries + j * height);
#pragma unroll
      for (int m = 0; m < Members; ++m) {
        const float p = points[(m * dims + j) * lanes];
#pragma unroll
        for (int i = 0; i < height; ++i) sums[m][i] += (q[i] - p) * (q[i] - p);
      }
    }
#pragma unroll
    for (int e = 0; e < Members * height; ++e)
      least[e % height] = fminf(least[e % height], sums[e / height][e % height]);
  }
#pragma unroll
  for (int i = 0; i < height; ++i) {
    if (query_tile * height + i < job.count)
      job.scores[(query_tile * height + i) * job.groups + tile * lanes + threadIdx.x % lanes] = least[i];
  }
}

GABLE_KERNEL(score, NearestArguments, nearest_threads) { score_group<4>(args); }
GABLE_KERNEL(score_points, NearestArguments, nearest_threads) { score_group<1>(args); }

}  // namespace gable::detail::gpu
