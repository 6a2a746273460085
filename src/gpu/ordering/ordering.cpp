#include <algorithm>

#include "families/ordering.hpp"
#include "families/steps.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/ordering/arguments.hpp"

namespace gable::detail::gpu {
namespace {

void scan_numbers(const Call& call, void* counts, DType type, std::int64_t count) {
  const auto kernel = [&](const char* entry) { return Kernel(call, "ordering/scan.cu", entry, {{"Index", type}}); };
  const std::int64_t tiles = ceil_div(count, scan_tile);
  const Grid grid{std::min(tiles, max_blocks), scan_threads};
  if (tiles == 1) return kernel("scan_tiles").launch(grid, ScanArguments{counts, nullptr, count});
  const Buffer sums = call.scratch(tiles * size_of(type));
  const ScanArguments arguments{counts, sums.data(), count};
  kernel("sum_tiles").launch(grid, arguments);
  scan_numbers(call, sums.data(), type, tiles);
  kernel("scan_tiles").launch(grid, arguments);
}

struct GpuOrdering final : OrderingRoutines {
  void exclusive_scan(const Call& call, const Operand& counts) const override {
    scan_numbers(call, counts.data, counts.type, counts.size());
  }

  int radix_bits(const Call& call, std::int64_t count) const override {
    return count <= call.tuning().sort.most_ranked ? 64 : most_radix_bits;
  }

  void sort_pass(const Call& call, const RadixPass& pass) const override {
    const auto word = [&](int array) { return pass.arrays[array].element_size == 8 ? DType::int64 : DType::int32; };
    const std::size_t widest = std::max({size_of(word(0)), size_of(word(1)), size_of(word(2))});
    const auto& tuned = call.tuning().sort;
    if (pass.count <= tuned.most_ranked) {
      return Kernel(call, "ordering/rank.cu", "rank_keys", {{"Key", word(0)}})
          .launch({ceil_div(pass.count * card(call).warp_size, ranking_threads), ranking_threads}, pass);
    }
    const bool large = pass.count >= 1 << 22 && card(call).shared_bytes >= 128 << 10;
    const int threads = large ? tuned.large_threads : tuned.threads;
    // Short tiles end sooner, while there are multiprocessors to spare.
    const bool is_short = pass.count <= threads * tuned.short_items * tuned.few_tiles;
    const std::int64_t items = is_short ? tuned.short_items : tuned.bytes / static_cast<int>(widest);
    const std::int64_t tiles = ceil_div(pass.count, threads * items);
    const bool few_tiles = tiles <= tuned.few_tiles;
    const DType place = tiles * threads * items > INT32_MAX ? DType::int64 : word(0);
    const auto kernel = [&](const char* entry) {
      return Kernel(call, "ordering/sort.cu", entry,
                    {{"Key", word(0)},
                     {"First", word(1)},
                     {"Second", word(2)},
                     {"Place", place},
                     {"threads", threads},
                     {"items", items},
                     {"few_tiles", few_tiles}});
    };
    const Buffer places = call.scratch((tiles << pass.bits) * size_of(place));
    const SortArguments arguments{pass, places.data(), tiles};
    kernel("count_digits").launch({tiles, threads}, arguments);
    if (!few_tiles) scan_numbers(call, places.data(), place, tiles << pass.bits);
    kernel("distribute").launch({tiles, threads, threads * items * widest}, arguments);
  }
};

struct GpuSteps final : StepRoutines {
  void launch(const Call& call, const char* file, const char* step, std::span<const std::byte> loop,
              std::int64_t turns) const override {
    constexpr int threads = 256;
    Kernel(call, file, step).launch_bytes({std::min(ceil_div(turns, threads), max_blocks), threads}, loop);
  }
};

const Provide<OrderingRoutines, GpuOrdering> provide_gpu_ordering;
const Provide<StepRoutines, GpuSteps> provide_gpu_steps;

}  // namespace
}  // namespace gable::detail::gpu
