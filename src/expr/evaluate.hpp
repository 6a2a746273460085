#pragma once

#include "expr/node.hpp"
#include "expr/pass_builder.hpp"

namespace gable::detail {

/// `assign`, under the name of the operation that it serves.
void assign(const char* operation, const Operand& to, const Term& value);

/// The same value with a weight of `budget` at most. Parts that do not fit, and line operations, are computed first.
Term within_weight(const Term& term, int budget = pass_weight);

/// `value`, but for a vector's sake a batch's reduction by rows or columns as its values, item by item.
Term for_rank(const Term& value, int rank);

/// A leaf that holds the value.
Term materialized(const Term& term);

/// A softmax or log-softmax of `x`, from reductions and element-wise operations.
Term composed_softmax(LineOp op, const Term& x, Axes axes);

void run_pass(const char* operation, Device device, PassBuilder& builder);

}  // namespace gable::detail
