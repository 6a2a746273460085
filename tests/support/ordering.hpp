#pragma once

#include <gable/ordering.hpp>

#include "support/checks.hpp"

namespace gable::test {

/// Whether `values` and `indices` hold, bit for bit, the first of each line of `given` by std::stable_sort. One with no
/// data is not checked.
testing::AssertionResult is_in_order(const detail::Operand& given, Per per, Order order, const detail::Operand& values,
                                     const detail::Operand& indices);

/// Whether each query has the points that a plain loop in higher precision ranks first, and their distances.
testing::AssertionResult are_nearest(const Reference& queries, const Reference& points, const detail::Array& distances,
                                     const detail::Array& rows);

}  // namespace gable::test
