// Launches the general product: which tile, and whether the sums are cut into pieces.
#include "gpu/blas/operations.hpp"

namespace gable::detail::gpu::blas {
namespace {

/// The parameters of gemm.cu.
struct Tiling {
  int own_rows, own_cols, groups_down, groups_across, depth, resident;

  int rows() const { return groups_down * group_rows * own_rows; }
  int cols() const { return groups_across * group_cols * own_cols; }
  int threads() const { return groups_down * groups_across * group_rows * group_cols; }
  std::int64_t tiles_of(const General& p) const {
    return p.c.count() * ceil_div(p.c.rows(), rows()) * ceil_div(p.c.cols(), cols());
  }
};

bool lies_along_rows(const Operand& a) { return a.row_stride() == 1 || (a.col_stride() != 1 && a.rows() == 1); }

/// Whether each line of `a`, its columns or else its rows, starts on 16 bytes.
bool has_aligned_lines(const Operand& a, bool columns) {
  const std::int64_t strides = (columns ? a.col_stride() : a.row_stride()) | (a.count() > 1 ? a.item_stride() : 0);
  return reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0 && strides * a.element_size % 16 == 0;
}

bool loads_in_packs(const Operand& a) {
  const bool along = lies_along_rows(a);
  return has_aligned_lines(a, along) && (along ? a.rows() : a.cols()) * a.element_size % 16 == 0;
}

bool loads_in_packs(const General& p) { return !p.listed && loads_in_packs(p.a) && loads_in_packs(transposed(p.b)); }

/// The elements of the output that the busiest multiprocessor gets. It needs two blocks to keep busy.
double busiest_share(const Card& card, const General& p, const Tiling& tiling) {
  const std::int64_t tiles = ceil_div(tiling.tiles_of(p), p.part == Part::all ? 1 : 2);
  return static_cast<double>(std::max<std::int64_t>(ceil_div(tiles, card.multiprocessors), 2) * tiling.rows() *
                             tiling.cols());
}

Tiling small_tiling(const Operand& c) {
  return c.element_size == 4 ? Tiling{4, 8, 2, 2, 16, 4} : Tiling{4, c.element_size == 8 ? 8 : 4, 2, 2, 8, 3};
}

/// Chosen on an H100, at orders 4096 and 4099 in float and 4096 in double. For floats, 8 × 16 sums a thread are a
/// little the faster if their loads are wide and their tiles share out as evenly. AMD's compiler spills with 128
/// registers of sums, so other vendors' cards get 64.
Tiling large_tiling(const Call& call, const General& p) {
  const Card& card = gpu::card(call);
  constexpr Tiling floats{8, 8, 2, 2, 16, 2}, wide_floats{8, 16, 2, 2, 8, 2};
  const bool nvidia = card.compute_capability != 0;
  if (p.c.element_size != 4) return nvidia ? Tiling{p.c.element_size == 8 ? 8 : 4, 8, 2, 2, 8, 2} : small_tiling(p.c);
  const bool pays =
      nvidia && loads_in_packs(p) && busiest_share(card, p, wide_floats) < 1.02 * busiest_share(card, p, floats);
  return call.tuning().portable.wide_tiles.value_or(pays) ? wide_floats : floats;
}

bool suits_large_tiles(const Call& call, const General& p, const Tiling& large, const Tiling& small) {
  const Card& card = gpu::card(call);
  constexpr std::int64_t fewest_terms = 64;
  constexpr double small_rate = 0.75;  // as a share of that of large tiles
  const bool fills = large.tiles_of(p) >= card.multiprocessors / 2;
  const bool pays =
      p.a.cols() >= fewest_terms && fills && busiest_share(card, p, large) * small_rate < busiest_share(card, p, small);
  return call.tuning().portable.large_tiles.value_or(pays);
}

Result result_of(const General& p) {
  return {view_of(p.c), p.c.rows(), p.c.cols(), p.alpha, p.beta, p.part, p.hermitian};
}

/// The last item has only `last_terms`. Only `large` tiles are worth specialising for alignment and size.
void launch_tiles(const Call& call, const General& p, const Tiling& tiling, bool large, std::int64_t last_terms) {
  const Operand &a = p.a, b = transposed(p.b);
  const bool checks_rows = !large || a.rows() < tiling.rows() || b.rows() < tiling.cols();
  const bool wide = large && loads_in_packs(p);
  const Kernel kernel(call, "blas/gemm.cu", "multiply_tiles",
                      {{"T", a.type},
                       {"own_rows", tiling.own_rows},
                       {"own_cols", tiling.own_cols},
                       {"groups_down", tiling.groups_down},
                       {"groups_across", tiling.groups_across},
                       {"depth", tiling.depth},
                       {"resident", tiling.resident},
                       {"a_along", lies_along_rows(a)},
                       {"b_along", lies_along_rows(b)},
                       {"checks_rows", checks_rows},
                       {"width", wide ? 16 / a.element_size : 1}});
  GemmArguments arguments{.a = view_of(a),
                          .b = view_of(b),
                          .result = result_of(p),
                          .terms = a.cols(),
                          .last_terms = last_terms,
                          .count = p.c.count(),
                          .first_block = 0,
                          .tiles_down = ceil_div(a.rows(), tiling.rows()),
                          .tiles_across = ceil_div(b.rows(), tiling.cols()),
                          .listed = p.listed,
                          .aligned = !p.listed && has_aligned_lines(p.c, true)};
  const std::size_t shared_bytes =
      std::size_t{2} * a.element_size * tiling.depth * (tiling.rows() + tiling.cols() + 2 * slab_padding);
  for_each_range(tiling.tiles_of(p), std::min(call.tuning().portable.most_blocks, max_blocks),
                 [&](std::int64_t first, std::int64_t blocks) {
                   arguments.first_block = first;
                   kernel.launch({blocks, tiling.threads(), shared_bytes}, arguments);
                 });
}

/// Ranges of `length` along `axis` of a matrix, as a batch. The last may reach past it.
Operand in_pieces(Operand a, Axis axis, std::int64_t length) {
  a.shape[item_axis] = ceil_div(a.shape[axis], length);
  a.strides[item_axis] = length * a.strides[axis];
  a.shape[axis] = length;
  return a;
}

/// An output of too few tiles to fill the card has its sums cut, and each piece is then an item of a batch.
void launch_small_tiles(const Call& call, const General& p, const Tiling& tiling) {
  constexpr std::int64_t shortest_piece = 128;
  const std::int64_t terms = p.a.cols(), room = std::int64_t{tiling.resident} * card(call).multiprocessors;
  const std::int64_t pieces = std::min(room / tiling.tiles_of(p), terms / shortest_piece);
  if (pieces < 3 || p.c.count() > 1 || p.listed) return launch_tiles(call, p, tiling, false, terms);

  const std::int64_t length = round_up(ceil_div(terms, pieces), 32);
  const Operand a = in_pieces(p.a, col_axis, length);
  const Storage sums = scratch_by_columns(call, a.type, p.c.rows(), p.c.cols(), a.count());
  launch_tiles(call, {{1}, a, in_pieces(p.b, row_axis, length), {0}, sums.operand, p.part}, tiling, false,
               terms - (a.count() - 1) * length);
  add_pieces(call, sums.operand, result_of(p));
}

General turned(General p) {
  std::swap(p.a, p.b);
  for (Operand* operand : {&p.a, &p.b, &p.c}) *operand = transposed(*operand);
  p.part = mirrored(p.part);
  return p;
}

}  // namespace

void multiply(const Call& call, const General& p) {
  if (p.c.count() == 1 && p.part == Part::all && !p.listed) {
    if (p.c.cols() == 1) return multiply_vector(call, p.alpha, {p.a, Part::all}, p.b, p.beta, p.c);
    if (p.c.rows() == 1) return multiply(call, turned(p));
  }
  if (p.c.rows() > 1 && p.c.row_stride() != 1) return multiply(call, turned(p));

  const Tiling large = large_tiling(call, p), small = small_tiling(p.c);
  if (suits_large_tiles(call, p, large, small)) return launch_tiles(call, p, large, true, p.a.cols());
  launch_small_tiles(call, p, small);
}

}  // namespace gable::detail::gpu::blas
