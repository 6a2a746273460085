#pragma once

#include "system.hpp"

namespace gable::cli {

/// How far one method came.
struct Attempt {
  std::string method;
  Matrix<double> x = {};
  /// The most that a column took. For a factorization, the steps of refinement.
  std::int64_t iterations = 0;
  double residual = 0;
  /// Why the method fell short, as a sentence; empty if it did not.
  std::string shortfall = {};
  /// Whether no other method is to be tried after a shortfall.
  bool conclusive = false;
  std::optional<double> rcond = {};
};

/// `method` is cg, bicgstab or gmres.
Attempt iterate(const System& system, const std::string& method, const Request& request);

/// `method` is cholesky, lu or qr, on a dense copy of a sparse A.
Attempt factor(const System& system, const std::string& method, const Request& request);

}  // namespace gable::cli
