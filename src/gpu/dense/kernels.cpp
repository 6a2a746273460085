#include <vector>

#include "gpu/blas/operations.hpp"
#include "gpu/chain.hpp"
#include "gpu/dense/launch.hpp"

namespace gable::detail::gpu::dense {
namespace {

/// Whether gemv.cu can take the matrix. It has one block for 2 rows at least.
bool suits_gemv(const Product& p) {
  if (p.hermitian()) return false;  // its rounding would leave xᴴx an imaginary part
  return computing_type(p.a.type) == computing_type(p.c.type) && p.a.col_stride() == 1 && p.m() <= max_blocks;
}

/// Whether the portable BLAS can take a real product as it is.
bool suits_portable_blas(const Product& p) {
  const auto has_lines = [](const Operand& x) { return x.row_stride() == 1 || x.col_stride() == 1; };
  return p.a.type == p.c.type && p.alpha.pointer == nullptr && p.beta.pointer == nullptr && has_lines(p.a) &&
         has_lines(p.b) && has_lines(p.c);
}

std::size_t solve_bytes(int order, DType type) { return size_of(type) * order * (solve_pitch(order) + 1); }

struct GpuDenseKernels final : DenseKernels {
  bool try_multiply(const Call& call, const Product& product) const override {
    const Product p = product.m() >= product.n() ? product : transposed(product);
    switch (choose_method(call, p)) {
      case ProductMethod::batched:
        return multiply_batched(call, p);
      case ProductMethod::tall:
        return multiply_tall(call, p);
      case ProductMethod::inner:
        multiply_inner(call, p);
        return true;
      case ProductMethod::squares:
        multiply_in_squares(call, p);
        return true;
      case ProductMethod::gram:
        if (p.gram) multiply_gram(call, p);
        return p.gram;
      case ProductMethod::portable:
        if (suits_portable_blas(p)) blas::multiply(call, {p.alpha, p.a, p.b, p.beta, p.c, p.part});
        return suits_portable_blas(p);
      case ProductMethod::gemv:
        if (suits_gemv(p)) multiply_vector(call, p);
        return suits_gemv(p);
      default:
        return false;
    }
  }

  bool suits_a_list(const Product& p) const override {
    // A block takes about as long over this many terms as a few dozen launches do.
    constexpr std::int64_t most_terms = 1 << 21;
    return round_up(p.m(), square_side) * round_up(p.n(), square_side) <= most_terms / p.k();
  }

  void multiply_each(const Call& call, std::span<const Product> products) const override {
    std::vector<ListedProduct> listed;
    listed.reserve(products.size());
    for (const Product& p : products) {
      listed.push_back({strided(p.a), strided(p.b), strided(p.c), static_cast<int>(p.m()), static_cast<int>(p.n()),
                        static_cast<int>(p.k()), p.a.conjugated, p.b.conjugated});
    }
    const Buffer on_device = call.scratch(listed.size() * sizeof(ListedProduct));
    call.upload(on_device.data(), listed.data(), listed.size() * sizeof(ListedProduct));
    const Product& first = products.front();
    const std::int64_t count = std::ssize(listed);
    Kernel(call, "dense/list.cu", "multiply_listed", {{"T", first.a.type}, {"Out", first.c.type}})
        .launch({std::min(count, max_blocks), 64},
                ListArguments{static_cast<ListedProduct*>(on_device.data()), count, first.alpha, first.beta});
  }

  bool try_solve(const Call& call, Coefficient alpha, const TriangularOperand& a, const Operand& b) const override {
    constexpr std::int64_t most_columns = 8;
    if (is_complex(b.type) || b.cols() > most_columns) return false;
    const auto [l, x] = as_lower(a, b);
    const Kernel kernel(call, "dense/chained.cu", "solve_chained", {{"T", b.type}, {"by_columns", lies_by_columns(l)}});
    launch_chain(call, kernel,
                 ChainedArguments{strided(l), strided(x), alpha, {b.rows(), static_cast<int>(b.cols()), a.unit}},
                 b.element_size);
    return true;
  }

  std::int64_t largest_solve(const Call& call, DType type) const override {
    int order = call.tuning().dense.largest_solve / (is_complex(type) ? 2 : 1);
    while (solve_bytes(order, type) > card(call).shared_bytes) order /= 2;
    return order;
  }

  void solve(const Call& call, Coefficient alpha, const TriangularOperand& a, const Operand& b) const override {
    const auto [l, x] = as_lower(a, b);
    const int n = static_cast<int>(b.rows()), order = round_up(n, 32);
    const std::size_t shared_bytes = solve_bytes(order, b.type);
    const Kernel kernel(call, "dense/solve.cu", "solve_lower", {{"T", b.type}, {"order", order}});
    const std::int64_t blocks =
        std::min(ceil_div(b.cols(), solve_columns), std::int64_t{32} * card(call).multiprocessors);
    kernel.launch({blocks, solve_threads, shared_bytes},
                  SolveArguments{strided(l), strided(x), b.cols(), alpha, n, a.unit, lies_by_columns(l), l.conjugated});
  }

  void update_part(const Call& call, Coefficient alpha, const Operand& x, Coefficient beta, const Operand& c,
                   Part part) const override {
    const std::int64_t squares = ceil_div(c.rows(), square_side);
    Kernel(call, "dense/triangle.cu", "update_triangle", {{"From", x.type}, {"To", c.type}})
        .launch({std::min(squares * squares, max_blocks), 256},
                TriangleArguments{strided(x), c.rows(), part, {strided(c), alpha, beta}, x.conjugated});
  }
};

const Provide<DenseKernels, GpuDenseKernels> provide_dense_kernels;

}  // namespace
}  // namespace gable::detail::gpu::dense
