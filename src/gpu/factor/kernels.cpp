#include "families/dense.hpp"
#include "gpu/factor/item_plan.hpp"
#include "gpu/items/items.hpp"

namespace gable::detail::gpu {
namespace {

Grid thread_for_each(std::int64_t elements) {
  return {std::min(ceil_div(elements, small_factor_threads), max_blocks), small_factor_threads};
}

struct GpuFactorKernels final : FactorKernels {
  bool takes(const Call& call, const Operand& x) const override {
    return suits_small_kernels(x) || items::takes_substitution(call, x);
  }

  void substitute(const Call& call, const Substitution& s) const override {
    if (!suits_small_kernels(s.x)) return items::substitute(call, s);
    const std::int64_t count = s.x.count(), cols = s.x.cols();
    const int chunk = cols == 1 ? 1 : static_cast<int>(s.a.rows());
    const auto plan = ItemPlan::square(call, s.a, call.tuning().factor.square_lane_words, chunk);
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

  // One real matrix has a kernel that spreads over the device.
  std::int64_t largest_narrow_solve(const Operand& /*a*/, const Operand& x) const override {
    return x.cols() <= narrow_columns && (x.count() > 1 || is_complex(x.type)) ? narrow_rows : 0;
  }

  void solve_narrow(const Call& call, const TriangularOperand& a, const Operand& x) const override {
    const auto [l, columns] = as_lower(a, x);
    const int n = static_cast<int>(x.rows());
    Kernel(call, "factor/narrow.cu", "solve_narrow", {{"T", x.type}})
        .launch({std::min(x.count(), max_blocks), round_up(n, card(call).warp_size)},
                NarrowArguments{strided_items(l), strided_items(columns), x.count(), n, static_cast<int>(x.cols()),
                                a.unit, l.conjugated});
  }

  void mend_extreme_pivots(const Call& call, DType type, const VendorLu& lu) const override {
    Kernel(call, "factor/mend.cu", "mend_extreme_pivots", {{"T", type}})
        .launch({std::min(lu.count, max_blocks), mending_threads}, lu);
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
