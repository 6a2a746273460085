// The vector routines: BLAS's checks in front of the expression layer, which does the work.
#include <gable/expression_operands.hpp>

#include "expr/node.hpp"
#include "ops/dense/product.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// Unlike expressions, these routines do not broadcast.
void require_alike(const char* operation, const Operand& x, const Operand& y) {
  if (x.rank != y.rank || !std::ranges::equal(x.shape, y.shape)) {
    fail<ShapeError>("{}: the shapes differ: {} and {}", operation, shape_text(x), shape_text(y));
  }
  common_device(operation, {x.device, y.device});
}

/// |x|, which to BLAS is |re| + |im|.
Term blas_sizes(const Operand& x) {
  if (!is_complex(x.type)) return apply(Op::abs, leaf(x));
  const Term z = leaf(x);
  return apply(Op::add, apply(Op::abs, apply(Op::real, z)), apply(Op::abs, apply(Op::imag, z)));
}

}  // namespace

Term asum(const Operand& x) { return reduce(Reducer::sum, blas_sizes(x), all_axes); }

Term dot(const Operand& x, const Operand& y, bool conjugates) {
  require_alike(conjugates ? "dot" : "dotu", x, y);
  return reduce(Reducer::sum, apply(Op::multiply, leaf(conjugates ? conjugated(x) : x), leaf(y)), all_axes);
}

Term dot(const Term& x, const Term& y) {
  require_alike("dot", x.shape(), y.shape());
  const auto plain = [](const Term& a) { return moved_to(a, last_axes(a->rank())); };
  return reduce(Reducer::sum, apply(Op::multiply, apply(Op::conj, plain(x)), plain(y)), all_axes);
}

Term iamax(const Operand& x) {
  if (x.empty()) fail<ShapeError>("iamax: the vector has no elements");
  return reduce(Reducer::argmax, blas_sizes(x), all_axes);
}

void scal(const Multiplier& alpha, const Operand& x) {
  const Checked checked("scal", alpha, x, x, {0}, x);
  const Call call("scal", checked.device, 2 * x.bytes());
  assign(x, apply(Op::multiply, term_of(alpha, x.type), leaf(x)));
}

void axpy(const Multiplier& alpha, const Operand& x, const Operand& y) {
  require_alike("axpy", x, y);
  const Checked checked("axpy", alpha, x, x, {1}, y);
  if (checked.alpha.is(0)) return;
  const Call call("axpy", checked.device, 3 * y.bytes());
  assign(y, apply(Op::add, apply(Op::multiply, term_of(alpha, y.type), leaf(x)), leaf(y)));
}

void copy(const Operand& x, const Operand& y) {
  require_alike("copy", x, y);
  require_distinct_elements("copy", y);
  const Call call("copy", y.device, x.bytes() + y.bytes());
  assign(y, x.type == y.type ? leaf(x) : cast(leaf(x), y.type));
}

}  // namespace gable::detail
