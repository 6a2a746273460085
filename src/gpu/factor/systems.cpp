// The launches of `solve` and `inverse`.
#include "gpu/factor/item_plan.hpp"
#include "gpu/factor/small_items.hpp"
#include "gpu/items/items.hpp"
#include "portable/careful_solve.hpp"

namespace gable::detail::gpu {
namespace {

void launch_step(const Call& call, const char* entry, DType type, std::int64_t blocks, const LargeSystems& systems) {
  Kernel(call, "factor/systems.cu", entry, {{"T", type}})
      .launch({std::clamp<std::int64_t>(blocks, 1, max_blocks), system_threads}, systems);
}

std::int64_t bands_of(const Systems& s) { return s.count * ceil_div(s.n, scaled_lines); }

/// A thread takes a few elements.
std::int64_t blocks_for(const Systems& s, std::int64_t cols) {
  return ceil_div(s.count * s.n * cols, 4 * system_threads);
}

struct GpuSystemKernels final : SystemKernels {
  bool takes(const Call& call, const Operand& x) const override {
    return suits_small_kernels(x) || items::takes_solve(call, x);
  }

  void solve_small(const Call& call, const Operand& a, const Operand& b, const Operand& x,
                   const Systems& systems) const override {
    if (!suits_small_kernels(x)) return items::solve(call, a.type, systems);
    const int chunk = x.cols() == 1 ? 1 : static_cast<int>(a.rows());
    const auto plan = ItemPlan::square(call, a, call.tuning().factor.square_lane_words, chunk);
    // A block has a thread for each column, where the small kernel takes one after another for a few items at once.
    if (x.rows() >= call.tuning().items.least_solve && plan.lanes >= 16 && x.cols() >= 8 && items::takes_solve(call, x))
      return items::solve(call, a.type, systems);
    const Kernel kernel(call, "factor/solve.cu", "solve_items",
                        {{"T", a.type}, {"n", plan.n}, {"lanes", plan.lanes}, {"width", plan.width}, {"chunk", chunk}});
    plan.launch(kernel,
                SmallSystemArguments{{}, item_array(a, plan.n), item_array(b, chunk), item_array(x, chunk), systems},
                a.count(), std::max<std::int64_t>(ceil_div(x.cols(), chunk), 1));
  }

  void settle_small(const Call& call, DType type, const Systems& systems) const override {
    settle_doubts(call, "factor/careful.cu", type, systems, careful_solve_elements(systems.n),
                  ceil_div(systems.n * systems.n, 8));
  }

  void equilibrate(const Call& call, const Operand& a, const Operand& /*factors*/,
                   const LargeSystems& s) const override {
    launch_step(call, "find_peaks", a.type, bands_of(s), s);
    launch_step(call, "scale_rows", a.type, bands_of(s), s);
  }

  void start(const Call& call, DType type, const LargeSystems& s) const override {
    launch_step(call, "start", type, blocks_for(s, s.width), s);
  }

  void finish(const Call& call, DType type, const LargeSystems& s) const override {
    launch_step(call, "measure", type, bands_of(s), s);
    const std::int64_t screening = ceil_div(s.count * card(call).warp_size, system_threads);
    launch_step(call, "finish", type, std::max(blocks_for(s, s.cols), screening), s);
  }
};

const Provide<SystemKernels, GpuSystemKernels> provide_system_kernels;

}  // namespace
}  // namespace gable::detail::gpu
