#pragma once

#include <span>

#include "expr/node.hpp"
#include "expr/pass_builder.hpp"

namespace gable::detail {

/// `assign`, under the name of the operation that it serves.
void assign(const char* operation, const Operand& to, const Term& value);

/// `given` in the type of `to`, and lying as it does. Throws unless it can be written there.
Term conformed(const char* operation, const Operand& to, const Term& given);

/// Uninitialized scratch storage of the type, shape and layout of `a`.
Storage scratch_like(const Operand& a);

/// The weight of the terms with each shared operand counted once, where a node's own figure counts it for each use. The
/// count stops once it is past `budget`.
int shared_weight(std::span<const Term> roots, int budget);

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
