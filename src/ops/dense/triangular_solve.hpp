#pragma once

#include "ops/dense/product.hpp"

// What the solves in place share.
namespace gable::detail {

/// b = a⁻¹ b, for a `b` of the library's own, which a failure may leave half written. `equilibrated` says that no pivot
/// which matters is near an end of the range.
void solve_triangle(const Call& call, const TriangularOperand& a, const Operand& b, bool equilibrated);

/// Runs `work`, which changes `output` in several steps. If one of them throws, `output` is put back as it was.
template <class Work>
void restoring_on_failure(const Operand& output, const Work& work) {
  const Storage before = scratch_like(output, output.type);
  assign(before.operand, leaf(output));
  const Term held = leaf(before.operand);
  try {
    work();
  } catch (...) {
    assign(output, held);
    throw;
  }
}

}  // namespace gable::detail
