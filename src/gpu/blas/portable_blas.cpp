// The BLAS family over Gable's own kernels: each routine's arguments as views.
#include <limits>

#include "gpu/blas/operations.hpp"

namespace gable::detail::gpu::blas {
namespace {

Operand as_stored(const Call& call, const BlasMatrix& a, std::int64_t count = 1) {
  return by_columns(call, a.type, a.data.address, a.stored_rows(), a.stored_cols(), a.lead, count, a.item_stride);
}

Operand as_used(const Call& call, const BlasMatrix& a, std::int64_t count = 1) {
  const Operand stored = as_stored(call, a, count);
  return !a.transposed ? stored : a.conjugated ? adjoint(stored) : transposed(stored);
}

Operand as_column(const Call& call, DType type, BlasVector x, std::int64_t size) {
  return transposed(by_columns(call, type, x.data.address, 1, size, x.stride));
}

Shaped as_symmetric(const Call& call, const BlasTriangle& a) {
  return {as_stored(call, a), part_of(a.stored), a.hermitian ? Diagonal::real : Diagonal::stored};
}

Shaped as_triangle(const Call& call, const BlasTriangle& a) {
  return {as_used(call, a), part_of(a.transposed ? flipped(a.stored) : a.stored),
          a.unit ? Diagonal::unit : Diagonal::stored};
}

// A matrix on the right is the same work transposed.
Operand on_left(Side side, const Operand& a) { return side == Side::left ? a : transposed(a); }
Shaped on_left(Side side, const Shaped& a) { return side == Side::left ? a : turned(a); }

/// The triangle of c = alpha a bᵀ + beta c, with bᴴ if c is Hermitian.
void update_triangle(const Call& call, Coefficient alpha, const Operand& a, const Operand& b, Coefficient beta,
                     const BlasTriangle& c) {
  multiply(call, {alpha, a, c.hermitian ? adjoint(b) : transposed(b), beta, as_stored(call, c), part_of(c.stored),
                  c.hermitian});
}

void update_twice(const Call& call, Coefficient alpha, const Operand& a, const Operand& b, Coefficient beta,
                  const BlasTriangle& c) {
  update_triangle(call, alpha, a, b, beta, c);
  if (c.hermitian) alpha.imag = -alpha.imag;
  update_triangle(call, alpha, b, a, {1}, c);
}

struct PortableBlas final : Blas {
  BlasLimits limits() const override {
    constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();
    return {.largest_index = endless,
            .longest_sum = 1 << 15,
            .longest_gemv = endless,
            .narrowest_syrk = 0,
            .narrowest_double_syrk = 0};
  }

  void gemm(const Call& call, std::int64_t count, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b,
            Coefficient beta, const BlasMatrix& c) const override {
    multiply(call, {alpha, as_used(call, a, count), as_used(call, b, count), beta, as_used(call, c, count), Part::all,
                    false, c.listed});
  }

  void gemv(const Call& call, Coefficient alpha, const BlasMatrix& a, BlasVector x, Coefficient beta,
            BlasVector y) const override {
    multiply_vector(call, alpha, {as_used(call, a), Part::all}, as_column(call, a.type, x, a.cols), beta,
                    as_column(call, a.type, y, a.rows));
  }

  void symm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b,
            Coefficient beta, const BlasMatrix& c) const override {
    multiply_symmetric(call, alpha, on_left(side, as_symmetric(call, a)), on_left(side, as_used(call, b)), beta,
                       on_left(side, as_used(call, c)));
  }

  void symv(const Call& call, Coefficient alpha, const BlasTriangle& a, BlasVector x, Coefficient beta,
            BlasVector y) const override {
    multiply_symmetric(call, alpha, as_symmetric(call, a), as_column(call, a.type, x, a.rows), beta,
                       as_column(call, a.type, y, a.rows));
  }

  void syrk(const Call& call, Coefficient alpha, const BlasMatrix& a, Coefficient beta,
            const BlasTriangle& c) const override {
    update_triangle(call, alpha, as_used(call, a), as_used(call, a), beta, c);
  }

  void syr(const Call& call, Coefficient alpha, BlasVector x, const BlasTriangle& c) const override {
    const Operand column = as_column(call, c.type, x, c.rows);
    update_triangle(call, alpha, column, column, {1}, c);
  }

  void syr2k(const Call& call, Coefficient alpha, const BlasMatrix& a, const BlasMatrix& b, Coefficient beta,
             const BlasTriangle& c) const override {
    update_twice(call, alpha, as_used(call, a), as_used(call, b), beta, c);
  }

  void syr2(const Call& call, Coefficient alpha, BlasVector x, BlasVector y, const BlasTriangle& c) const override {
    update_twice(call, alpha, as_column(call, c.type, x, c.rows), as_column(call, c.type, y, c.rows), {1}, c);
  }

  void trmm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    multiply_triangle(call, alpha, on_left(side, as_triangle(call, a)), on_left(side, as_used(call, b)));
  }

  void trsm(const Call& call, Side side, Coefficient alpha, const BlasTriangle& a, const BlasMatrix& b) const override {
    solve_triangle(call, alpha, on_left(side, as_triangle(call, a)), on_left(side, as_used(call, b)));
  }

  void trmv(const Call& call, const BlasTriangle& a, BlasVector x) const override {
    multiply_triangle(call, {1}, as_triangle(call, a), as_column(call, a.type, x, a.rows));
  }

  void trsv(const Call& call, const BlasTriangle& a, BlasVector x) const override {
    solve_triangle(call, {1}, as_triangle(call, a), as_column(call, a.type, x, a.rows));
  }
};

}  // namespace

const Blas& portable_blas() {
  static constexpr PortableBlas routines;
  return routines;
}

}  // namespace gable::detail::gpu::blas
