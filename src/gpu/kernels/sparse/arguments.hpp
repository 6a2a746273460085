#pragma once

#include "portable/coefficient.hpp"

namespace gable::detail::gpu {

/// How a product reads the entries' columns.
enum ColumnCoding : int {
  plain_columns,
  relative_columns,  ///< 16 bits each: the column less the row
  relayed_columns    ///< 32 bits each: the column or, if negative, the complement of an index into `relayed`
};

/// A column's grade rises with how often it occurs.
constexpr int grades = 32;

/// Consecutive entries that a block, or a group of lanes, sums.
struct alignas(16) Piece {
  int64_t first : 48;
  uint64_t count : 16;
  /// The row or, for a part of a long row, the number of rows plus the index of its partial sum.
  int64_t target : 48;
  uint64_t rows : 16;
};

/// A row that is summed in parts.
struct LongRow {
  int64_t row;
  int64_t first_part;
  int64_t parts;
};

/// A long row with more parts than this has a block to itself when they are summed.
constexpr int few_parts = 24;

/// Rows that stay together when a pattern's rows are put in another order.
constexpr int run_length = 8;

/// Consecutive rows that have one list of columns. Each of its codes is a column above a bit for each row that has it.
constexpr int merged_rows = 4;

/// A block's reads wait for each other, so it has L2 fetch what a block that starts about a microsecond later will
/// read.
struct Lookahead {
  int64_t rows, entries;  ///< from here to there, or 0 for no look ahead
  int64_t all_entries;
  /// In a banded matrix, how far beyond a row of C the new rows of B lie, and how many rows B has. Otherwise both are
  /// 0.
  int64_t lead, b_rows;
};

struct ProductArguments {
  const void* offsets;
  const void* columns;
  const void* values;
  const void* b;
  void* c;
  int64_t b_row_bytes, c_row_stride, c_col_stride;
  int64_t rows, cols;  ///< of C
  Coefficient alpha, beta;
  const void *addend, *second_addend;  ///< as in SparseProduct; the first is C if there is none
  double gamma;
  bool conjugated;   ///< whether the values of A read as their conjugates
  bool packed_c;     ///< whether C can be accessed in packs as B is
  int tile_entries;  ///< the most that a block stages
  int passes;        ///< pieces that each group of lanes takes, one after another
  int list_pitch;    ///< of the merged lists

  const Piece* pieces;  ///< if null, each row is one
  int64_t piece_count;
  const int* run_order;      ///< if not null, the runs of rows in the order to take them
  void* partial_sums;        ///< a row of C for each part of a long row
  const LongRow* long_rows;  ///< those with many parts first
  int64_t long_row_count, many_part_rows;
  const void* relayed;
  void* quadratic_parts;  ///< one for each block

  Lookahead ahead;
  int64_t first_block;
  int64_t blocks_per_panel;
};

constexpr int relay_threads = 1024;

struct RelayArguments {
  const void* x;
  void* relayed;
  const unsigned short* places;  ///< within its panel of x, of each element to relay
  const int* panel_starts;       ///< in `places`, and last their count
  int64_t cols;
  int panel_size, panels;
};

constexpr int analysis_threads = 256;
constexpr int most_neighbours = 8;
constexpr int popularity_sampling = 4;

struct AnalysisArguments {
  const void* offsets;
  const void* columns;
  int64_t rows, cols, entries;
  void* result;
  // What only some of the kernels use.
  unsigned* occurrences;  ///< of each column
  int64_t size;           ///< of a panel of columns, or of a list
  int hot_grade;
  const int* order;  ///< of the entries, by panel
  int64_t relayed_count;
  unsigned short* places;  ///< as in RelayArguments
};

/// What `survey_rows` finds.
struct RowSurvey {
  unsigned long long longest;
  unsigned long long bandwidth;  ///< the largest |column - row|
  /// Among the sampled entries, those that are the first of their sample in a cache line of x.
  unsigned long long new_lines;
};

constexpr int samples = 15;
constexpr int sample_entries = 2048;

/// What `survey_lists` finds of the merged lists.
struct ListSurvey {
  unsigned long long longest, total;
};

/// Counts of the rows that are summed in parts.
struct LongRowCounts {
  unsigned long long parts, many_part_rows, few_part_rows;
};

/// Rows up to this length share their sectors of A with their neighbours, so they are sorted only among those.
constexpr int short_row = 32;
constexpr int neighbourhood = 256;
/// Parts are sorted by where their columns lie, in so many bins.
constexpr int column_bins = 256;

struct ScheduleArguments {
  const void* offsets;
  const void* columns;
  int64_t rows, cols;
  int longest;  ///< the most entries of a piece
  int part;     ///< and of one that is a part of a longer row
  LongRowCounts totals;
  LongRowCounts* counts;  ///< so far
  LongRow* long_rows;
  Piece* pieces;
  int64_t count;            ///< of the stretches that are bundled, or of the pieces to put in order
  int64_t* stretch_pieces;  ///< for each stretch, how many pieces it has, or where they start
  void* keys;               ///< for each row and then each part
  int64_t last_key;
  const void* order;
  Piece* parts;
};

/// Rows and entries, counted together, that a warp cuts into bundles, as a multiple of a bundle's entries.
constexpr int bundles_in_stretch = 32;

struct ClusterArguments {
  const void* offsets;
  const void* columns;
  int64_t rows;
  int runs;
  int64_t band, strip;  ///< in rows
  int tile, cluster;    ///< in runs
  int* strips;          ///< of each run
  const int* by_strip;  ///< the runs
  int* positions;       ///< of each run in `by_strip`
  int* order;
};

/// Of shared memory: its neighbours, its place in the order, and whether it has one.
constexpr int bytes_for_run = 2 * most_neighbours + 2 + 1;

}  // namespace gable::detail::gpu
