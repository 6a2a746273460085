#pragma once

#include "families/packed.hpp"
#include "ops/operands.hpp"

namespace gable::detail {

/// The n×n array that `p` stands for, with no elements.
inline Operand dense_shape(const PackedOperand& p) { return describe(p.elements.type, 2, 1, p.n, p.n); }

/// A packed matrix as back ends take it: itself, or a copy if it is strided or lies under `output`.
class ContiguousPacked : public PackedOperand {
 public:
  explicit ContiguousPacked(const PackedOperand& p, const Operand* output = nullptr)
      : PackedOperand(p), original_(p.elements) {
    if (is_contiguous(elements) && (output == nullptr || !overlaps(elements, *output))) return;
    copy_ = scratch_copy(elements);
    elements = copy_.operand;
  }

  /// Hands any changes to the original.
  void write_back() const {
    if (elements.data != original_.data) transfer("copy", original_, elements);
  }

 private:
  Operand original_;
  Storage copy_;
};

}  // namespace gable::detail
