// Products so small that a call of OpenBLAS costs more than their arithmetic, and updates of one triangle.
#include <gable/detail/parallel.hpp>

#include <array>
#include <utility>

#include "ops/dense/routines.hpp"

namespace gable::detail {
namespace {

/// The largest n and k of the small kernels.
constexpr int small_order = 12;
/// Multiplications in a task.
constexpr std::int64_t task_terms = 1 << 17;

template <class T>
T* item_of(const Operand& a, std::int64_t item) {
  return static_cast<T*>(a.data) + item * a.item_stride();
}

/// Items [first, last) of a product with N columns. A `Square` one has contiguous items of N × N, so that every loop
/// and stride is a constant.
template <class T, int N, bool Square>
void multiply_items(const Product& p, std::int64_t first, std::int64_t last) {
  const std::int64_t m = Square ? N : p.m(), k = Square ? N : p.k();
  const auto strides = [](const Operand& x) {
    return Square ? std::pair<std::int64_t, std::int64_t>(N, 1) : std::pair(x.row_stride(), x.col_stride());
  };
  const auto [a_row, a_col] = strides(p.a);
  const auto [b_row, b_col] = strides(p.b);
  const auto [c_row, c_col] = strides(p.c);
  const T alpha = p.alpha.as<T>(), beta = p.beta.as<T>();

  for (std::int64_t item = first; item < last; ++item) {
    const T* __restrict a = item_of<T>(p.a, item);
    const T* __restrict b = item_of<T>(p.b, item);
    T* __restrict c = item_of<T>(p.c, item);
    T right[Square ? N : small_order][N];
    for (std::int64_t l = 0; l < k; ++l) {
      for (int j = 0; j < N; ++j) right[l][j] = b[l * b_row + j * b_col];
    }
    for (std::int64_t i = 0; i < m; ++i) {
      T sums[N] = {};
      for (std::int64_t l = 0; l < k; ++l) {
        const T left = a[i * a_row + l * a_col];
        for (int j = 0; j < N; ++j) sums[j] += left * right[l][j];
      }
      T* row = c + i * c_row;
      if (beta == 0) {
        for (int j = 0; j < N; ++j) row[j * c_col] = alpha * sums[j];
      } else {
        for (int j = 0; j < N; ++j) row[j * c_col] = alpha * sums[j] + beta * row[j * c_col];
      }
    }
  }
}

using ItemKernel = void (*)(const Product&, std::int64_t, std::int64_t);

template <class T, bool Square, int... Index>
constexpr std::array<ItemKernel, small_order> kernels_by_width(std::integer_sequence<int, Index...> /*indices*/) {
  return {multiply_items<T, Index + 1, Square>...};
}

template <class T>
ItemKernel item_kernel_of_type(const Product& p) {
  constexpr auto widths = std::make_integer_sequence<int, small_order>();
  static constexpr auto square = kernels_by_width<T, true>(widths), general = kernels_by_width<T, false>(widths);
  const std::int64_t n = p.n();
  const auto is_square = [&](const Operand& x) { return x.rows() == n && x.row_stride() == n && x.col_stride() == 1; };
  return (is_square(p.a) && is_square(p.b) && is_square(p.c) ? square : general)[n - 1];
}

ItemKernel item_kernel(const Product& p) {
  return p.c.type == DType::float32 ? item_kernel_of_type<float>(p) : item_kernel_of_type<double>(p);
}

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

struct CpuDenseKernels final : DenseKernels {
  bool try_multiply(const Call& /*call*/, const Product& product) const override {
    if (product.count() == 1) return false;
    const Product p = product.m() > 1 && product.n() > 1 && lies_by_columns(product.c) ? transposed(product) : product;
    if (!suits_a_list(p)) return false;
    const ItemKernel kernel = item_kernel(p);
    parallel_ranges(p.count(), ceil_div(task_terms, p.m() * p.n() * p.k()),
                    [&](std::int64_t first, std::int64_t last) { kernel(p, first, last); });
    return true;
  }

  bool suits_a_list(const Product& p) const override {
    return p.n() <= small_order && p.k() <= small_order && p.m() <= 4 * small_order;
  }

  void multiply_each(const Call& /*call*/, std::span<const Product> products) const override {
    constexpr std::int64_t grain = task_terms / (small_order * small_order);
    parallel_ranges(std::ssize(products), grain, [&](std::int64_t first, std::int64_t last) {
      for (const Product& p : products.subspan(first, last - first)) item_kernel(p)(p, 0, 1);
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
}  // namespace gable::detail
