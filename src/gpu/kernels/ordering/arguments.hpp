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
  void* places;  ///< for each digit and, within that, each tile: how many keys it has, and then where they go
  int64_t tiles;
};

}  // namespace gable::detail::gpu
