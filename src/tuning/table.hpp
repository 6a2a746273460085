#pragma once

#include <gable/detail/export.hpp>

#include <optional>

#include "tuning/product_rules.hpp"

// Every number that was chosen by measurement. The values here are the cautious default: launch shapes that were chosen
// on an H100 and suit any card, and thresholds that leave the vendor whatever it may be better at. cards.cpp has what
// differs for each card. An empty optional leaves the choice to a rule beside the algorithm, which tests override.
namespace gable::detail {

/// Expressions. Chosen on gpu/fused and gpu/lost/softmax.
struct FusedTuning {
  /// Of the inputs of a transposing tile: for one of single elements, for one of packs, and for several.
  int tile_bytes = 16 << 10, packed_tile_bytes = 32 << 10, mixed_tile_bytes = 16 << 10;
  int tile_height = 64, packed_tile_height = 128;
  std::int64_t narrow_packs_size = 1 << 20;         ///< the elements from which packs of under 16 bytes are used
  int whole_line_rounds = 12;                       ///< the most that a block takes alone, among enough lines
  int light_blocks = 4;                             ///< on a multiprocessor, of a plain reduction of one array
  int scan_items = 8;                               ///< in each run of a running sum along memory
  int line_threads = 512;                           ///< for each multiprocessor, of a reduction along memory
  int short_line_bytes = 48;                        ///< of the longest line along memory that one thread reduces
  int short_columns = 8;                            ///< the longest that a thread takes several of
  int staged_length = 32, staged_sum_length = 128;  ///< the longest line of staged_lines.cuh, and of its running sums
  int whole_columns = 128;     ///< for each multiprocessor, from which a thread takes a column's running sum
  int reduce_depth = 4;        ///< loads that a thread of a reduction has in flight
  int heavy_reduce_depth = 2;  ///< the same with more than two inputs
  int broadcast_depth = 2;     ///< the same for a map that streams one input and broadcasts the others
  int column_lanes = 32, unpacked_column_lanes = 64;  ///< across the columns of a column reduction
  int merged_segments = 24;                           ///< for each thread of the block that ends a column reduction
  int softmax_accesses = 8;                           ///< of each thread on a short line
  int softmax_cache_percent = 40;                     ///< of L2 that the long lines under way may fill
  std::int64_t many_lines = 1 << 16;                  ///< from which short lines have a kernel of their own
  /// The largest arrays whose columns go in tiles of a sector, and of a cache line.
  std::int64_t sector_tiles_bytes = 12 << 20, narrow_tiles_bytes = 128 << 20;
  int segmented_rounds = 12;  ///< the fewest of a running sum that is cut into segments
  std::optional<bool> float_sums;
  bool wide = false;  ///< whether small arrays get 64-bit indices too
};

/// Dense products and triangular solves. Chosen on gpu/gemm, gpu/syrk, gpu/batched and sweep/.
struct DenseTuning {
  ProductRules rules = cautious_product_rules();
  std::optional<ProductMethod> method;

  struct {
    int kib = 32, heavy_kib = 48;  ///< that a block reads and writes
    int tile_m = 4, heavy_tile_m = 8, tile_n = 4;
    std::int64_t most_blocks = 1 << 30;
  } small;
  struct {
    int threads = 128, kib = 16, stages = 4;
    bool tensor = true;  ///< whether FP64 tensor cores sum, where they are fast
  } inner;
  struct {
    int stages = 6, packed_stages = 3;
    std::int64_t rows = 192;  ///< the fewest in a slice of k
    int fan = 44;             ///< the most slices that are added in one level
  } squares;
  struct {
    int stages = 3;
  } gram;
  struct {
    int steps = 8, packed_steps = 2, cached_lanes = 128;
  } gemv;
  struct {
    /// From this order on, odd 16-bit matrices are padded for the vendor's tensor-core kernels.
    std::int64_t padded_order = 1280;
  } halves;
  int largest_solve = 128;  ///< the order of the diagonal blocks of a real triangular solve

