#pragma once

#include "solvers/direct/elimination.hpp"

namespace gable::detail::direct {

/// For each column of a square pattern, a row of its own in which it has an entry; or -1 for as few as can be. It
/// prefers the diagonal, and then the larger `sizes`, of which there is one for each entry.
IndexList match_columns(const Lists& columns, const double* sizes);

}  // namespace gable::detail::direct
