#include <gable/detail/parallel.hpp>

#include "cpu/dense/small.hpp"
#include "portable/substitution.hpp"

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
          *element = blend(alpha, static_cast<To>(conj_if(x.conjugated, from[j * x.col_stride()])), beta, element);
        }
      }
    }
  });
}

/// Whether the transposed product has the better rows for the small kernels, which need those of b and c.
bool turns(const Product& p) { return p.m() > 1 && lies_by_columns(p.n() == 1 ? p.a : p.c); }

/// Above this, OpenBLAS's vectors outweigh the cost of calling it.
constexpr int small_complex_order = 4;

/// Items of N × N, or with N = 0 of any shape.
template <class T, int N>
void multiply_complex_items(const Product& product, std::int64_t first, std::int64_t last) {
  const Product p = product;  // which no store can then change
  const std::int64_t m = N > 0 ? N : p.m(), n = N > 0 ? N : p.n(), k = N > 0 ? N : p.k();
  const T alpha = p.alpha.as<T>(), beta = p.beta.as<T>();
  const auto at = [](const Operand& x, std::int64_t item, std::int64_t i, std::int64_t j) {
    return static_cast<T*>(x.data) + item * x.item_stride() + i * x.row_stride() + j * x.col_stride();
  };
  for (std::int64_t item = first; item < last; ++item) {
    for (std::int64_t i = 0; i < m; ++i) {
      T sums[small_complex_order] = {};
      for (std::int64_t term = 0; term < k; ++term) {
        // conj(a) b and a conj(b) are conjugates, so only a need be conjugated in the loop.
        const T left = conj_if(p.a.conjugated != p.b.conjugated, *at(p.a, item, i, term));
        for (std::int64_t j = 0; j < n; ++j) accumulate(sums[j], left, *at(p.b, item, term, j));
      }
      for (std::int64_t j = 0; j < n; ++j) {
        T* element = at(p.c, item, i, j);
        *element = blend(alpha, conj_if(p.b.conjugated, sums[j]), beta, element);
      }
    }
  }
}

template <class T>
ItemKernel complex_kernel_for(const Product& p) {
  constexpr ItemKernel squares[small_complex_order] = {multiply_complex_items<T, 0>, multiply_complex_items<T, 2>,
                                                       multiply_complex_items<T, 3>, multiply_complex_items<T, 4>};
  return squares[p.m() == p.n() && p.k() == p.n() ? p.n() - 1 : 0];
}

ItemKernel kernel_for(const Product& p) {
  if (!is_complex(p.c.type)) return find_item_kernel(p);
  return p.c.type == DType::complex64 ? complex_kernel_for<complex64>(p) : complex_kernel_for<complex128>(p);
}

/// OpenBLAS multiplies by the reciprocals of the diagonal. Where one is out of range, this substitutes and divides.
template <class T>
bool try_solve_by_dividing(T alpha, const TriangularOperand& a, const Operand& b) {
  const std::int64_t n = b.rows();
  const auto at = [](const Operand& x, std::int64_t i, std::int64_t j) -> T& {
    return static_cast<T*>(x.data)[i * x.row_stride() + j * x.col_stride()];
  };
  bool extreme = false;
  for (std::int64_t i = 0; i < n && !a.unit; ++i) extreme = extreme || is_extreme(at(a.matrix, i, i));
  if (!extreme) return false;

  const std::pair system = as_lower(a, b);
  const Operand &l = system.first, &x = system.second;
  parallel_ranges(b.cols(), ceil_div(task_terms, n * n), [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t j = first; j < last; ++j) {
      for (std::int64_t i = 0; i < n; ++i) {
        T rest = at(x, i, j);
        for (std::int64_t k = 0; k < i; ++k) rest -= conj_if(l.conjugated, at(l, i, k)) * at(x, k, j);
        at(x, i, j) = rest / conj_if(l.conjugated, at(l, i, i));
      }
      for (std::int64_t i = 0; i < n && alpha != T(1); ++i) at(x, i, j) *= alpha;
    }
  });
  return true;
}

struct CpuDenseKernels final : DenseKernels {
  bool try_solve(const Call& /*call*/, Coefficient alpha, const TriangularOperand& a, const Operand& b) const override {
    const auto run = [&]<class T>(T /*type*/) { return try_solve_by_dividing(alpha.as<T>(), a, b); };
    if (is_complex(b.type)) return b.type == DType::complex64 ? run(complex64{}) : run(complex128{});
    return b.type == DType::float32 ? run(0.0F) : run(0.0);
  }

  bool try_multiply(const Call& /*call*/, const Product& product) const override {
    if (product.count() == 1) return false;
    const Product p = turns(product) ? transposed(product) : product;
    if (!suits_a_list(p)) return false;
    const ItemKernel kernel = kernel_for(p);
    parallel_ranges(p.count(), ceil_div(task_terms, p.m() * p.n() * p.k()),
                    [&](std::int64_t first, std::int64_t last) { kernel(p, first, last); });
    return true;
  }

  bool suits_a_list(const Product& p) const override {
    return !is_half(p.a.type) &&
           std::max({p.m(), p.n(), p.k()}) <= (is_complex(p.a.type) ? small_complex_order : small_order);
  }

  void multiply_each(const Call& /*call*/, std::span<const Product> products) const override {
    constexpr std::int64_t grain = task_terms / (small_order * small_order);
    parallel_ranges(std::ssize(products), grain, [&](std::int64_t first, std::int64_t last) {
      for (const Product& p : products.subspan(first, last - first)) kernel_for(p)(p, 0, 1);
    });
  }

  void update_part(const Call& /*call*/, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c,
                   Part part) const override {
    const auto run = [&]<class Single>(Single /*type*/) {
      const auto into = [&]<class To>(To /*type*/) {
        const auto from =
            x.element_size == sizeof(Single) ? update_part_of<Single, To> : update_part_of<wide_t<Single>, To>;
        from(alpha.as<To>(), x, beta.as<To>(), c, part);
      };
      c.element_size == sizeof(Single) ? into(Single{}) : into(wide_t<Single>{});
    };
    is_complex(c.type) ? run(complex64{}) : run(0.0F);
  }
};

const Provide<DenseKernels, CpuDenseKernels> provide_dense_kernels;

}  // namespace
}  // namespace gable::detail::cpu
