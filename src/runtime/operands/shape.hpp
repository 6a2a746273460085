#pragma once

#include <gable/detail/operand.hpp>

namespace gable::detail {

/// Well under 2⁶³, so that sums of a few offsets cannot overflow.
inline constexpr double max_array_bytes = 0x1p60;

/// Throws ArgumentError for a negative size, and MemoryError for more than `max_array_bytes`.
void require_valid_shape(const char* operation, const Operand& a);

/// `a` with the strides of an owner. `leading` is `Placement::stride`.
Operand laid_out(Operand a, Layout layout = Layout::row_major, std::int64_t leading = 0);

inline bool same_shape(const Operand& a, const Operand& b) {
  return a.count() == b.count() && a.rows() == b.rows() && a.cols() == b.cols();
}

}  // namespace gable::detail
