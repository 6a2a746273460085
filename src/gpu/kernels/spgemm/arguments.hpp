#pragma once

#include "portable/steps/lists.hpp"

namespace gable::detail::gpu {

constexpr int spgemm_threads = 128, bitmap_threads = 256, merging_threads = 64;

struct SpgemmMatrix {
  void *offsets, *columns, *values;
  bool conjugated;
};

/// A stretch of a row of C.
struct RowPart {
  int64_t row, part;
};

/// Work that one launch leaves to the next, in no order.
struct Leftovers {
  unsigned long long* count;
  void* items;  ///< rows as int64, or RowParts
};

struct SpgemmArguments {
  SpgemmMatrix a, b, c;
  int64_t rows;
  int alike_rows;   ///< that have the same columns. The first of each run stands for them all
  int64_t* counts;  ///< of each row's entries, if they are being counted and not listed
  Leftovers given;  ///< with no items, all the rows
  Leftovers left;
  int team;          ///< lanes for each row of C
  int lanes;         ///< of those, for each row of B
  int capacity;      ///< the entries of C that a team holds, or a merging warp; or the columns of a bitmap
  int part_entries;  ///< of a RowPart
  int block_row;     ///< the entries of a row of A from which a block takes each RowPart
  int team_row;      ///< the most entries of A that a team takes. A longer row is left to the next launch
  steps::Finding misfit;
};

enum MergeMode { counting, filling, refilling };

/// The elements from one team's array to the next, which then start in different banks.
GABLE_PORTABLE constexpr int team_pitch(int elements, int team) { return elements + team; }

}  // namespace gable::detail::gpu
