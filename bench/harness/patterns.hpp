#pragma once

#include <gable/gable.hpp>

#include <vector>

#include "harness/data.hpp"

// The sparse cases' matrices. Each pattern is made once in a process.
namespace gable::bench {

struct Pattern {
  std::int64_t rows() const { return static_cast<std::int64_t>(offsets.size()) - 1; }

  std::vector<int> offsets;
  Vector<int> columns;  ///< on the CPU
};

enum class Stencil : std::uint8_t {
  faces,    ///< 7 points
  corners,  ///< 27 points
  upwind    ///< the 27 less the three at (+1, +1, any), so that the pattern is not symmetric
};

const Pattern& stencil(int side, Stencil points);
/// A directed graph of `n` nodes in which both a row's length and a column's popularity follow power laws.
const Pattern& power_law(int n);

template <class T>
CsrMatrix<T> random_sparse(const Pattern& pattern, Device device) {
  return CsrMatrix<T>::from_csr(pattern.rows(), pattern.rows(), Vector<int>::from(pattern.offsets, device),
                                pattern.columns.to(device), random_vector<T>(pattern.columns.size(), device));
}

}  // namespace gable::bench
