#pragma once

#include "portable/nearest.hpp"

namespace gable::detail::gpu {

constexpr int nearest_threads = 128, most_finishing_threads = 512;

struct NearestArguments {
  NearestJob job;
  int64_t tasks;
  int64_t query_tiles;
  int tiles;      ///< of points, for each task
  int lane_bits;  ///< of the lanes that share an exact distance
  int room;       ///< for a query's candidates
  int enough;     ///< groups that may reach a query's bar
  bool shares;    ///< whether a block's warps take one query together
  int step_bits;  ///< that hold the number of a step within a score
  unsigned long long* unsettled_count;
  int64_t* unsettled;
  const double *fine_scores, *fine_squares;
};

struct FineScoring {
  const float *streamed, *unpacked, *origin;
  int64_t streamed_count, groups;
  int packed_count, dims, tiles;
  double *packed, *packed_squares;
  void *scores, *query_squares;
};

/// Tensor cores take rows in units of 16 by 16 coordinates, and 64 points at a time, of which a lane scores 16.
constexpr int unit_rows = 16, half_tile_groups = 4, half_query_tile = 32;
/// For fine scores, a warp streams so many rows, and so many of their coordinates at a time.
constexpr int fine_rows = 32, fine_chunk = 16;
constexpr int most_fine_points = 1 << 16, most_fine_dims = 1 << 14, most_fine_neighbours = 512;
/// What the exact stage has room to queue, for each lane.
constexpr int queued_groups = 16;
/// In float, a warp scores so many queries at a time.
constexpr int plain_query_tile = 8;

}  // namespace gable::detail::gpu
