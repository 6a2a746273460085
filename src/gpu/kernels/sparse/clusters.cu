#include "gpu/kernels/sparse/pattern.cuh"

// Orders the runs of a square matrix's rows for SpMM. Rows a bandwidth apart share rows of B, which would leave L2 in
// between. So the runs go in strips: the same stretch of each bandwidth's worth of rows. Within a tile of a strip they
// go in clusters, grown breadth first, which share B's rows in L1. One row of each run is read.
namespace gable::detail::gpu {

constexpr unsigned short no_run = 0xffff;

GABLE_KERNEL(find_strips, ClusterArguments, analysis_threads) {
  over_grid(args.runs, [&](int64_t run) { args.strips[run] = run * run_length % args.band / args.strip; });
}

GABLE_KERNEL(find_positions, ClusterArguments, analysis_threads) {
  over_grid(args.runs, [&](int64_t position) { args.positions[args.by_strip[position]] = position; });
}

/// The other runs in which the middle row of `run` has columns, by their places in the tile from `first` on.
__device__ inline void list_neighbours(const ClusterArguments& args, int run, int first, int size,
                                       unsigned short* list) {
  const int64_t row = smaller(args.rows - 1, int64_t{run} * run_length + run_length / 2);
  int count = 0;
  int64_t previous = -1;
  for (int64_t k = offset_at(args, row); k < offset_at(args, row + 1) && count < most_neighbours; ++k) {
    const int64_t other = column_at(args, k) / run_length;
    if (other == previous || other == run) continue;
    previous = other;
    const int place = args.positions[other] - first;
    if (place >= 0 && place < size) list[count++] = place;
  }
  while (count < most_neighbours) list[count++] = no_run;
}

/// One warp does this, and looks at all of a run's neighbours at once.
__device__ inline void grow_clusters(int size, int cluster, const unsigned short* neighbours, unsigned short* order,
                                     bool* taken) {
  for (int count = 0, seed = 0; count < size;) {
    const int end = smaller(size, count + cluster);
    for (int next = count; count < end;) {
      int candidate = no_run;
      if (next < count) {
        if (lane_id() < most_neighbours) candidate = neighbours[order[next] * most_neighbours + lane_id()];
        ++next;
      } else {
        uint64_t left = 0;
        while ((left = ballot(seed + lane_id() < size && !taken[seed + lane_id()])) == 0) seed += warp_size;
        seed += __ffsll(static_cast<long long>(left)) - 1;
        if (lane_id() == 0) candidate = seed;
      }
      const bool is_new = candidate != no_run && !taken[candidate];
      const uint64_t found = ballot(is_new);
      const int place = count + __popcll(found & ((uint64_t{1} << lane_id()) - 1));
      sync_warp();
      if (is_new && place < end) taken[order[place] = candidate] = true;
      sync_warp();
      count = smaller(end, count + static_cast<int>(__popcll(found)));
    }
  }
}

/// A block has a tile.
GABLE_KERNEL(cluster_runs, ClusterArguments, analysis_threads) {
  unsigned short* const neighbours = dynamic_shared<unsigned short>();
  unsigned short* const order = neighbours + args.tile * most_neighbours;
  bool* const taken = reinterpret_cast<bool*>(order + args.tile);
  const int first = blockIdx.x * args.tile, size = smaller(args.tile, args.runs - first);
  for (int i = threadIdx.x; i < size; i += analysis_threads) {
    list_neighbours(args, args.by_strip[first + i], first, size, neighbours + i * most_neighbours);
    taken[i] = false;
  }
  __syncthreads();
  if (warp_id() == 0) grow_clusters(size, args.cluster, neighbours, order, taken);
  __syncthreads();
  for (int i = threadIdx.x; i < size; i += analysis_threads) args.order[first + i] = args.by_strip[first + order[i]];
}

}  // namespace gable::detail::gpu
