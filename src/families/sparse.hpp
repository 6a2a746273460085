#pragma once

#include "families/sparse_pattern.hpp"
#include "portable/coefficient.hpp"
#include "runtime/call.hpp"

namespace gable::detail {

/// C = alpha A B + beta C. A has entries. B and C are matrices with at least one column, and B's follow each other in
/// memory. Neither B nor the values overlap C. Of the operands, only the values may be conjugated.
struct SparseProduct {
  const SparsePattern& pattern;
  const Operand& values;
  Operand b;
  Operand c;
  Coefficient alpha;
  Coefficient beta;
  /// For a square A and a vector x: a back end that can do so at no cost leaves here numbers whose sum is xᴴAx.
  Storage* quadratic_parts = nullptr;
  /// Arrays that lie as C does, or null. Beta multiplies the first in place of C, and gamma times the second is added.
  const void *addend = nullptr, *second_addend = nullptr;
  double gamma = 0;
};

struct SparseRoutines : Routines {
  static constexpr const char* name = "sparse";

  virtual void multiply(const Call& call, const SparseProduct& product) const = 0;
};

}  // namespace gable::detail
