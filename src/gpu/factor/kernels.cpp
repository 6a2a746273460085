#include <gable/detail/tuning.hpp>

#include <algorithm>

#include "gpu/factor/large_cholesky.hpp"
#include "gpu/kernel.hpp"
#include "gpu/kernels/factor/arguments.hpp"
#include "ops/factor/routines.hpp"

namespace gable::detail::gpu {
namespace {

// Words of a matrix that one lane holds. Cholesky needs about half of them in registers. Chosen on an H100, for
// orders 8 and 32 in float.
constexpr int cholesky_lane_words = 128;
constexpr int square_lane_words = 64;

/// `flat` only if a tile of `cols` columns takes whole rows.
ItemArray item_array(const Operand& a, std::int64_t cols) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride(), a.cols() == cols && is_contiguous(a)};
}

/// How the items of `a` are spread over lanes, warps and blocks. tile.cuh has the picture.
struct ItemPlan {
  ItemPlan(const Call& call, const Operand& a, int lane_words, int chunk = 1)
      : n(static_cast<int>(a.rows())), warp_size(card(call).warp_size) {
    const int bytes = static_cast<int>(a.element_size), pack = 16 / bytes;
    const std::int64_t most_words = tuned("factor.lane_words", lane_words);
    while (lanes < n && ceil_div(n, lanes) * n * bytes / 4 > most_words) lanes *= 2;

    const bool packed = a.col_stride() == 1 && n % pack == 0 && a.row_stride() % pack == 0 &&
                        a.item_stride() % pack == 0 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0;
    width = packed ? pack : 1;
    const int item_pitch =
        std::max(tile_pitch(n, n, width, lanes, bytes).item, tile_pitch(n, chunk, 1, lanes, bytes).item);
    tile_elements = round_up(item_pitch * (warp_size / lanes), 32);
    tile_bytes = std::int64_t{tile_elements} * bytes;
    warps = std::min<std::int64_t>({tuned("factor.warps", 4), small_factor_threads / warp_size,
                                    static_cast<std::int64_t>(card(call).shared_bytes) / tile_bytes});
  }

  template <class Arguments>
  void launch(const Kernel& kernel, Arguments arguments, std::int64_t count, std::int64_t parts = 1) const {
    const std::int64_t blocks = ceil_div(ceil_div(count, warp_size / lanes) * parts, warps);
    const std::int64_t most = tuned("factor.most_blocks", max_blocks);
    for (std::int64_t first = 0; first < blocks; first += most) {
      arguments.tiling = {count, first, tile_elements};
      kernel.launch({std::min(blocks - first, most), static_cast<int>(warps) * warp_size,
                     static_cast<std::size_t>(warps * tile_bytes)},
                    arguments);
    }
  }

  int n, warp_size;
  int lanes = 1;
  int width;
  int tile_elements;
  std::int64_t tile_bytes, warps;
};

void launch_small_factor(const Call& call, const char* file, const char* entry, int lane_words, const Operand& a,
                         const Operand& factors, std::int32_t* permutation, std::int32_t* status) {
  const ItemPlan plan(call, a, lane_words);
  plan.launch(Kernel(call, file, entry, {{"T", a.type}, {"n", plan.n}, {"lanes", plan.lanes}, {"width", plan.width}}),
              SmallFactorArguments{{}, item_array(a, plan.n), item_array(factors, plan.n), permutation, status},
              a.count());
}

Grid thread_for_each(std::int64_t elements) {
  return {std::min(ceil_div(elements, small_factor_threads), max_blocks), small_factor_threads};
}

struct GpuFactorKernels final : FactorKernels {
  void cholesky(const Call& call, const Operand& a, const Operand& l, std::int32_t* status) const override {
    launch_small_factor(call, "factor/cholesky.cu", "cholesky", cholesky_lane_words, a, l, nullptr, status);
  }

  void lu(const Call& call, const Operand& a, const Operand& factors, std::int32_t* permutation,
          std::int32_t* status) const override {
    launch_small_factor(call, "factor/lu.cu", "lu", square_lane_words, a, factors, permutation, status);
  }

  void substitute(const Call& call, const Substitution& s) const override {
    const std::int64_t count = s.x.count(), cols = s.x.cols();
    const int chunk = cols == 1 ? 1 : static_cast<int>(s.a.rows());
    const ItemPlan plan(call, s.a, square_lane_words, chunk);
    const Kernel kernel(
        call, "factor/substitute.cu", "substitute",
        {{"T", s.a.type}, {"n", plan.n}, {"lanes", plan.lanes}, {"width", plan.width}, {"chunk", chunk}});
    const SubstituteArguments arguments{{},
                                        item_array(s.a, plan.n),
                                        item_array(s.b, chunk),
                                        item_array(s.x, chunk),
                                        s.permutation,
                                        s.alpha,
                                        s.lower,
                                        s.upper,
                                        s.mirrored,
                                        s.a.conjugated,
                                        cols};
    plan.launch(kernel, arguments, count, ceil_div(cols, chunk));
  }

  bool try_large_cholesky(const Call& call, const Operand& l) const override {
    return gpu::try_large_cholesky(call, l);
  }

  void compose_swaps(const Call& call, std::int64_t count, std::int64_t n, const std::int32_t* swaps,
                     std::int32_t* permutation) const override {
    Kernel(call, "factor/permute.cu", "compose_swaps", {{"T", DType::float32}})
        .launch(thread_for_each(count * n), ComposeSwapsArguments{swaps, permutation, count, n});
  }

  void permute_rows(const Call& call, const std::int32_t* permutation, const Operand& b,
                    const Operand& x) const override {
    Kernel(call, "factor/permute.cu", "permute_rows", {{"T", x.type}})
        .launch(thread_for_each(x.size()), PermuteRowsArguments{item_array(b, b.cols()), item_array(x, x.cols()),
                                                                permutation, x.count(), x.rows(), x.cols()});
  }
};

const Provide<FactorKernels, GpuFactorKernels> provide_factor_kernels;

}  // namespace
}  // namespace gable::detail::gpu
