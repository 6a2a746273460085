#pragma once

#include "portable/frontal.hpp"

namespace gable::detail::gpu {

/// A block has this many threads for each row of its tile.
constexpr int frontal_lanes = 4;
/// The columns of L that a step of a tile's product takes.
constexpr int frontal_depth = 16;

/// One level's launch. Blocks draw their tasks in order by a ticket, so those that one waits for are always running.
struct FrontalLaunch {
  FrontalLists lists;
  const FrontalTile* tiles;
  int64_t tasks;
  unsigned* ticket;  ///< starts as 0
  void* l;
};

struct FrontalFactorArguments : FrontalLaunch {
  const void* values;
  void *updates, *pivots;
  int* progress;  ///< for each strip, how many of its tiles of L are written. It starts as 0
};

/// Each array has a row for each right-hand side.
struct FrontalSolveArguments : FrontalLaunch {
  void* given;
  void* board;  ///< the result; it starts with all bits set
  void* carried;
  int64_t rows, rests;
  int count, groups;  ///< of the sides
};

/// In elements: a tile, or two steps of its two factors.
GABLE_PORTABLE constexpr int frontal_room(int tile) { return larger(tile, 4 * frontal_depth) * (tile + 4); }

}  // namespace gable::detail::gpu
