// Launches the split-K products, whose sums are long: inner.cu or gemv.cu and then finish.cu, or squares.cu.
#include <bit>
#include <utility>

#include "gpu/dense/launch.hpp"

namespace gable::detail::gpu::dense {
namespace {

/// How a block shares out the m × n sums.
struct InnerShare {
  int tile_m, tile_n, threads;
  int row_step;  ///< a tile's rows must be a multiple of it
};

InnerShare tensor_share(const Product& p, int least_threads) {
  // Squares of 8 × 8 that fit a warp's registers. Of a Gram matrix's, it keeps about half.
  const std::int64_t most_squares = 32, most_gram_squares = 64;
  const std::int64_t down = ceil_div(p.m(), 8), across = ceil_div(p.n(), 8);
  int warps_m = 1, warps_n = 1;
  if (!p.gram || down * across > most_gram_squares) {
    while (ceil_div(down, warps_m) * ceil_div(across, warps_n) > most_squares) {
      (ceil_div(down, warps_m) >= ceil_div(across, warps_n) ? warps_m : warps_n) *= 2;
    }
  }
  const int tile_m = even_share(down, ceil_div(down, warps_m)), tile_n = even_share(across, ceil_div(across, warps_n));
  const int owners = static_cast<int>(32 * ceil_div(down, tile_m) * ceil_div(across, tile_n));
  const int threads = round_up(least_threads, owners);
  return {tile_m, tile_n, threads, std::max(4 * threads / owners, 8)};
}

InnerShare register_share(const Product& p) {
  constexpr int threads = 256;
  const std::int64_t side = ceil_div(p.m(), 4) * ceil_div(p.n(), 4) > threads ? 8 : 4;
  return {even_share(p.m(), side), even_share(p.n(), side), threads, 8};
}

/// Few squares are cut so as to fill the card once. More are cut so that the multiprocessors end together.
std::int64_t pieces_of_square(const Card& card, std::int64_t resident, std::int64_t squares, std::int64_t rows) {
  if (3 * squares <= resident) return resident / squares;
  constexpr std::int64_t overhead_in_rows = 400;
  const auto cost = [&](std::int64_t pieces) {
    return ceil_div(squares * pieces, card.multiprocessors) * (rows / pieces + overhead_in_rows);
  };
  return 4 * squares > max_counters ? 1 : std::ranges::min({1, 2, 3, 4}, {}, cost);
}

}  // namespace

bool sums_on_tensor_cores(const Call& call, std::int64_t n) {
  // With fewer columns, most of each square of 8 × 8 is waste.
  return call.tuning().dense.inner.tensor && card(call).has_fp64_tensor_cores() && n > 4;
}

void multiply_inner(const Call& call, const Product& p, const Operand& joined) {
  const auto& tuned = call.tuning().dense.inner;
  const bool tensor = sums_on_tensor_cores(call, p.n());
  const InnerShare share = tensor ? tensor_share(p, tuned.threads) : register_share(p);
  const int element_size = static_cast<int>(p.a.element_size);
  const std::int64_t row_bytes = (p.m() + (p.gram ? 0 : p.n())) * element_size;
  // Where they fit, tiles start on a cache line, and so does each column of one that lies by columns.
  const int line_rows = 128 / element_size;
  const int step = line_rows * row_bytes <= 20 * 1024 ? std::max(share.row_step, line_rows) : share.row_step;
  const int depth = step * static_cast<int>(std::max<std::int64_t>(tuned.kib * 1024 / row_bytes / step, 1));

  const bool joins = joined.data != nullptr;
  const Operand a = in_bands(transposed(p.a), depth), b = in_bands(joins ? joined : p.b, depth);
  const int a_access = access_to(a, 1), b_access = access_to(b, 1);
  const std::size_t stage_bytes =
      element_size * ((p.gram && !joins ? 0 : TileLayout(1, depth, a.cols(), a_access, element_size).size) +
                      TileLayout(1, depth, b.cols(), b_access, element_size).size);
  const std::int64_t stages = std::min<std::int64_t>(tuned.stages, card(call).shared_bytes / stage_bytes);
  const std::size_t shared_bytes = std::max(stages * stage_bytes, sums_at_once * share.threads * sizeof(double));

  const Kernel kernel(call, "dense/inner.cu", "sum_inner",
                      {{"T", p.a.type},
                       {"Sum", p.c.type},
                       {"m", p.m()},
                       {"n", p.n()},
                       {"gram", p.gram},
                       {"joined", joins ? b.cols() : 0},
                       {"tensor", tensor},
                       {"tile_m", share.tile_m},
                       {"tile_n", share.tile_n},
                       {"depth", depth},
                       {"stages", stages},
                       {"threads", share.threads},
                       {"a_access", a_access},
                       {"b_access", b_access}});
  // A block should read well more than the sums that it leaves.
  const std::int64_t fewest_rows = std::max<std::int64_t>(depth, 2 * p.n());
  const std::int64_t blocks =
      std::min(kernel.resident_blocks(share.threads, shared_bytes), ceil_div(p.k(), fewest_rows));
  const Buffer partials = call.scratch(blocks * p.m() * p.n() * sizeof(double));
  const InnerArguments arguments{strided(a), strided(b), p.k(), static_cast<double*>(partials.data())};
  kernel.launch({blocks, share.threads, shared_bytes}, arguments);
  finish_sums(call, p, arguments.partials, blocks);
}

void multiply_in_squares(const Call& call, const Product& p) {
  const auto& tuned = call.tuning().dense.squares;
  const Operand a = transposed(p.a);
  // Packs down the columns make a stage of 32 KiB, and the ring needs three.
  const bool packs_down = has_packs_along_k(p) && card(call).shared_bytes > std::size_t{96} << 10;
  const std::int64_t rows_at_once = squares_threads / 8 * (packs_down ? 16 / a.element_size : 1);
  // The block's sums pass through the same memory, half at a time.
  const std::size_t stage_bytes = 2 * rows_at_once * square_side * a.element_size,
                    sum_bytes = 16 * squares_threads * sizeof(double);
  const std::int64_t stages = std::min<std::int64_t>(packs_down ? tuned.packed_stages : tuned.stages,
                                                     (card(call).shared_bytes - 1) / stage_bytes);
  const std::size_t shared_bytes = std::max(stages * stage_bytes, sum_bytes);
  const Kernel kernel(call, "dense/squares.cu", "sum_squares",
                      {{"T", a.type},
                       {"Out", p.c.type},
                       {"in_packs", packs_down || has_packs_across_k(p)},
                       {"reads_down", packs_down || (lies_by_columns(a) && !has_packs_across_k(p))},
                       {"stages", stages}});

  const int m = static_cast<int>(p.m()), n = static_cast<int>(p.n()), down = ceil_div(m, square_side);
  const int squares = p.gram ? down * (down + 1) / 2 : down * ceil_div(n, square_side);
  const std::int64_t most_pieces =
      pieces_of_square(card(call), kernel.resident_blocks(squares_threads, shared_bytes), squares, p.k());
  const std::int64_t piece_rows = round_up(std::max(ceil_div(p.k(), most_pieces), tuned.rows), rows_at_once);
  const int pieces = static_cast<int>(ceil_div(p.k(), piece_rows));
  // A second level of the tree pays only for very many pieces.
  const int fan = pieces <= tuned.fan ? pieces : 11;
  const Buffer partials =
      pieces > 1 ? call.scratch(sizeof(double) * squares * pieces * square_side * square_side) : Buffer();
  kernel.launch({std::int64_t{squares} * pieces, squares_threads, shared_bytes},
                SquaresArguments{strided(a), strided(p.b), p.k(), piece_rows, m, n, squares, pieces, fan, p.gram,
                                 p.part, static_cast<double*>(partials.data()),
                                 zeroed_counters(call, pieces > 1 ? squares * pieces : 0), output_of(p)});
}

void multiply_vector(const Call& call, const Product& p) {
  const std::int64_t pack = 16 / p.a.element_size;
  const bool is_wide =
      is_aligned(p.a) && is_aligned(p.b) && p.k() % pack == 0 && p.a.row_stride() % pack == 0 && p.b.row_stride() == 1;
  // A matrix that the cache can hold may well be used again.
  const bool streams = std::cmp_greater(p.a.bytes(), card(call).l2_bytes);
  const auto& tuned = call.tuning().dense.gemv;
  const std::int64_t width = is_wide ? pack : 1, steps = is_wide ? tuned.packed_steps : tuned.steps;
  const std::int64_t lanes = std::clamp<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(p.k() / width / steps)),
                                                      32, streams ? gemv_threads : tuned.cached_lanes);
  const Kernel kernel(
      call, "dense/gemv.cu", "multiply_rows",
      {{"T", p.a.type}, {"Out", p.c.type}, {"width", width}, {"lanes", lanes}, {"steps", steps}, {"streams", streams}});

  // Pieces enough to fill the card, and short enough for a thread to sum in T.
  constexpr std::int64_t most_terms = 1024;
  const auto groups = static_cast<unsigned>(ceil_div(p.m(), gemv_threads / lanes * gemv_rows));
  const std::int64_t wanted = std::max<std::int64_t>(kernel.resident_blocks(gemv_threads) / groups, 1);
  const std::int64_t length = std::min(round_up(ceil_div(p.k(), wanted), steps * lanes * width), most_terms * lanes);
  const std::int64_t pieces = ceil_div(p.k(), length);

  const Buffer partials = pieces > 1 ? call.scratch(pieces * p.m() * size_of(wide_type(p.a.type))) : Buffer();
  void* const sums = pieces > 1 ? partials.data() : nullptr;
  kernel.launch({groups * pieces, gemv_threads}, GemvArguments{strided(p.a), strided(p.b), p.m(), p.k(), groups, length,
                                                               sums, output_of(p), p.a.conjugated, p.b.conjugated});
  if (pieces > 1) finish_sums(call, p, sums, pieces);
}

void finish_sums(const Call& call, const Product& p, const void* partials, std::int64_t pieces) {
  const int slices = pieces > 64 ? 64 : 4;
  Kernel(call, "dense/finish.cu", "finish_sums", {{"T", p.c.type}, {"slices", slices}})
      .launch({ceil_div(p.m() * p.n(), 256 / slices), 256},
              FinishArguments{partials, pieces, p.m(), p.n(), p.gram, p.part, output_of(p)});
}

}  // namespace gable::detail::gpu::dense
