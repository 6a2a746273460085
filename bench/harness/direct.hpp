#pragma once

#include "harness/case.hpp"

namespace gable::bench {

enum class DirectStep : std::uint8_t { whole, refactor, solve };

/// Sparse Cholesky beside CHOLMOD's, which runs on the host over OpenBLAS, with its own choice of ordering.
Register::Body cholesky_case(const std::function<CsrMatrix<double>()>& make, DirectStep step);

}  // namespace gable::bench
