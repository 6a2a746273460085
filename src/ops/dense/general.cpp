// Products of matrices with no structure, alone or in batches.
#include "ops/dense/product.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// The vectors of a gemv as columns: a matrix holds one for each item.
Operand items_of_columns(const Operand& vectors) {
  if (vectors.rank == 1) return transposed(vectors);
  Operand batch = vectors;
  std::rotate(batch.shape, batch.shape + 1, batch.shape + 3);
  std::rotate(batch.strides, batch.strides + 1, batch.strides + 3);
  return with_rank(batch, 3);
}

}  // namespace

void gemm(const Multiplier& alpha, const Operand& a, const Operand& b, const Multiplier& beta, const Operand& c) {
  if (!conforms(a, b, c)) fail_product("gemm", a, b, c);
  multiply_operands("gemm", alpha, a, b, beta, c);
}

void gemv(const Multiplier& alpha, const Operand& a, const Operand& x, const Multiplier& beta, const Operand& y) {
  const Operand b = items_of_columns(x), c = items_of_columns(y);
  if (!conforms(a, b, c)) fail_product("gemv", a, x, y);
  multiply_operands("gemv", alpha, a, b, beta, c);
}

Storage matmul(const Operand& a, const Operand& b) {
  const Operand shape =
      b.rank == 1 ? describe(a.type, 1, 1, 1, a.rows())
                  : describe(a.type, std::max(a.rank, b.rank), a.rank == 3 ? a.count() : b.count(), a.rows(), b.cols());
  if (!conforms(a, as_matrix(b), as_matrix(shape))) {
    fail<ShapeError>("matmul: cannot multiply {} by {}", shape_text(a), shape_text(b));
  }
  Storage c = allocate(shape, common_device("matmul", {a.device, b.device}));
  multiply_operands("matmul", {1}, a, as_matrix(b), {0}, as_matrix(c.operand));
  return c;
}

}  // namespace gable::detail
