// Dense products in the random sweep.
#include <cmath>

#include "gpu/dense_product.hpp"
#include "harness/random.hpp"

namespace gable::bench {
namespace {

/// Draws what a product's sizes leave open.
Register::Body with_variations(Draw& draw, DenseProduct p) {
  draw.note("{}x{}x{}", p.m, p.n, p.k);
  if (p.count > 1) draw.note("count{}", p.count);
  p.layout = draw.layout();
  p.turns_b = draw.noted(p.form == DenseProduct::plain && p.n > 1 && draw.chance(0.25), "bt");
  p.beta = draw.noted(p.form != DenseProduct::gram && draw.chance(0.2), "adding") ? 0.5 : 0;
  p.offset = draw.noted(draw.chance(0.15), "unaligned") ? 1 : 0;
  p.is_double = draw.in_double();
  return p;
}

const RandomFamily random_dense_families[] = {
    {"gemm",
     [](Draw& draw) { return with_variations(draw, {draw.size(16, 6000), draw.size(16, 6000), draw.size(16, 6000)}); }},
    {"gemv",
     [](Draw& draw) {
       const std::int64_t elements = draw.elements(), m = draw.size(2, elements / 2);
       return with_variations(draw, {m, 1, elements / m});
     }},
    {"tall",
     [](Draw& draw) {
       const std::int64_t m = draw.size(2, 256), n = draw.size(2, 256), rows = draw.elements() / std::max(m, n);
       return with_variations(draw, draw.one_of({DenseProduct{rows, n, m}, inner_product(rows, m, n)}));
     }},
    {"gram",
     [](Draw& draw) {
       const std::int64_t n = draw.size(2, 2048);
       return with_variations(draw, gram_product(draw.elements() / n, n));
     }},
    {"batched", [](Draw& draw) {
       const std::int64_t m = draw.size(2, 128), k = draw.chance(0.5) ? m : draw.size(2, 128),
                          n = draw.chance(0.5) ? m : draw.size(1, 128);
       return with_variations(draw, {m, n, k, draw.elements() / (m * k + k * n + m * n) + 2});
     }}};

}  // namespace
}  // namespace gable::bench
