// Updates of rank 1, k and 2k.
#include "ops/dense/product.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

void add_outer_product(const char* operation, const Factor& alpha, const Operand& x, const Operand& y,
                       const Operand& a) {
  const Checked checked(operation, alpha, x, y, {1}, a);
  if (a.empty() || checked.alpha.is(0)) return;
  const Call call(operation, checked.device, x.bytes() + y.bytes() + 2 * a.bytes());
  Term outer = apply(Op::multiply, leaf(transposed(x)), leaf(y));
  assign(a, apply(Op::add, leaf(a), apply(Op::multiply, term_of(alpha, a.type), std::move(outer))));
}

/// `a` is a matrix or a vector.
void require_symmetric_output(const char* operation, const Operand& a, const Operand& c) {
  const std::int64_t n = as_matrix(a).rows();
  if (c.rows() == n && c.cols() == n) return;
  fail<ShapeError>("{}: an input of {} needs an output of {}x{}, not {}", operation, shape_text(a), n, n,
                   shape_text(c));
}

Part output_part(const char* operation, const TriangularOperand& c) {
  if (c.unit) fail<ArgumentError>("{}: an output cannot have a unit diagonal", operation);
  return part_of(c.triangle);
}

void update_rank_k(const char* operation, const Factor& alpha, const Operand& a, const Factor& beta, const Operand& c,
                   Part part) {
  require_symmetric_output(operation, a, c);
  multiply_operands(operation, alpha, as_matrix(a), transposed(as_matrix(a)), beta, c, part);
}

void syr2k_by_vendor(const VendorDoor& door, double alpha, const Operand& a, const Operand& b, double beta,
                     const BlasTriangle& c) {
  const Storage left = door.fitted(a);
  if (a.cols() == 1 && beta == 1) {
    const Storage right = door.fitted(b);
    return door.blas().syr2(door.call(), alpha, VendorDoor::vector(left.operand), VendorDoor::vector(right.operand), c);
  }
  const Storage right = door.fitted_like(b, left.operand);
  const BlasMatrix first = door.matrix(left.operand);
  BlasMatrix second = door.matrix(right.operand);
  // A contiguous row or column lies both ways.
  if (second.transposed != first.transposed) second.lead = door.matrix(transposed(right.operand)).lead;
  second.transposed = first.transposed;
  door.blas().syr2k(door.call(), alpha, first, second, beta, c);
}

void update_rank_2k(const Factor& alpha, const Operand& a, const Operand& b, const Factor& beta, const Operand& c,
                    Part part) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) {
    fail<ShapeError>("syr2k: the inputs' shapes differ: {} and {}", shape_text(a), shape_text(b));
  }
  require_symmetric_output("syr2k", a, c);
  const Checked checked("syr2k", alpha, a, b, beta, c);
  if (c.empty()) return;
  const Call call("syr2k", checked.device, a.bytes() + b.bytes() + c.bytes());
  if (a.empty() || checked.alpha.is(0)) return scale_part(call, checked.beta, c, part);

  const VendorDoor door(call);
  if (part != Part::all && on_host(checked.alpha, checked.beta) && door.takes(c) &&
      a.cols() <= door.limits().longest_sum && !door.shuns_syrk(a)) {
    const Storage left = apart_from(a, c), right = apart_from(b, c);
    return syr2k_by_vendor(door, checked.alpha.value, left.operand, right.operand, checked.beta.value,
                           door.triangle(c, part == Part::lower ? Triangle::lower : Triangle::upper));
  }
  // One general product is as much work as a triangle of two.
  const Storage half = scratch_like(c, c.type), sum = scratch_like(c, c.type);
  multiply(call, {{1}, a, transposed(b), {0}, half.operand});
  assign(sum.operand, apply(Op::add, leaf(half.operand), leaf(transposed(half.operand))));
  update(call, checked.alpha, sum.operand, checked.beta, c, part);
}

}  // namespace

void ger(const Factor& alpha, const Operand& x, const Operand& y, const Operand& a) {
  if (a.rows() != x.size() || a.cols() != y.size()) {
    fail<ShapeError>("ger: vectors of {} and {} do not fit a matrix of {}", x.size(), y.size(), shape_text(a));
  }
  add_outer_product("ger", alpha, x, y, a);
}

void syr(const Factor& alpha, const Operand& x, const Operand& c) {
  require_symmetric_output("syr", x, c);
  add_outer_product("syr", alpha, x, x, c);
}

void syr(const Factor& alpha, const Operand& x, const TriangularOperand& c) {
  update_rank_k("syr", alpha, x, {1}, c.matrix, output_part("syr", c));
}

void syrk(const Factor& alpha, const Operand& a, const Factor& beta, const Operand& c) {
  update_rank_k("syrk", alpha, a, beta, c, Part::all);
}

void syrk(const Factor& alpha, const Operand& a, const Factor& beta, const TriangularOperand& c) {
  update_rank_k("syrk", alpha, a, beta, c.matrix, output_part("syrk", c));
}

void syr2k(const Factor& alpha, const Operand& a, const Operand& b, const Factor& beta, const Operand& c) {
  update_rank_2k(alpha, a, b, beta, c, Part::all);
}

void syr2k(const Factor& alpha, const Operand& a, const Operand& b, const Factor& beta, const TriangularOperand& c) {
  update_rank_2k(alpha, a, b, beta, c.matrix, output_part("syr2k", c));
}

}  // namespace gable::detail
