#pragma once

#include <gable/detail/storage.hpp>
#include <gable/detail/term.hpp>

#include <utility>

namespace gable::detail {

/// A reduction that starts at once. Returning `reduce(..., Statement())` would lose the result if that destructor
/// threw, since clang does not then destroy a value that it has already returned.
inline Term reduce_now(Reducer reducer, Term a, Axes axes, double ddof = 0) {
  const Statement statement;
  Term result = reduce(reducer, std::move(a), axes, statement, ddof);
  settle();
  return result;
}

}  // namespace gable::detail
