#pragma once

#include <gable/detail/term.hpp>

// The functions of complex numbers that back ends lack, as formulas over the real functions that they have.
namespace gable::detail {

/// `op` of a complex `z`, or no term if back ends do that themselves.
Term composed(Op op, const Term& z);
Term composed(Op op, const Term& z, const Term& w);

}  // namespace gable::detail
