#include "families/sparse.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/common.hpp"
#include "runtime/fail.hpp"

// Products of a sparse matrix and a dense one, or a vector.
namespace gable::detail {
namespace {

/// The most columns that a GPU's kernels write as well to a C that lies by columns.
constexpr std::int64_t narrow_product = 16;

/// For many columns. The kernels give a row of C to neighbouring threads, and move 16 bytes at a time where they can.
void multiply_by_rows(const Call& call, const Multiplier& alpha, const SparseRows& a, const Operand& b,
                      const Multiplier& beta, const Operand& c) {
  const std::int64_t cols = round_up(b.cols(), 16 / b.element_size);
  const Storage padded = allocate_scratch(describe(b.type, 2, 1, b.rows(), cols), b.device);
  const Storage product = allocate_scratch(describe(b.type, 2, 1, c.rows(), cols), b.device);
  assign(block(padded.operand, 0, 0, b.rows(), b.cols()), leaf(b));
  assign(block(padded.operand, 0, b.cols(), b.rows(), cols - b.cols()), number(b.type, 0));
  call.routines<SparseRoutines>().multiply(call,
                                           {*a.pattern, a.values.operand, padded.operand, product.operand, {1}, {0}});
  combine(alpha, block(product.operand, 0, 0, c.rows(), c.cols()), beta, c);
}

/// C = alpha A B + beta C, for matrices whose shapes fit.
void multiply_sparse(const char* operation, const Multiplier& alpha, const SparseOperand& a, const Operand& b,
                     const Multiplier& beta, const Operand& c) {
  require_one_type(operation, {a.type(), b.type, c.type});
  const Device device = common_device(operation, {a.device(), b.device, c.device});
  require_distinct_elements(operation, c);
  const ReadyMultiplier ready_alpha = ready(operation, alpha, device);
  const ReadyMultiplier ready_beta = ready(operation, beta, device);
  if (c.empty()) return;
  const Call call(
      operation, device,
      a.state->pattern->bytes() + a.state->values.operand.bytes() + b.bytes() + (ready_beta.is(0) ? 1 : 2) * c.bytes());
  if (a.entries() == 0 || ready_alpha.is(0)) return scale_output(beta, c);

  const SparseRows rows = in_rows(call, a);
  if (device.is_gpu() && c.cols() > narrow_product && c.col_stride() != 1)
    return multiply_by_rows(call, alpha, rows, b, beta, c);
  const Storage values = apart_from(rows.values.operand, c);
  // Each row of B is fetched many times, so one that is scattered is worth gathering once.
  const bool scattered = (b.cols() == 1 ? b.row_stride() : b.col_stride()) != 1;
  const Storage dense = scattered || b.conjugated ? scratch_copy(b) : apart_from(b, c);
  call.routines<SparseRoutines>().multiply(call,
                                           {*rows.pattern, values.operand, dense.operand, c, ready_alpha, ready_beta});
}

template <class A, class B>
void require_product_shapes(const char* operation, const A& a, const B& b, const Operand& c, bool all_matrices) {
  if (all_matrices && a.cols() == b.rows() && c.rank == 2 && c.rows() == a.rows() && c.cols() == b.cols()) return;
  fail<ShapeError>("{}: {} times {} does not give {}", operation, shape_text(a), shape_text(b), shape_text(c));
}

}  // namespace

void gemv(const Multiplier& alpha, const SparseOperand& a, const Operand& x, const Multiplier& beta, const Operand& y) {
  if (x.rank != 1 || y.rank != 1 || x.size() != a.cols() || y.size() != a.rows()) {
    fail<ShapeError>("gemv: {} times {} does not give {}", shape_text(a), shape_text(x), shape_text(y));
  }
  multiply_sparse("gemv", alpha, a, transposed(x), beta, transposed(y));
}

void gemm(const Multiplier& alpha, const SparseOperand& a, const Operand& b, const Multiplier& beta, const Operand& c) {
  require_product_shapes("gemm", a, b, c, b.rank == 2);
  multiply_sparse("gemm", alpha, a, b, beta, c);
}

void gemm(const Multiplier& alpha, const Operand& a, const SparseOperand& b, const Multiplier& beta, const Operand& c) {
  require_product_shapes("gemm", a, b, c, a.rank == 2);
  multiply_sparse("gemm", alpha, transposed(b), transposed(a), beta, transposed(c));
}

Storage matmul(const SparseOperand& a, const Operand& b) {
  const bool vector = b.rank == 1;
  const Operand columns = vector ? transposed(b) : b;
  if (b.rank > 2 || a.cols() != columns.rows()) {
    fail<ShapeError>("matmul: {} cannot multiply {}", shape_text(a), shape_text(b));
  }
  Storage c = allocate(describe(a.type(), b.rank, 1, vector ? 1 : a.rows(), vector ? a.rows() : b.cols()), a.device());
  multiply_sparse("matmul", {1}, a, columns, {0}, vector ? transposed(c.operand) : c.operand);
  return c;
}

Storage matmul(const Operand& a, const SparseOperand& b) {
  if (a.rank != 2 || a.cols() != b.rows())
    fail<ShapeError>("matmul: {} cannot multiply {}", shape_text(a), shape_text(b));
  Storage c = allocate(describe(b.type(), 2, 1, a.rows(), b.cols()), b.device());
  multiply_sparse("matmul", {1}, transposed(b), transposed(a), {0}, transposed(c.operand));
  return c;
}

}  // namespace gable::detail
