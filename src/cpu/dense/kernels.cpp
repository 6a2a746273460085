#include <gable/detail/parallel.hpp>

#include "cpu/dense/small.hpp"

namespace gable::detail::cpu {
namespace {

/// Multiplications in a task.
constexpr std::int64_t task_terms = 1 << 18;

template <class From, class To>
void update_part_of(To alpha, const Operand& x, To beta, const Operand& c, Part part) {
  // In squares, since x may be a transpose.
  constexpr std::int64_t side = 64;
  const std::int64_t n = c.rows();
  parallel_ranges(n, side, [&](std::int64_t top, std::int64_t bottom) {
    const bool lower = part == Part::lower;
    for (std::int64_t left = lower ? 0 : top; left < (lower ? bottom : n); left += side) {
      for (std::int64_t i = top; i < bottom; ++i) {
        const From* from = static_cast<const From*>(x.data) + i * x.row_stride();
        To* to = static_cast<To*>(c.data) + i * c.row_stride();
        const std::int64_t end = std::min(left + side, lower ? i + 1 : n);
        for (std::int64_t j = lower ? left : std::max(left, i + (part == Part::above)); j < end; ++j) {
          To* element = to + j * c.col_stride();
          *element = blend(alpha, static_cast<To>(from[j * x.col_stride()]), beta, element);
        }
      }
    }
  });
}

/// Whether the transposed product has the better rows for the small kernels, which need those of b and c.
bool turns(const Product& p) { return p.m() > 1 && lies_by_columns(p.n() == 1 ? p.a : p.c); }

struct CpuDenseKernels final : DenseKernels {
  bool try_multiply(const Call& /*call*/, const Product& product) const override {
    if (product.count() == 1) return false;
    const Product p = turns(product) ? transposed(product) : product;
    if (!suits_a_list(p)) return false;
    const ItemKernel kernel = find_item_kernel(p);
    parallel_ranges(p.count(), ceil_div(task_terms, p.m() * p.n() * p.k()),
                    [&](std::int64_t first, std::int64_t last) { kernel(p, first, last); });
    return true;
  }

  bool suits_a_list(const Product& p) const override { return std::max({p.m(), p.n(), p.k()}) <= small_order; }

  void multiply_each(const Call& /*call*/, std::span<const Product> products) const override {
    constexpr std::int64_t grain = task_terms / (small_order * small_order);
    parallel_ranges(std::ssize(products), grain, [&](std::int64_t first, std::int64_t last) {
      for (const Product& p : products.subspan(first, last - first)) find_item_kernel(p)(p, 0, 1);
    });
  }

  void update_part(const Call& /*call*/, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c,
                   Part part) const override {
    const auto into = [&]<class To>(To /*type*/) {
      const auto run = x.type == DType::float32 ? update_part_of<float, To> : update_part_of<double, To>;
      run(alpha.as<To>(), x, beta.as<To>(), c, part);
    };
    c.type == DType::float32 ? into(0.0F) : into(0.0);
  }
};

const Provide<DenseKernels, CpuDenseKernels> provide_dense_kernels;

}  // namespace
}  // namespace gable::detail::cpu
