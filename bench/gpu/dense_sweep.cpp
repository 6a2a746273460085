// Sizes on both sides of each rule that chooses between Gable's kernels and the vendor's: `gable-bench sweep/`.
// A speedup under 0.9 means that the table in src/tuning/product_rules.cpp is wrong for the card.
#include <fmt/core.h>

#include "gpu/dense_product.hpp"

namespace gable::bench {
namespace {

void add_to_sweep(const char* family, const DenseProduct& p) {
  const std::string count = p.count > 1 ? fmt::format("*{}", p.count) : "";
  const std::string shape = fmt::format("{}x{}x{}{}", p.m, p.n, p.k, count);
  Register(fmt::format("sweep/{}/f32/{}", family, shape), p);
  Register(fmt::format("sweep/{}/f64/{}", family, shape), p.in_double());
}

const bool sweep_added = [] {
  constexpr std::int64_t elements = 1 << 25;
  for (const int n : {1, 2, 7, 33, 64, 128, 256, 513, 2047}) add_to_sweep("square", square_product(n));

  for (const int n : {1, 2, 5, 12, 24, 33, 48, 49, 63, 64, 65}) {
    add_to_sweep("batched", batched_product(n, n, n, n < 5 ? elements / 16 : elements));
  }
  for (const int n : {3, 32, 48, 64}) add_to_sweep("batched", {n, n, n, 3});
  add_to_sweep("batched", batched_product(128, 8, 128, elements));
  for (const int n : {3, 16, 63, 128}) add_to_sweep("batched_gemv", batched_product(n, 1, n, elements));

  for (const int n : {1, 2, 4, 5, 16, 31, 64, 65, 96, 128, 129}) {
    add_to_sweep("gram", gram_product(elements / n, n));
    add_to_sweep("inner", inner_product(elements / n, n, n));
    add_to_sweep("apply", {elements / n, n, n});
    if (n == 1) continue;
    add_to_sweep("gemv", {elements / n, 1, n});
    add_to_sweep("gemv_t", inner_product(elements / n, n, 1));
  }
  for (const auto& [n, k] : {std::pair(4, 128), {16, 128}, {128, 16}, {32, 32}, {48, 48}})
    add_to_sweep("apply", {elements / 128, n, k});
  for (const int n : {4, 32}) {
    for (const int rows : {4096, 1 << 18}) add_to_sweep("inner", inner_product(rows, 128, n));
  }

  // Around the shortest lengths that the rules take.
  for (const int n : {4, 31, 64, 96, 128}) {
    for (const int rows : {500, 4096, 16384, 65536}) {
      add_to_sweep("gram", gram_product(rows, n));
      add_to_sweep("inner", inner_product(rows, n, n));
      add_to_sweep("gemv_t", inner_product(rows, n, 1));
      if (rows < 16384) continue;
      add_to_sweep("apply", {rows, n, n});
      add_to_sweep("gemv", {rows, 1, n});
    }
  }
  for (const int n : {33, 101, 256, 257}) {
    for (const int rows : {256, 8192, 32768}) {
      add_to_sweep("gram", gram_product(rows, n));
      add_to_sweep("inner", inner_product(rows, n, n));
    }
  }
  for (const int n : {40, 128, 256, 512}) {
    for (const int rows : {500, 2048, 16384, 32768})
      add_to_sweep("gram_by_columns", gram_product(rows, n).by_columns());
  }
  for (const int n : {20, 500, 1000}) {
    for (const int rows : {40, 1024, 4096}) add_to_sweep("gram", gram_product(rows, n));
  }
  for (const int n : {300, 700, 1000, 1401, 2000, 8192}) {
    for (const int rows : {8, 64, 128, 512, 2048}) {
      add_to_sweep("gram", gram_product(rows, n));
      if (rows == 64) add_to_sweep("gram_adding", gram_product(rows, n).adding());
      if (n >= 700) add_to_sweep("gram_by_columns", gram_product(rows, n).by_columns());
    }
  }
  for (const auto& [m, k] :
       {std::pair(100, 100), {500, 500}, {1000, 1000}, {2048, 2048}, {4097, 4095}, {200, 1 << 18}, {1 << 16, 2048}}) {
    add_to_sweep("gemv", {m, 1, k});
    add_to_sweep("gemv_t", inner_product(k, m, 1));
  }
  for (const int n : {300, 800, 1000, 1500, 2000}) add_to_sweep("gram", gram_product(5000, n).against_syrk());
  return true;
}();

}  // namespace
}  // namespace gable::bench
