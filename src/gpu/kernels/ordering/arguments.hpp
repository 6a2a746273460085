#pragma once

#include "portable/radix_pass.hpp"

namespace gable::detail::gpu {

constexpr int scan_threads = 256;
constexpr int scan_tile = 8 * scan_threads;

struct ScanArguments {
  void* counts;
  void* tile_sums;  ///< null if there is one tile
  int64_t count;
};

constexpr int most_radix_bits = 8, ranking_threads = 512;

struct SortArguments {
  RadixPass pass;
  void* places;  ///< for each line, digit and tile: how many keys it has, and then where they go
  int tiles;     ///< of a line
};

constexpr int network_threads = 256, selecting_threads = 128, radix_select_threads = 512;
/// What a thread of the sorting network holds.
constexpr int network_bytes = 128;
/// The elements whose places a warp counts, and the most that a thread selects by insertion.
constexpr int counted_places = 4, most_inserted = 8;
constexpr int most_radix_kept = 2048;
/// The most that a warp selects, and the candidates that it has room for beside them.
constexpr int most_selected = 32, most_candidates = 224;

struct SelectArguments {
  LineOrder job;
  int64_t parts;
  int part_length;
};

}  // namespace gable::detail::gpu
