#include "ops/dense/triangular_solve.hpp"
#include "ops/packed/contiguous.hpp"
#include "runtime/fail.hpp"

// Products, solves and updates with packed matrices. Those with a vector have kernels of their own; those with a matrix
// unpack, which costs little beside their arithmetic.
namespace gable::detail {
namespace {

/// Up to this many columns, a product or a solve for each reads fewer bytes than unpacking moves.
constexpr int64_t few_columns = 4;

bool is_host_zero(const Multiplier& factor) { return !factor.term && factor.value == 0; }

/// Checks that `x` has one element for each row of `p`.
void require_vector(const char* operation, const PackedOperand& p, const Operand& x) {
  common_device(operation, {p.elements.device, x.device});
  if (x.size() != p.n) {
    fail<ShapeError>("{}: a vector of {} does not fit a packed matrix of shape {}", operation, x.size(),
                     shape_text(dense_shape(p)));
  }
}

/// Checks that `a` has one row, or one column, for each row of `p`.
void require_side(const char* operation, const PackedOperand& p, const Operand& a, Axis axis) {
  common_device(operation, {p.elements.device, a.device});
  if (a.shape[axis] != p.n) {
    fail<ShapeError>("{}: the {} of a matrix of shape {} do not fit a packed matrix of shape {}", operation,
                     axis == row_axis ? "rows" : "columns", shape_text(a), shape_text(dense_shape(p)));
  }
}

void require_product(const Operand& a, const Operand& b, const Operand& c) {
  if (c.rows() != a.rows() || c.cols() != b.cols()) {
    fail<ShapeError>("gemm: cannot multiply {} by {} into {}", shape_text(a), shape_text(b), shape_text(c));
  }
}

PackedOperand packed_transpose(PackedOperand p) {
  p.transposed = p.packing == Packing::triangular && !p.transposed;
  return p;
}

Storage unpacked(const PackedOperand& p) {
  Storage dense = allocate_scratch(dense_shape(p), p.elements.device);
  unpack(p, dense.operand);
  return dense;
}

TriangularOperand as_triangle(const PackedOperand& p, const Storage& dense) {
  return {dense.operand, p.transposed ? Triangle::upper : Triangle::lower, p.unit};
}

void rank_update(const char* operation, const Multiplier& alpha, const Operand& x, const Operand* y,
                 const PackedOperand& p) {
  require_vector(operation, p, x);
  if (y != nullptr) require_vector(operation, p, *y);
  require_distinct_elements(operation, p.elements);
  const ReadyMultiplier factor = ready(operation, alpha, x.device);
  if (p.n == 0 || factor.is(0)) return;
  const Call call(operation, x.device, 2 * p.elements.bytes());
  const Storage first =
      x.type == p.elements.type ? apart_from(x, p.elements) : evaluate(cast(leaf(x), p.elements.type), 1);
  const Storage second = y != nullptr ? apart_from(*y, p.elements) : Storage{};
  const ContiguousPacked to(p);
  call.routines<PackedRoutines>().update(call, factor, first.operand, y != nullptr ? &second.operand : nullptr, to);
  to.write_back();
}

/// C = alpha P B + beta C, once the shapes are checked.
void multiply_from_left(const Multiplier& alpha, const PackedOperand& p, const Operand& b, const Multiplier& beta,
                        const Operand& c) {
  common_device("gemm", {b.device, c.device});
  require_distinct_elements("gemm", c);
  const Call call("gemm", c.device, p.elements.bytes() + b.bytes() + c.bytes());
  if (c.cols() <= few_columns) {
    const ContiguousPacked matrix(p, &c);
    const Storage from = apart_from(b, c);
    for (int64_t j = 0; j < c.cols(); ++j) {
      gemv("gemm", alpha, matrix, select("col", from.operand, col_axis, j), beta, select("col", c, col_axis, j));
    }
  } else if (const Storage dense = unpacked(p); p.packing == Packing::triangular) {
    gemm(alpha, as_triangle(p, dense), b, beta, c);
  } else {
    gemm(alpha, dense.operand, b, beta, c);
  }
}

/// B = alpha P⁻¹ B, once the shapes are checked.
void solve_from_left(const Multiplier& alpha, const PackedOperand& p, const Operand& b) {
  require_distinct_elements("trsm", b);
  const Call call("trsm", b.device, p.elements.bytes() + 2 * b.bytes());
  if (b.cols() > few_columns) return trsm(alpha, as_triangle(p, unpacked(p)), b);
  const ContiguousPacked matrix(p, &b);
  restoring_on_failure(b, [&] {
    scale_output(alpha, b);
    for (int64_t j = 0; j < b.cols() && !is_host_zero(alpha); ++j) tpsv(matrix, select("col", b, col_axis, j));
  });
}

}  // namespace

void gemv(const char* operation, const Multiplier& alpha, const PackedOperand& p, const Operand& x,
          const Multiplier& beta, const Operand& y) {
  require_vector(operation, p, x);
  require_vector(operation, p, y);
  require_distinct_elements(operation, y);
  if (p.n == 0) return;
  const ReadyMultiplier a = ready(operation, alpha, y.device), b = ready(operation, beta, y.device);
  if (a.is(0)) return scale_output(beta, y);
  const Call call(operation, y.device, p.elements.bytes() + 2 * y.bytes());
  call.routines<PackedRoutines>().multiply(call, a, ContiguousPacked(p), x, b, y,
                                           overlaps(x, y) || overlaps(p.elements, y));
}

void tpsv(const PackedOperand& p, const Operand& x) {
  require_vector("tpsv", p, x);
  require_distinct_elements("tpsv", x);
  if (p.n == 0) return;
  const Call call("tpsv", x.device, p.elements.bytes() + 2 * x.bytes());
  call.routines<PackedRoutines>().solve(call, ContiguousPacked(p, &x), x);
}

void spr(const Multiplier& alpha, const Operand& x, const PackedOperand& p) {
  rank_update("spr", alpha, x, nullptr, p);
}

void spr2(const Multiplier& alpha, const Operand& x, const Operand& y, const PackedOperand& p) {
  rank_update("spr2", alpha, x, &y, p);
}

void gemm(const Multiplier& alpha, const PackedOperand& p, const Operand& b, const Multiplier& beta, const Operand& c) {
  require_side("gemm", p, b, row_axis);
  require_product(dense_shape(p), b, c);
  multiply_from_left(alpha, p, b, beta, c);
}

void gemm(const Multiplier& alpha, const Operand& a, const PackedOperand& p, const Multiplier& beta, const Operand& c) {
  require_side("gemm", p, a, col_axis);
  require_product(a, dense_shape(p), c);
  multiply_from_left(alpha, packed_transpose(p), transposed(a), beta, transposed(c));
}

Storage matmul(const PackedOperand& p, const Operand& b) {
  b.rank == 1 ? require_vector("matmul", p, b) : require_side("matmul", p, b, row_axis);
  Storage c = allocate(describe(b.type, b.rank, 1, b.rows(), b.cols()), b.device);
  b.rank == 1 ? gemv("matmul", {1}, p, b, {0}, c.operand) : gemm({1}, p, b, {0}, c.operand);
  return c;
}

Storage matmul(const Operand& a, const PackedOperand& p) {
  require_side("matmul", p, a, col_axis);
  Storage c = allocate(describe(a.type, 2, 1, a.rows(), a.cols()), a.device);
  gemm({1}, a, p, {0}, c.operand);
  return c;
}

void syrk(const Multiplier& alpha, const Operand& a, const Multiplier& beta, const PackedOperand& p) {
  require_side("syrk", p, a, row_axis);
  require_distinct_elements("syrk", p.elements);
  if (p.n == 0) return;
  const ReadyMultiplier scale = ready("syrk", beta, a.device);
  const Call call("syrk", a.device, a.bytes() + 2 * p.elements.bytes());
  const Storage product = allocate_scratch(dense_shape(p), a.device);
  syrk(alpha, a, {0}, TriangularOperand{product.operand, Triangle::lower});
  const ContiguousPacked to(p);
  call.routines<PackedRoutines>().pack(call, product.operand, scale, to);
  to.write_back();
}

void trsm(const Multiplier& alpha, const PackedOperand& p, const Operand& b) {
  require_side("trsm", p, b, row_axis);
  solve_from_left(alpha, p, b);
}

void trsm(const Multiplier& alpha, const Operand& b, const PackedOperand& p) {
  require_side("trsm", p, b, col_axis);
  solve_from_left(alpha, packed_transpose(p), transposed(b));
}

}  // namespace gable::detail
