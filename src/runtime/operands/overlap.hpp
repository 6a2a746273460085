#pragma once

#include <gable/detail/operand.hpp>

namespace gable::detail {

/// Whether two arrays may share a byte. Exact for blocks, rows, columns and other regular views of one array; where
/// the search would be long, the answer is yes.
bool overlaps(const Operand& a, const Operand& b);

/// Whether each element of `a` is the element of `b` at the same position.
bool identical(const Operand& a, const Operand& b);

/// Throws ArgumentError if two positions of an output are one element.
void require_distinct_elements(const char* operation, const Operand& output);

}  // namespace gable::detail