  // In place of the vendor's own `BlasLimits`.
  std::optional<std::int64_t> largest_index, longest_sum, narrowest_syrk;
};

/// Gable's own BLAS and LAPACK. Chosen on gpu/portable.
struct PortableTuning {
  std::optional<bool> large_tiles, wide_tiles;
  std::int64_t most_blocks = 1 << 30;
  std::int64_t largest_copy = 2048;  ///< of a symmetric matrix that is filled out for gemm
  int gemv_rounds = 4;
  std::optional<std::int64_t> panel_bytes;  ///< of LU's panel in shared memory
};

/// Precision::split. Chosen on gpu/gemm/split.
struct SplitPrecisionTuning {
  /// What the estimates of time use, in microseconds.
  struct Costs {
    double launches, bytes_per_us;      ///< of the passes that scale and pack
    double tile, terms_per_us;          ///< of one multiprocessor on one tile
    double exact_launch, exact_per_us;  ///< of the vendor's sgemm: multiplications for each multiprocessor
  };
  std::optional<Costs> costs;  ///< with none, it is never taken
  std::optional<bool> taken;
  int cluster = 1, band = 16, measure_rounds = 4, pack_rounds = 1;
};

/// Factorizations. Chosen on gpu/batched and gpu/cholesky.
struct FactorTuning {
  /// Words of a small item that one lane holds. Cholesky needs about half of them in registers.
  int cholesky_lane_words = 128, square_lane_words = 64;
  int warps = 4, few_items = 0;
  std::int64_t most_blocks = 1 << 30;
  bool own_float_cholesky = false;                  ///< whether Gable's beats the vendor's for one large matrix
  std::optional<std::int64_t> own_double_cholesky;  ///< the order from which it does for doubles
  int panel = 128, widest_square = 512;             ///< of floats; a panel of doubles is half as wide
};

/// Decompositions of each item of a batch. Chosen on gpu/items and random/.
struct ItemTuning {
  /// The largest orders at which a team of threads beats the vendor's routine for one matrix.
  int cholesky_alone = 64, lu_alone = 64, qr_alone = 64, eigh_alone = 64, svd_alone = 64;
  int spread_cholesky = 64;  ///< the order above which Gable's own Cholesky of one matrix spreads over the card
  int largest_spectral = 512;
  int least_solve = 17, largest_solve = 128;  ///< the orders that a block solves for many columns, in one pass
  std::int64_t shared_bytes = 1 << 20;        ///< the most that a block takes

  int jacobi_words = 170;  ///< of an item and its vectors, which one lane holds
  int jacobi_cols = 16;    ///< the most of an SVD whose rows are dealt round some lanes
  int thin_cols = 12, thin_lane_words = 72;

  int thread_bytes = 640;  ///< of shared memory that LU or Cholesky works in, for each thread
  int thread_sides = 16;   ///< the most elements of right-hand sides for each thread
  /// The longest right-hand side that a thread holds, and the fewest sides and items for which it does.
  int held_side_bytes = 512, held_sides = 16, held_items = 256;
  int halved_cols = 32;  ///< from which many items' triangles go by halves, down to those that registers hold
  int strip = 16, global_strip = 32;
  int wide_cholesky = 200;  ///< the order from which Cholesky's strips have 32 columns

  int lane_packs = 8, qr_threads = 256, reflect_threads = 256;
  std::int64_t part_rows = 1024;  ///< the most of a tall item that one team factors

  int doubled_team = 1024;  ///< the rows from which a reduction has two threads for each
  int chunk_bytes = 128;    ///< of each column, in the rows of the vectors that a team makes
};

/// Cholesky QR of one tall matrix. Chosen on gpu/tall.
struct TallTuning {
  int aspect = 2;                         ///< the fewest rows for each column
  std::int64_t least_elements = 1 << 15;  ///< below which Householder's launches cost less than a wait
  std::int64_t widest_float = 128;        ///< the most columns of floats, whose Gram matrix takes arithmetic in double
  std::int64_t band_elements = 1 << 23;   ///< of the rows that pass through scratch memory together
  int largest_gram = 160;                 ///< the order that one block factors
  struct {
    int widest = 64, threads = 128, kib = 16, stages = 3;
  } transform;
};

/// One large square matrix. Chosen on gpu/large. Each method is taken above an order, or with none is not taken.
struct LargeTuning {
  std::optional<std::int64_t> svd_by_eigh, polar_svd, own_lu;
  /// The orders from which a factorization goes by blocks with look-ahead, the columns of LU's, and the number of
  /// Cholesky's.
  std::int64_t lu_ahead = 1536, lu_block = 256, cholesky_ahead = 3072, cholesky_blocks = 8;
  int panel_threads = 1024, crew_threads = 512;  ///< the most in a block that has a whole panel, or a part of one
};

/// Packed matrices. Chosen on gpu/packed.
struct PackedTuning {
  std::int64_t small = 2560;  ///< the largest order that a product takes in one launch
  int small_depth = 4, update_depth = 1;
  std::optional<int> band;
};

/// SpMV and SpMM. Chosen on gpu/csrmv, gpu/spmm, gpu/lost and random/.
struct SparseTuning {
  std::int64_t narrow_limit = INT32_MAX - (1 << 25);  ///< of 32-bit indices. Kernels look some way past an index
  std::int64_t large_rows = 1 << 16;                  ///< from which rows are reordered and merged
  std::int64_t scattered_cols = 1 << 18;
  int scattered_percent = 50, spread_percent = 10;
  int lane_entries = 8;       ///< the most of a mean row, for each lane of a step over rows
  int solve_levels = 4;       ///< of a triangle, whose rows are under way at once
  int ahead_kib = 2048;       ///< of traffic, from a block to the one that it prefetches for
  std::int64_t strip = 8192;  ///< rows
  int cluster = 64;           ///< rows
  int cluster_tile = 4096;    ///< runs

