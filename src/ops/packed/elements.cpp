#include "expr/evaluate.hpp"
#include "ops/packed/contiguous.hpp"
#include "runtime/fail.hpp"
#include "runtime/operands/shape.hpp"

// Packed matrices as stores of elements: sizes, positions, the diagonal, and copies to and from dense matrices.
namespace gable::detail {
namespace {

void require_fits(const PackedOperand& p, const Operand& a) {
  common_device("copy", {p.elements.device, a.device});
  if (!same_shape(a, dense_shape(p))) {
    fail<ShapeError>("copy: the packed matrix is {} and the dense one {}", shape_text(dense_shape(p)), shape_text(a));
  }
}

}  // namespace

int64_t packed_size(int64_t n) {
  if (n < 0 || n > int64_t{1} << 30) fail<ArgumentError>("a packed matrix cannot have {} rows", n);
  return packed_offset(n);
}

int64_t packed_order(int64_t size) {
  const auto n = static_cast<int64_t>(std::sqrt(2 * static_cast<double>(size)));
  if (packed_offset(n) != size) {
    fail<ShapeError>("a packed matrix has n (n + 1) / 2 elements, and {} is no such number", size);
  }
  return n;
}

int64_t packed_index(const PackedOperand& p, int64_t i, int64_t j) {
  if (i < 0 || j < 0 || i >= p.n || j >= p.n) {
    fail<IndexError>("element: ({}, {}) is outside a packed matrix of shape {}", i, j, shape_text(dense_shape(p)));
  }
  if (p.packing == Packing::triangular && (i == j ? p.unit : (j > i) != p.transposed)) {
    fail<IndexError>("element: ({}, {}) is always {} in this triangular matrix, and is not stored", i, j,
                     i == j ? 1 : 0);
  }
  return packed_offset(larger(i, j)) + smaller(i, j);
}

void pack(const Operand& a, const PackedOperand& p) {
  require_fits(p, a);
  require_distinct_elements("copy", p.elements);
  if (p.n == 0) return;
  const Call call("pack", a.device, 2 * p.elements.bytes());
  const Storage from = apart_from(p.transposed ? transposed(a) : a, p.elements);
  const ContiguousPacked to(p);
  call.routines<PackedRoutines>().pack(call, from.operand, {}, to);
  to.write_back();
}

Storage pack(const Operand& a) {
  if (a.rows() != a.cols())
    fail<ShapeError>("from_dense: a packed matrix is square, and this one is {}", shape_text(a));
  Storage elements = allocate(describe(a.type, 1, 1, 1, packed_size(a.rows())), a.device);
  pack(a, {elements.operand, a.rows()});
  return elements;
}

void unpack(const PackedOperand& p, const Operand& a) {
  require_fits(p, a);
  require_distinct_elements("copy", a);
  if (p.n == 0) return;
  const Call call("unpack", a.device, p.elements.bytes() + a.bytes());
  call.routines<PackedRoutines>().unpack(call, ContiguousPacked(p, &a), p.transposed ? transposed(a) : a);
}

Storage unpack(const PackedOperand& p) {
  Storage a = allocate(dense_shape(p), p.elements.device);
  unpack(p, a.operand);
  return a;
}

Storage diagonal_of(const PackedOperand& p) {
  Storage x = allocate(describe(p.elements.type, 1, 1, 1, p.n), p.elements.device);
  if (p.unit) {
    assign("diagonal", x.operand, number(p.elements.type, 1));
  } else if (p.n > 0) {
    const Call call("diagonal", p.elements.device, 2 * x.operand.bytes());
    call.routines<PackedRoutines>().read_diagonal(call, ContiguousPacked(p), x.operand);
  }
  return x;
}

void add_to_diagonal(const Term& values, const PackedOperand& p) {
  require_distinct_elements("add_to_diagonal", p.elements);
  const Storage x = allocate_scratch(describe(p.elements.type, 1, 1, 1, p.n), p.elements.device);
  const Call call("add_to_diagonal", p.elements.device, 3 * x.operand.bytes());
  assign("add_to_diagonal", x.operand, values);
  if (p.n == 0) return;
  const ContiguousPacked to(p);
  call.routines<PackedRoutines>().add_to_diagonal(call, x.operand, to);
  to.write_back();
}

void axpy(const Multiplier& alpha, const PackedOperand& p, const PackedOperand& q) {
  if (p.n != q.n) {
    fail<ShapeError>("axpy: the shapes {} and {} differ", shape_text(dense_shape(p)), shape_text(dense_shape(q)));
  }
  if (p.transposed != q.transposed) fail<ArgumentError>("axpy: one matrix is lower triangular and the other upper");
  if (!p.unit) return axpy(alpha, p.elements, q.elements);
  const Storage explicit_ones = pack(unpack({p.elements, p.n, p.packing, false, true}).operand);
  axpy(alpha, explicit_ones.operand, q.elements);
}

}  // namespace gable::detail
