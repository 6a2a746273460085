#pragma once

#include "common/attempts.hpp"

// `solve` by a factorization of a dense matrix that one device holds.
namespace gable::cli {

/// `method` is cholesky, lu or qr, and only the last takes a matrix that is not square.
Attempt solve_directly(const detail::Operand& a, const detail::Operand& b, const std::string& method,
                       const Request& request);

/// The rcond of a matrix that is not wide, with its columns scaled to about one size. It may be given as its R.
double rcond_of_columns(const detail::Operand& a);

/// Whether a matrix of this rcond, once scaled, so clearly has full rank that a plain QR solves for it.
constexpr bool has_clear_rank(double rcond) { return rcond > 1e-7; }

}  // namespace gable::cli
