// Launches gram.cu.
#include "gpu/dense/launch.hpp"

namespace gable::detail::gpu::dense {

void multiply_gram(const Call& call, const Product& product) {
  // The kernel's threads go along the rows of the output.
  const Product p = lies_by_columns(product.c) ? transposed(product) : product;
  const bool packs_down = has_packs_along_k(p), packs_across = has_packs_across_k(p);
  const std::size_t stage_bytes = std::size_t{2} * gram_slab * p.b.element_size;
  const std::size_t tile_bytes = std::size_t{gram_side} * (gram_side + 1) * p.c.element_size;
  const std::int64_t down = ceil_div(p.n(), gram_side), tiles = down * (down + 1) / 2;
  // A multiprocessor of an H100 holds three blocks of doubles, or two with a fourth stage. Four tiles each go better as
  // two and two than as three and one.
  const bool in_pairs = ceil_div(tiles, card(call).multiprocessors) == 4 && 4 * stage_bytes < card(call).shared_bytes;
  const std::int64_t stages = call.tuning().dense.gram.stages + (in_pairs ? 1 : 0);
  Kernel(call, "dense/gram.cu", "sum_gram",
         {{"T", p.b.type},
          {"Out", p.c.type},
          {"in_packs", packs_down || packs_across},
          {"reads_down", packs_down || (!packs_across && lies_by_columns(p.b))},
          {"stages", stages}})
      .launch({tiles, gram_threads, std::max(stages * stage_bytes, tile_bytes)},
              GramArguments{strided(p.b), static_cast<int>(p.k()), static_cast<int>(p.n()), p.part, output_of(p)});
}

}  // namespace gable::detail::gpu::dense
