// Cuts batches and tall products into blocks for small.cu.
#include "gpu/dense/launch.hpp"

namespace gable::detail::gpu::dense {
namespace {

constexpr int most_small_threads = 256;

/// What a block should read and write. Enough such blocks are resident to keep memory busy while some compute.
std::int64_t block_bytes(const Call& call, const Product& p) {
  const auto& tuned = call.tuning().dense.small;
  const bool is_heavy = std::min(p.n(), p.k()) > 16;
  return (is_heavy ? tuned.heavy_kib : tuned.kib) * 1024;
}

/// A thread's share of an item. Larger shares read less of shared memory for each multiplication.
struct Share {
  int rows, cols;

  Share(const Call& call, const Product& p) {
    const auto& tuned = call.tuning().dense.small;
    const bool is_heavy = std::min({p.m(), p.n(), p.k()}) > 32 && computing_type(p.c.type) == DType::float32;
    rows = even_share(p.m(), p.n() == 1 ? 1 : is_heavy ? tuned.heavy_tile_m : tuned.tile_m);
    cols = even_share(p.n(), tuned.tile_n);
  }
  int threads(const Product& p) const { return static_cast<int>(ceil_div(p.m(), rows) * ceil_div(p.n(), cols)); }
};

/// `rows` counts those of all items.
bool launch_small(const Call& call, const Product& p, int items, Share share, std::int64_t rows) {
  const bool adds = !p.beta.is(0);
  const int a_access = access_to(p.a, items), b_access = access_to(p.b, items), c_access = access_to(p.c, items);
  const auto bytes = [&](const Operand& x, int access) -> std::size_t {
    const int element_size = static_cast<int>(x.element_size);
    return TileLayout(items, x.rows(), x.cols(), access, element_size).size * element_size;
  };
  const std::size_t inputs = bytes(p.a, a_access) + bytes(p.b, b_access), output = bytes(p.c, c_access);
  const std::size_t shared_bytes = adds ? inputs + output : std::max(inputs, output);
  if (shared_bytes > card(call).shared_bytes) return false;

  const int threads = std::max(round_up(items * share.threads(p), card(call).warp_size), 128);
  const Kernel kernel(call, "dense/small.cu", "multiply_small",
                      {{"T", p.a.type},
                       {"Out", p.c.type},
                       {"m", p.m()},
                       {"n", p.n()},
                       {"k", p.k()},
                       {"items", items},
                       {"tile_m", share.rows},
                       {"tile_n", share.cols},
                       {"threads", threads},
                       {"a_access", a_access},
                       {"b_access", b_access},
                       {"c_access", c_access},
                       {"adds", adds}});
  const std::int64_t blocks = ceil_div(p.count(), items),
                     most = std::min(call.tuning().dense.small.most_blocks, max_blocks);
  for (std::int64_t first = 0; first < blocks; first += most) {
    kernel.launch({std::min(most, blocks - first), threads, shared_bytes},
                  SmallArguments{strided(p.a), strided(p.b), strided(p.c), p.alpha, p.beta, p.count(), rows, first});
  }
  return true;
}

}  // namespace

int access_to(const Operand& a, int items) {
  const bool columnwise = lies_by_columns(a), is_common = a.item_stride() == 0;
  const Operand lines = columnwise ? transposed(a) : a;
  const std::int64_t width = 16 / a.element_size, item_size = a.rows() * a.cols();
  if (is_common) items = 1;

  const bool has_runs = lines.cols() == 1 || lines.col_stride() == 1;
  const bool is_gapless = has_runs && (lines.rows() == 1 || lines.row_stride() == lines.cols()) &&
                          (items == 1 || a.item_stride() == item_size);
  const bool has_whole_packs = is_gapless ? items * item_size % width == 0 && items * a.item_stride() % width == 0
                                          : has_runs && lines.cols() % width == 0 && a.item_stride() % width == 0 &&
                                                (lines.rows() == 1 || lines.row_stride() % width == 0);
  return (columnwise ? by_columns : 0) | (is_gapless ? gapless : 0) | (has_whole_packs && is_aligned(a) ? wide : 0) |
         (is_common ? common : 0) | (a.conjugated ? conjugates : 0);
}

bool multiply_batched(const Call& call, const Product& product) {
  // Results go into shared memory in the widest runs when b and c both lie by rows.
  const Product p = product.n() > 1 && lies_by_columns(product.c) ? transposed(product) : product;
  const Share share(call, p);
  const std::int64_t item_bytes = (p.m() + p.n()) * p.k() * p.a.element_size + p.m() * p.n() * p.c.element_size;
  int items = static_cast<int>(std::clamp<std::int64_t>(block_bytes(call, p) / item_bytes, 1,
                                                        std::max(most_small_threads / share.threads(p), 1)));
  // Such a multiple makes the tiles of odd items whole packs.
  const int multiple = is_half(p.a.type) && items >= 8 ? 8 : 4;
  if (items > 2) items = std::max(items / multiple * multiple, multiple);
  return launch_small(call, p, items, share, p.count() * p.m());
}

bool multiply_tall(const Call& call, const Product& product) {
  const std::int64_t row_bytes = product.k() * product.a.element_size + product.n() * product.c.element_size;
  Product p = product;
  p.c.shape[row_axis] = 1024;  // the share must not depend on the length
  Share share(call, p);

  // Whole warps, where the bytes allow them. The narrowest rows need several for each thread to fill a block.
  const std::int64_t across = ceil_div(p.n(), share.cols), wanted = block_bytes(call, p) / row_bytes;
  const std::int64_t most_down = most_small_threads / across / 8 * 8;
  share.rows = std::max(share.rows, static_cast<int>(std::min<std::int64_t>(wanted / most_down, 8)));
  const std::int64_t down = std::clamp<std::int64_t>(round_up(wanted / share.rows - 3, 8), 8, most_down);

  p.a = in_bands(product.a, down * share.rows);
  p.c = in_bands(product.c, down * share.rows);
  p.b.strides[item_axis] = 0;
  return launch_small(call, p, 1, share, product.m());
}

}  // namespace gable::detail::gpu::dense
