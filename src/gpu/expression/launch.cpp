#include <algorithm>
#include <bit>

#include "gpu/expression/program.hpp"
#include "portable/running_sum.hpp"

// How each kind of pass is divided among blocks and threads.
namespace gable::detail::gpu::fused {
namespace {

/// The least power of two that is `wanted` or more, up to `most`.
int group_of(std::int64_t wanted, int most) {
  return static_cast<int>(power_of_two_from(std::clamp<std::int64_t>(wanted, 1, most)));
}

/// Blocks to share each of `groups` pieces of `rounds` steps, so that the card is full and none has under two steps.
int segments_for(const Kernel& kernel, std::size_t shared_bytes, std::int64_t groups, std::int64_t rounds) {
  if (rounds < 4 || groups > max_counters) return 1;
  const std::int64_t blocks = kernel.resident_blocks(block_threads, shared_bytes);
  return static_cast<int>(std::clamp<std::int64_t>(blocks / groups, 1, rounds / 2));
}

/// Launches `geometry().segments` blocks for each of `groups`, each with `partial_bytes` to hand to the last of them.
void launch_in_segments(const Call& call, Program& program, const Kernel& kernel, std::int64_t groups,
                        std::size_t shared_bytes, std::size_t partial_bytes) {
  Geometry& g = program.geometry();
  Buffer partials;
  if (g.segments > 1) {
    partials = call.scratch(groups * g.segments * partial_bytes);
    g.partials = partials.data();
    g.counters = zeroed_counters(call, static_cast<int>(groups));
  }
  program.launch(kernel, {smaller(groups * g.segments, max_blocks), block_threads, shared_bytes});
}

void run_tiles(const Call& call, const Pass& pass, Program& program) {
  Geometry& g = program.geometry();
  const int items = program.variant().tile_items;
  const FusedTuning& tuned = call.tuning().fused;
  int square = items > 4096 ? tuned.packed_tile_height : items == 4096 ? tuned.tile_height : 32;
  while (square > 32 && g.middle.value > square / 2 && 7 * round_up(g.middle.value, square) > 8 * g.middle.value)
    square /= 2;
  // A thread stays in one row or column of the tile.
  const int least = items / (block_threads * program.width());
  const int height =
      std::max(least, group_of(g.middle.value, g.inner.value <= 32 ? smaller(items / 32, max_tile_height) : square));
  g.across = std::countr_zero(static_cast<unsigned>(height));
  g.along = std::countr_zero(static_cast<unsigned>(items / height));
  const std::int64_t tiles = g.size / g.inner.value / g.middle.value * ceil_div(g.middle.value, height) *
                             ceil_div(g.inner.value, items / height);
  const Kernel kernel = program.kernel("tiles");
  if (pass.reductions.empty()) return program.launch(kernel, {smaller(tiles, max_blocks), block_threads});
  const std::size_t shared_bytes = program.accumulator_bytes() * block_threads / card(call).warp_size;
  g.segments = segments_for(kernel, shared_bytes, 1, 2 * tiles);
  launch_in_segments(call, program, kernel, 1, shared_bytes, program.accumulator_bytes());
}

void run_map(const Call& call, const Pass& pass) {
  Program program(call, pass, Traversal::map);
  if (program.variant().traversal == Traversal::tiles) return run_tiles(call, pass, program);
  const std::int64_t blocks = ceil_div(pass.size(), block_threads * program.width() * program.depth());
  program.launch(program.kernel("map"), {smaller(blocks, max_blocks), block_threads});
}

bool has_short_lines(const Call& call, const Pass& pass) {
  std::size_t widest = 0;
  for (const Instruction& instruction : pass.code) {
    if (instruction.op == Op::input) widest = std::max(widest, size_of(instruction.type));
  }
  return pass.reduced == 0b100 &&
         pass.shape[2] * std::max<std::int64_t>(static_cast<std::int64_t>(widest), 4) <=
             call.tuning().fused.short_line_bytes &&
         pass.shape[0] * pass.shape[1] >= call.tuning().fused.many_lines;
}

void run_short_lines(const Call& call, const Pass& pass) {
  Program program(call, pass, Traversal::short_lines, {}, pass.reduced == 0b100);
  const std::int64_t blocks = ceil_div(program.geometry().lines, block_threads * short_lines_each);
  program.launch(program.kernel("reduce_short_lines"), {smaller(blocks, max_blocks), block_threads});
}

void run_line_reduction(const Call& call, const Pass& pass) {
  if (has_short_lines(call, pass)) return run_short_lines(call, pass);
  Program program(call, pass, Traversal::lines);
  if (program.variant().traversal == Traversal::tiles) return run_tiles(call, pass, program);
  Geometry& g = program.geometry();
  const std::int64_t steps = ceil_div(g.length, program.width() * program.depth());
  const bool is_long = steps > 1024 && g.lines >= 8 * card(call).multiprocessors;
  // A line has no more threads than it takes to fill the card, since those of several warps merge in shared memory.
  const std::int64_t wanted =
      ceil_div((is_long ? 8 : 1) * call.tuning().fused.line_threads * card(call).multiprocessors, g.lines);
  // Where lines are left waiting anyway, a few rounds for each waste little in the last.
  const int least =
      g.lines >= 64 * card(call).multiprocessors ? std::max(group_of(steps / 3, card(call).warp_size), 8) : 16;
  g.along = group_of(steps, std::max(group_of(wanted, block_threads), least));
  g.across = block_threads / g.along;
  const Kernel kernel = program.kernel("reduce_lines");
  const std::size_t shared_bytes = program.accumulator_bytes() * block_threads / card(call).warp_size;
  const std::int64_t rounds = steps / block_threads;
  const bool ends_soon = rounds <= call.tuning().fused.whole_line_rounds && 2 * g.lines >= card(call).multiprocessors;
  if (g.across == 1 && !ends_soon) g.segments = segments_for(kernel, shared_bytes, g.lines, rounds);
  launch_in_segments(call, program, kernel, ceil_div(g.lines, g.across), shared_bytes, program.accumulator_bytes());
}

/// The accesses across a tile of an array with few columns, or 0 to leave it wide. Narrow tiles are more, so fewer
/// blocks share each, and the last of them has less to merge. They cover whole sectors of an array that L2 holds, and
/// whole cache lines of a larger one.
std::int64_t narrow_tile(const Call& call, const Geometry& g, std::int64_t columns, std::int64_t row_width,
                         int access_bytes) {
  const FusedTuning& tuned = call.tuning().fused;
  const std::int64_t bytes = g.length * columns * access_bytes,
                     least = (bytes <= tuned.sector_tiles_bytes ? 32 : 128) / access_bytes;
  if (bytes > tuned.narrow_tiles_bytes ||
      (bytes > tuned.sector_tiles_bytes && (g.packed == 0 || row_width % least != 0)))
    return 0;
  const auto wanted = static_cast<std::uint64_t>(columns / card(call).multiprocessors);
  return std::min(std::max<std::int64_t>(static_cast<std::int64_t>(std::bit_floor(wanted)), least), row_width);
}

/// Shares a block between `g.across` of the columns, in packs of `width`, and `g.along` threads on each, which take
/// `depth` rows at a time.
void divide_block(const Call& call, Program& program, int width, int depth, int lanes) {
  Geometry& g = program.geometry();
  const std::int64_t columns = g.lines / width, row_width = g.inner.value / width;
  const bool plenty = columns >= (g.length <= 32 ? 64 : 2 * block_threads) * card(call).multiprocessors;
  std::int64_t across = plenty ? block_threads : row_width <= larger(64, lanes) ? row_width : lanes;
  const std::int64_t narrow = plenty ? 0 : narrow_tile(call, g, columns, row_width, program.element_bytes() * width);
  if (narrow > 0) across = std::min(across, narrow);
  g.along = static_cast<int>(smaller(block_threads / across, ceil_div(g.length, depth)));
  g.across = g.along == block_threads / across ? static_cast<int>(across) : block_threads / g.along;
}

void run_column_reduction(const Call& call, const Pass& pass) {
  const FusedTuning& tuned = call.tuning().fused;
  // With no packs, a thread on one short column would have too little to do.
  if (pass.reduced == 0b010 && pass.shape[1] <= tuned.short_columns && pass.shape[2] % 2 == 1 &&
      pass.shape[0] * pass.shape[2] >= tuned.many_lines)
    return run_short_lines(call, pass);
  Program program(call, pass, Traversal::columns);
  Geometry& g = program.geometry();
  const int depth = program.depth();
  // Reads that straddle cache lines want wider tiles.
  const int lanes = g.packed != 0 ? tuned.column_lanes : tuned.unpacked_column_lanes;
  divide_block(call, program, program.width(), depth, lanes);
  const std::int64_t tiles = ceil_div(g.lines, g.across * program.width());
  const Kernel kernel = program.kernel("reduce_columns");
  const std::size_t total_bytes = program.accumulator_bytes();
  const std::size_t shared_bytes = total_bytes * merged_together(total_bytes, program.width()) * block_threads;
  // One block merges all the segments of a tile, while the rest of the card waits.
  const std::int64_t most_segments = std::max(g.along * tuned.merged_segments, 2 * card(call).multiprocessors);
  g.segments = segments_for(kernel, shared_bytes, tiles, std::min(g.length / (g.along * depth), 2 * most_segments));
  launch_in_segments(call, program, kernel, tiles, shared_bytes,
                     program.accumulator_bytes() * g.across * program.width());
}

/// Teams of blocks take a line each, few enough that their lines stay in L2 from the first sweep to the second.
void run_long_softmax(const Call& call, Program& program, std::int64_t value_bytes) {
  Geometry& g = program.geometry();
  g.along = long_softmax_threads;
  const Kernel kernel = program.kernel("long_softmax");
  const std::int64_t blocks = kernel.resident_blocks(g.along), line_bytes = g.length * value_bytes;
  const std::int64_t room =
      static_cast<std::int64_t>(card(call).l2_bytes) * call.tuning().fused.softmax_cache_percent / 100;
  const std::int64_t teams = std::clamp<std::int64_t>(room / line_bytes, 1, std::min(g.lines, blocks));
  g.segments =
      static_cast<int>(std::clamp<std::int64_t>(std::min(blocks / teams, line_bytes / (32 * g.along)), 1, g.along));
  if (g.segments == 1 || !card(call).cooperative) {
    g.segments = 1;
    return program.launch(kernel, {smaller(g.lines, max_blocks), g.along});
  }
  const std::int64_t used_teams = std::min(g.lines, blocks / g.segments);
  const std::size_t counter_bytes = used_teams * counter_pitch * sizeof(unsigned);
  const Buffer scratch = call.scratch(counter_bytes + 2 * used_teams * g.segments * shifted_sum_bytes);
  call.zero(scratch.data(), counter_bytes);
  g.counters = static_cast<unsigned*>(scratch.data());
  g.partials = static_cast<std::byte*>(scratch.data()) + counter_bytes;
  program.launch(kernel, {.blocks = used_teams * g.segments, .threads = g.along, .cooperative = true});
}

void run_softmax(const Call& call, const Pass& pass, LineOp op) {
  Program program(call, pass, Traversal::softmax, op);
  Geometry& g = program.geometry();
  const int warp = card(call).warp_size, value_bytes = static_cast<int>(size_of(pass.code[pass.stores[0].value].type));
  const std::int64_t threads = ceil_div(g.length, program.variant().depth * program.width());
  if (threads > max_softmax_threads(value_bytes)) return run_long_softmax(call, program, value_bytes);
  if (threads > warp) {
    g.along = static_cast<int>(round_up(threads, warp));
  } else {
    // More threads than the registers call for make each access longer.
    g.along =
        group_of(larger(threads, ceil_div(g.length, program.width() * call.tuning().fused.softmax_accesses)), warp);
    g.across = block_threads / g.along;
  }
  program.launch(program.kernel("softmax"), {smaller(ceil_div(g.lines, g.across), max_blocks), g.along * g.across});
}

/// Each row of a block's tile is at least 8 accesses wide or, for an array that L2 holds, 2.
int longest_softmax_column(const Pass& pass) {
  return block_threads / (pass.size() <= 1 << 21 ? 2 : 8) * column_softmax_rows;
}

void run_column_softmax(const Call& call, const Pass& pass, LineOp op) {
  Program program(call, pass, Traversal::column_softmax, op);
  Geometry& g = program.geometry();
  g.along = static_cast<int>(ceil_div(g.length, column_softmax_rows));
  g.across = block_threads / g.along;
  g.across -= g.across % (g.across < 8 ? 2 : 8);
  const std::size_t shared_bytes =
      g.along == 1 ? 0 : 2 * size_of(pass.code[pass.stores[0].value].type) * program.width() * block_threads;
  program.launch(program.kernel("column_softmax"),
                 {smaller(ceil_div(g.lines, g.across * program.width()), max_blocks), block_threads, shared_bytes});
}

bool suits_staging(const Call& call, const Pass& pass, LineOp op) {
  const FusedTuning& tuned = call.tuning().fused;
  const std::int64_t length = pass.shape[2];
  if (pass.reduced != 0b100) return false;
  if (length <= tuned.staged_length)
    return length * size_of(pass.stores[0].type) % 16 != 0 && pass.shape[0] * pass.shape[1] >= tuned.many_lines;
  // A warp's scan costs as much for one round of such a line as a thread's sum does for all of it.
  return op == LineOp::cumsum && size_of(pass.code[pass.stores[0].value].type) == 4 &&
         length <= tuned.staged_sum_length && pass.size() >= 8 * tuned.many_lines;
}

/// The pass as one run, if in each array every line follows the one before.
Pass flattened(const Pass& pass) {
  Pass flat = pass;
  bool runs_on = true;
  const auto flatten = [&](std::int64_t(&strides)[3]) {
    runs_on = runs_on && pass.shape[0] == 1 && strides[1] == strides[2] * pass.shape[2];
    strides[1] = 0;
  };
  for (Access& input : flat.inputs) flatten(input.strides);
  for (Index& index : flat.indices) flatten(index.strides);
  flatten(flat.stores[0].to.strides);
  flat.shape[1] = 1;
  flat.shape[2] = pass.size();
  return runs_on ? flat : pass;
}

void run_staged_lines(const Call& call, const Pass& pass, LineOp op) {
  const Pass flat = flattened(pass);
  Program program(call, flat, Traversal::staged_lines, op);
  Geometry& g = program.geometry();
  g.length = pass.shape[2];
  g.lines = g.size / g.length;
  g.across = static_cast<int>(staged_line_bytes / size_of(pass.code[pass.stores[0].value].type) / g.length / 8 * 8);
  program.launch(program.kernel("staged_lines"), {smaller(ceil_div(g.lines, g.across), max_blocks), block_threads});
}

void run_cumsum(const Call& call, const Pass& pass) {
  const bool across_memory = pass.reduced != 0b100;
  const std::int64_t columns = pass.shape[0] * pass.shape[2] / card(call).multiprocessors;
  if (across_memory && columns >= std::min<std::int64_t>(pass.shape[1], call.tuning().fused.whole_columns)) {
    Program program(call, pass, Traversal::column_cumsum, LineOp::cumsum, columns >= 2048);
    const std::int64_t blocks = ceil_div(program.geometry().lines, column_cumsum_threads * program.width());
    return program.launch(program.kernel("column_cumsum"), {smaller(blocks, max_blocks), column_cumsum_threads});
  }
  Program program(call, pass, Traversal::cumsum, LineOp::cumsum, !across_memory);
  Geometry& g = program.geometry();
  const int warp = card(call).warp_size, scan_items = program.depth();
  if (across_memory) {
    divide_block(call, program, 1, scan_items, 64);
  } else {
    // With lines to spare, a warp on each needs no barrier.
    const bool plenty = g.lines >= 16 * card(call).multiprocessors;
    const int least_rounds = plenty && g.length > 128 ? 3 : 1;  // so that the last wastes little
    g.along = group_of(ceil_div(g.length, scan_items * least_rounds), plenty ? warp : block_threads);
    g.across = block_threads / g.along;
  }
  const std::int64_t groups = ceil_div(g.lines, g.across);
  const Kernel kernel = program.kernel("cumsum");
  // Segments cost a second read and two launches, so they must at least treble the blocks, and spare many rounds.
  const std::int64_t rounds = g.length / (g.along * scan_items);
  const int segments = segments_for(kernel, 0, groups, rounds);
  g.segments = segments >= 3 && rounds >= call.tuning().fused.segmented_rounds ? segments : 1;
  const Buffer totals = call.scratch(g.segments > 1 ? g.lines * g.segments * sizeof(Piece<double>) : 0);
  g.partials = totals.data();
  const Grid grid{smaller(groups * g.segments, max_blocks), block_threads};
  if (g.segments > 1) {
    program.launch(program.kernel("sum_segments"), grid);
    program.launch(program.kernel("scan_segments"), {ceil_div(g.lines * warp, block_threads), block_threads});
  }
  program.launch(kernel, grid);
}

struct GpuExpressions final : ExpressionRoutines {
  void run(const Call& call, const Pass& pass) const override {
    if (pass.reductions.empty()) return run_map(call, pass);
    if ((pass.reduced & 0b100) != 0) return run_line_reduction(call, pass);
    run_column_reduction(call, pass);
  }

  bool takes_softmax(const Call& call, const Pass& pass) const override {
    if (pass.reduced == 0b010) return pass.shape[1] <= longest_softmax_column(pass);
    // Without teams of blocks, a few very long lines would leave most of the card idle.
    return pass.reduced == 0b100 &&
           (card(call).cooperative || pass.shape[2] <= 1 << 17 || pass.shape[0] * pass.shape[1] >= 64);
  }

  void run_lines(const Call& call, LineOp op, const Pass& pass) const override {
    if (suits_staging(call, pass, op)) return run_staged_lines(call, pass, op);
    if (op == LineOp::cumsum) return run_cumsum(call, pass);
    pass.reduced == 0b100 ? run_softmax(call, pass, op) : run_column_softmax(call, pass, op);
  }
};

const Provide<ExpressionRoutines, GpuExpressions> provide_expressions;

}  // namespace
}  // namespace gable::detail::gpu::fused