  struct {
    int lanes = 4, threads = 256, bytes = 168, unroll = 9, packed_unroll = 4, ahead_kib = 8192;
    int spread_threads = 1024;  ///< for short rows whose columns are spread, so that more rows share what L1 holds
    int longest_ahead = 12;  ///< entries of a row, above which the blocks have enough loads in flight with no prefetch
  } staged;
  struct {
    int threads = 256, items = 4, even_bytes = 32;  ///< the last, of the values that a thread has of even rows
    /// It also takes even rows if the longest has so many entries, and is so many percent of the mean.
    int longest = 24, percent = 125;
  } streamed;
  struct {
    bool pays = false;
    std::int64_t least_entries = 1 << 23;
    int panel = 1 << 16, hot_kib = 256;
  } relay;
  struct {
    int percent = 65, lanes = 16, unroll = 4, threads = 128, resident = 768, wide_resident = 512;
    std::int64_t least_outputs = 1 << 19;  ///< from which a matrix of few rows is merged too
    int longest = 64, round = 32;          ///< the longest list that is laid out whole, and the rounds of others
  } merged;
  struct {
    int lane_bytes = 128, packs = 2, group = 8, uneven_group = 16, unroll = 4;
    int threads = 128, tile = 64, resident = 1024, waves = 2;
    int longest = 64, scattered_part = 16;  ///< entries of a piece
  } pieces;
  struct {
    int lanes = 8;
  } long_rows;
};

/// SpGEMM. Chosen on gpu/spgemm and gpu/multigrid.
struct SpgemmTuning {
  int lane_percent = 80;                        ///< of B's mean row, for the lanes that take one
  int spare_percent = 125;                      ///< of C's mean row, for the entries that a team holds
  int hashed_entries = 16, summed_entries = 8;  ///< of those, for each lane
  int small_table = 512, large_table = 1024, bitmap_columns = 1 << 18;
  int part_entries = 512, part_lanes = 16;  ///< of a long row
  int team_row = 8192, few_team_row = 48,
      few_rows = 32;                            ///< the longest row of A for a team; rows for each multiprocessor
  int block_row = 256;                          ///< the entries of A from which such a part has a block
  int most_merged = 13, most_merged_from = 16;  ///< the mean rows of A and of B up to which threads merge
  std::int64_t least_merged_rows = 1 << 14;     ///< below which a thread for each would leave the card idle
  int staged_percent = 110;                     ///< of C's mean row, for the entries that a merging warp holds
  int alike_bytes = 48;                         ///< of the sums of one column, for rows that are summed at once
};

/// Chosen on gpu/multigrid, and on the problems of bench/python/multigrid.py.
struct MultigridTuning {
  int strength = 30, block_strength = 40;  ///< in percent: from where a link between unknowns, or nodes, is strong
  int damping = 140;                       ///< of the step that smooths a prolongator, in percent
  /// The spectral radius is taken as this percentage of what so many steps of Lanczos's method find.
  int lanczos_steps = 8, radius_percent = 110;
  int degree = 2, coarse_degree = 2;  ///< of the smoother on the finest level, and on the others
  /// Where the smoother's interval starts, in percent of the radius: for a degree of 1, and for a higher one.
  int low_percent = 25, higher_low_percent = 15;
  std::int64_t coarsest_rows = 128;
  std::int64_t revisited_rows = 1 << 14;  ///< below which a second visit to a level costs more than it saves
  int revisit_percent = 130;              ///< the length of each of the two steps
  std::int64_t band_entries = 1 << 18, most_bands = 4;  ///< of the restriction, in which R A is made
};

/// Chosen on gpu/direct and cpu/direct.
struct DirectTuning {
  std::int64_t spare_zeros = 512;  ///< that a supernode may store, however small it is
  /// What nested dissection takes for each entry, and a column on the tree's longest path, in flops of factoring.
  std::int64_t dissection_flops = 1 << 20, step_flops = 1 << 20;
  int refinement_passes = 10;  ///< of each separator
  /// A system is factored at once if it has few rows, or a fair number and few flops for each entry.
  std::int64_t few_rows = 2000, most_analysed_rows = 50'000, cheap_flops = 4000;
  std::int64_t iteration_flops = 100;  ///< of factoring, that an iteration with multigrid takes for each entry
};

/// How a GPU searches for neighbours.
enum class NearestMethod : std::uint8_t {
  rough_scores,  ///< the two stages of portable/nearest.hpp
  by_threads,    ///< few_points.cu
  by_warps,      ///< direct.cu
  fine_scores,   ///< fine_scores.cu and fine_ranks.cu
};

struct TuningTable {
  FusedTuning fused;
  DenseTuning dense;
  PortableTuning portable;
  SplitPrecisionTuning split_precision;
  FactorTuning factor;
  ItemTuning items;
  TallTuning tall;
  LargeTuning large;
  PackedTuning packed;
  SparseTuning sparse;
  SpgemmTuning spgemm;
  MultigridTuning multigrid;
  DirectTuning direct;
  struct {
    bool resident = true;
    int threads = 256;
  } cg;
  /// Chosen on gpu/csr2csc/graph: the larger a tile, the longer the runs that it writes.
  struct {
    int threads = 512, large_threads = 1024, bytes = 64;
    std::int64_t few_tiles = 128, short_items = 4;
    std::int64_t most_ranked = 4096;  ///< keys that are sorted in one launch, by counting the smaller ones
    // Chosen on gpu/select.
    std::int64_t longest_network = 8192, shortest_selected = 65, longest_inserted = 32;
    std::int64_t most_compared = 1 << 26;  ///< pairs of elements, in lines that are ordered by counting
    std::int64_t shortest_radix_selected = 640;
    std::int64_t select_bytes = 128, select_warps = 32;  ///< for each lane, and for each multiprocessor
  } sort;
  /// Chosen on gpu/select.
  struct {
    std::int64_t scratch_bytes = 1 << 29;  ///< for the queries that are scored at a time
    std::int64_t score_cost = 3;           ///< of a group's score, in coordinates of an exact distance
    std::int64_t least_streamed = 32768;   ///< queries for one neighbour each, from which no scores are stored
    std::int64_t most_direct = 1 << 15;    ///< coordinates of all the points, for a search in one launch
    std::int64_t least_scores = 1 << 18;   ///< of all the queries, below which groups are made smaller
    std::int64_t most_scanned = 16384;     ///< scores of a query, among which one warp finds the k-th
    std::int64_t query_warps = 24;         ///< for each multiprocessor, up to which several take one query
    std::int64_t few_queries = 64;         ///< up to which the points are not packed
    int most_plain_dims = 4;               ///< up to which differences cost no more than products
    std::optional<NearestMethod> method;   ///< to take wherever it can be, in place of the quickest
  } nearest;
  struct {
    int gather_depth = 4, run_depth = 2;
    int narrow_gather_bytes = 8;             ///< of an access, below which lines are gathered as one run
    std::int64_t gather_elements = 1 << 30;  ///< of one launch, which counts in 32 bits
    int scatter_depth = 4,
        scatter_stretch = 64;  ///< sorted entries that a thread has in flight, and the most that it takes
  } indexing;
};

/// Which table a device gets.
enum class CardClass : std::uint8_t {
  cpu,
  unmeasured,      ///< any card that has none of its own
  without_vendor,  ///< a card for which Gable has no vendor's libraries to prefer
  hopper           ///< H100 and H200
};

GABLE_API const TuningTable& tuning_of(CardClass card);

/// The table as it is before any override.
TuningTable measured_tuning(CardClass card);

}  // namespace gable::detail
