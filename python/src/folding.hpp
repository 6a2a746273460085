#pragma once

#include "strided.hpp"

namespace gable::python {

/// How arrays that broadcast to one shape become operands. Axes that run on from each other in all of them merge into
/// one. If more are left than an operand has, the host loops over the shortest, so nothing is copied.
class Folding {
 public:
  /// The axes are taken in `order`, outermost first. One that is `marked` never merges with one that is not.
  Folding(Extents shape, const std::vector<Strided>& arrays, const std::vector<int>& order,
          std::vector<bool> marked = {}, int most_axes = operand_ndim);

  bool is_one_pass() const { return looped_.empty(); }
  /// Goes to the next pass. False after the last.
  bool advance();

  /// What this pass has of one of the arrays.
  detail::Operand operand_of(const Strided& a) const;
  /// The operand's axes that are made of marked ones, as bits. If all that are marked have one element, it is an axis
  /// of extent 1.
  unsigned marked_axes() const;
  /// An operand of the one pass's shape with the axes apart again. Where it has one element, so has each of them.
  Strided unfolded(const detail::Operand& a) const;

 private:
  struct Run {
    std::vector<int> axes;  ///< outermost first
    std::int64_t extent = 1;
    bool marked = false;
    std::int64_t index = 0;  ///< of one that the host loops over
  };

  Extents shape_;
  std::vector<Run> runs_, looped_;
};

}  // namespace gable::python
