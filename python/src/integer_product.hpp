#pragma once

#include "arguments.hpp"

namespace gable::python {

/// C = A B for dense integers or masks of one type, exact but that it wraps around, as NumPy's does.
void multiply_integers(const Operand& a, const Operand& b, const Operand& c);

/// Throws OverflowError unless float64 holds every sum in the product of two dense or sparse matrices of integers.
void require_exact_in_float64(const Matrix& a, const Matrix& b);

}  // namespace gable::python
