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

  void sort_pass(const Call& call, DType type, const RadixPass& pass) const override {
    const auto word = [&](int array) { return pass.arrays[array].element_size == 8 ? DType::int64 : DType::int32; };
    const std::size_t widest = std::max({size_of(type), size_of(word(1)), size_of(word(2))});
    const auto& tuned = call.tuning().sort;
    if (pass.length <= tuned.most_ranked && pass.is_only) {
      return Kernel(call, "ordering/rank.cu", "rank_keys", {{"Key", type}})
          .launch({ceil_div(pass.length * card(call).warp_size, ranking_threads), ranking_threads}, pass);
    }
    const std::int64_t count = pass.lines * pass.length;
    const bool large = pass.length >= 1 << 22 && card(call).shared_bytes >= 128 << 10;
    const bool has_keys_alone = pass.arrays[1].element_size == 0;
    const int threads = large && !has_keys_alone                  ? tuned.large_threads
                        : pass.lines > 1 && pass.length < 1 << 16 ? 256
                                                                  : tuned.threads;
    // Short tiles end sooner, while there are multiprocessors to spare.
    const bool is_short = count <= threads * tuned.short_items * tuned.few_tiles;
    const std::int64_t items = is_short ? tuned.short_items : tuned.bytes / static_cast<int>(widest);
    const std::int64_t in_line = ceil_div(pass.length, threads * items), tiles = pass.lines * in_line;
    const bool few_tiles = tiles <= tuned.few_tiles || in_line <= 8;
    const DType place = tiles * threads * items > INT32_MAX ? DType::int64 : DType::int32;
    const auto kernel = [&](const char* entry) {
      return Kernel(call, "ordering/sort.cu", entry,
                    {{"Key", type},
                     {"First", word(1)},
                     {"Second", word(2)},
                     {"arrays", pass.arrays[2].element_size != 0   ? 3
                                : pass.arrays[1].element_size != 0 ? 2
                                                                   : 1},
                     {"Place", place},
                     {"threads", threads},
                     {"items", items},
                     {"few_tiles", few_tiles},
                     {"descending", pass.descending}});
    };
    const Buffer places = call.scratch((tiles << pass.bits) * size_of(place));
    const SortArguments arguments{pass, places.data(), static_cast<int>(in_line)};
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
  int warp_size(const Call& call) const override { return card(call).warp_size; }
};

const Provide<OrderingRoutines, GpuOrdering> provide_gpu_ordering;
const Provide<StepRoutines, GpuSteps> provide_gpu_steps;

}  // namespace
}  // namespace gable::detail::gpu
