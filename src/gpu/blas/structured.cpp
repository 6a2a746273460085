// Triangular and symmetric matrices are halved around general products, which so do nearly all of the arithmetic.
#include <gable/detail/term.hpp>
#include "gpu/blas/operations.hpp"

namespace gable::detail::gpu::blas {
namespace {

/// A triangle as two smaller ones and the rectangle that takes the `early` rows of an operand into the `late` ones.
struct Halved {
  Halved(const Shaped& whole, std::int64_t unit) : a(whole) {
    std::tie(early, late) = halves({0, a.matrix.rows()}, unit);
    if (a.part == Part::upper) std::swap(early, late);
  }

  Shaped triangle(Range range) const { return {piece_of(a.matrix, range, range), a.part, a.diagonal}; }
  Operand rectangle() const { return piece_of(a.matrix, late, early); }

  const Shaped& a;
  Range early{}, late{};
};

void apply_leaf(const Call& call, bool solves, Coefficient alpha, const Shaped& a, const Operand& b) {
  // Read backwards, an upper triangle is a lower one.
  const bool upper = a.part == Part::upper;
  const Operand l = upper ? reversed(reversed(a.matrix, row_axis), col_axis) : a.matrix;
  Kernel(call, "blas/leaf.cu", "apply_leaf", {{"T", b.type}})
      .launch({std::min(b.count() * ceil_div(b.cols(), leaf_threads), max_blocks), leaf_threads,
               std::size_t{leaf_elements} * b.element_size},
              LeafArguments{view_of(l), view_of(upper ? reversed(b, row_axis) : b), a.diagonal, alpha, b.count(),
                            b.cols(), static_cast<int>(b.rows()), solves, lies_by_columns(b)});
}

/// The mirror image of a symmetric or Hermitian matrix's `piece`.
Operand image_of(const Shaped& a, const Operand& piece) {
  return a.diagonal == Diagonal::real ? adjoint(piece) : transposed(piece);
}

}  // namespace

void multiply_symmetric(const Call& call, Coefficient alpha, const Shaped& a, const Operand& b, Coefficient beta,
                        const Operand& c) {
  if (c.cols() == 1) {
    multiply_vector(call, alpha, a, b, beta, c);
    return multiply_vector(call, alpha, {image_of(a, a.matrix), mirrored(a.part), Diagonal::zero}, b, {1}, c);
  }
  const std::int64_t largest_copy = call.tuning().portable.largest_copy;
  if (c.rows() <= largest_copy) {
    const Storage whole = fill_out(call, a.part == Part::lower ? a.matrix : image_of(a, a.matrix), a.diagonal, true);
    return multiply(call, {alpha, whole.operand, b, beta, c});
  }
  const Halved h(a, largest_copy);
  for (const Range half : {h.early, h.late})
    multiply_symmetric(call, alpha, h.triangle(half), rows_of(b, half), beta, rows_of(c, half));
  multiply(call, {alpha, h.rectangle(), rows_of(b, h.early), {1}, rows_of(c, h.late)});
  multiply(call, {alpha, image_of(a, h.rectangle()), rows_of(b, h.late), {1}, rows_of(c, h.early)});
}

void multiply_triangle(const Call& call, Coefficient alpha, const Shaped& a, const Operand& b) {
  if (b.rows() <= leaf_order) return apply_leaf(call, false, alpha, a, b);
  if (b.cols() == 1 && b.count() == 1) {
    const Storage x = scratch_by_columns(call, b.type, b.rows(), 1);
    assign(x.operand, leaf(b));
    return multiply_vector(call, alpha, a, x.operand, {0}, b);
  }
  const Halved h(a, leaf_order);
  multiply_triangle(call, alpha, h.triangle(h.late), rows_of(b, h.late));
  multiply(call, {alpha, h.rectangle(), rows_of(b, h.early), {1}, rows_of(b, h.late)});
  multiply_triangle(call, alpha, h.triangle(h.early), rows_of(b, h.early));
}

void solve_triangle(const Call& call, Coefficient alpha, const Shaped& a, const Operand& b) {
  if (b.rows() <= leaf_order) return apply_leaf(call, true, alpha, a, b);
  // The dense kernels take larger triangles, but one at a time.
  const auto& kernels = call.routines<DenseKernels>();
  const std::int64_t largest = b.count() == 1 ? kernels.largest_solve(call, b.type) : 0;
  if (b.rows() <= largest) {
    return kernels.solve(
        call, alpha,
        {a.matrix, a.part == Part::lower ? Triangle::lower : Triangle::upper, a.diagonal == Diagonal::unit}, b);
  }
  const Halved h(a, std::max<std::int64_t>(largest, leaf_order));
  solve_triangle(call, alpha, h.triangle(h.early), rows_of(b, h.early));
  multiply(call, {{-1}, h.rectangle(), rows_of(b, h.early), alpha, rows_of(b, h.late)});
  solve_triangle(call, {1}, h.triangle(h.late), rows_of(b, h.late));
}

}  // namespace gable::detail::gpu::blas
