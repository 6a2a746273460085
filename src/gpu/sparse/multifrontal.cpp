// Sparse Cholesky takes one launch for each level of its tree, and a solve two.
#include "families/multifrontal.hpp"

#include "gpu/kernel.hpp"
#include "gpu/kernels/frontal/arguments.hpp"

namespace gable::detail::gpu {
namespace {

/// So that one fits the shared memory of any card.
int tile_for(DType type) { return type == DType::complex128 ? 32 : 64; }

template <class Arguments>
void launch_level(const Kernel& kernel, const Operand& tiles, int groups, Grid most, Arguments& args) {
  args.tiles = static_cast<const FrontalTile*>(tiles.data);
  args.tasks = tiles.size() * groups;
  most.blocks = std::min(most.blocks, args.tasks);
  kernel.launch(most, args);
  ++args.ticket;
}

Grid largest_grid(const Kernel& kernel, const Operand& l, int shared_elements) {
  const int threads = frontal_lanes * tile_for(l.type);
  const std::size_t bytes = std::size_t{l.element_size} * shared_elements;
  return {kernel.resident_blocks(threads, bytes), threads, bytes};
}

Buffer zeroed_words(const Call& call, std::int64_t count) {
  Buffer words = call.scratch(count * sizeof(unsigned));
  call.zero(words.data(), count * sizeof(unsigned));
  return words;
}

struct GpuMultifrontal final : MultifrontalRoutines {
  Layout layout(DType type) const override { return {tile_for(type), true}; }

  void factor(const Call& call, const FrontalPlan& plan, const Operand& values, const Operand& l,
              const Operand& pivots) const override {
    const int tile = tile_for(l.type);
    const bool on_cores = l.type == DType::float64 && card(call).has_fp64_tensor_cores();
    const Kernel kernel(call, "frontal/factor.cu", "factor_fronts",
                        {{"T", l.type}, {"tile", tile}, {"on_cores", on_cores}});
    const Buffer updates = call.scratch(plan.update_size * l.element_size);
    const Buffer words = zeroed_words(call, plan.strips + std::ssize(plan.levels));
    FrontalFactorArguments args{{plan.lists(), nullptr, 0, static_cast<unsigned*>(words.data()) + plan.strips, l.data},
                                values.data,
                                updates.data(),
                                pivots.data,
                                static_cast<int*>(words.data())};
    const Grid most = largest_grid(kernel, l, frontal_room(tile));
    for (const FrontalLevel& level : plan.levels) launch_level(kernel, level.tiles, 1, most, args);
  }

  void solve(const Call& call, const FrontalPlan& plan, const Operand& l, const Operand& sides) const override {
    const auto count = static_cast<int>(sides.rows());
    const int tile = tile_for(l.type), group = count == 1 ? 1 : 8;
    const std::int64_t rests = plan.rests.operand.size();
    const Buffer carried = call.scratch(rests * count * l.element_size), between = call.scratch(sides.bytes());
    const Buffer tickets = zeroed_words(call, 2 * std::ssize(plan.levels));
    FrontalSolveArguments args{{plan.lists(), nullptr, 0, static_cast<unsigned*>(tickets.data()), l.data},
                               between.data(),
                               sides.data,
                               carried.data(),
                               plan.rows,
                               rests,
                               count,
                               ceil_div(count, group)};
    // NOLINTNEXTLINE(performance-unnecessary-value-param): these are iterators.
    const auto pass = [&](const char* entry, auto level, auto end) {
      std::swap(args.given, args.board);
      call.backend().set_bytes(args.board, 0xff, sides.bytes(), call.stream());
      const Kernel kernel(call, "frontal/solve.cu", entry, {{"T", l.type}, {"tile", tile}, {"sides", group}});
      const Grid most = largest_grid(kernel, l, tile * (tile + 1 + 3 * group));
      for (; level != end; ++level) launch_level(kernel, level->diagonal_tiles, args.groups, most, args);
    };
    pass("solve_forward", plan.levels.begin(), plan.levels.end());
    pass("solve_backward", plan.levels.rbegin(), plan.levels.rend());
  }
};

const Provide<MultifrontalRoutines, GpuMultifrontal> provide_gpu_multifrontal;

}  // namespace
}  // namespace gable::detail::gpu
