#pragma once

#include <gable/gable.hpp>

#include <vector>

#include "harness/data.hpp"
#include "harness/random.hpp"

// The sparse cases' matrices. Those that are given by reference are made once in a process.
namespace gable::bench {

struct Pattern {
  std::int64_t rows() const { return static_cast<std::int64_t>(offsets.size()) - 1; }

  std::vector<int> offsets;
  Vector<int> columns;  ///< on the CPU
  std::int64_t cols = rows();
};

enum class Stencil : std::uint8_t {
  faces,    ///< 7 points
  corners,  ///< 27 points
  upwind    ///< the 27 less the three at (+1, +1, any), so that the pattern is not symmetric
};

const Pattern& stencil(int side, Stencil points);
/// A directed graph of `n` nodes in which both a row's length and a column's popularity follow power laws.
const Pattern& power_law(int n);
/// Random points of a cube in k-d order, each joined to its nearest `neighbours`, with a dense block of `unknowns`.
Pattern mesh(int points, int neighbours, int unknowns);
/// Graph500's undirected Kronecker graph of 2^`scale` shuffled vertices, with `edges` for each.
Pattern kronecker(int scale, int edges = 16);
/// Rows of about `length` random columns within `reach` of the diagonal. `long_rows` of them have 200 times as many.
Pattern scattered(int rows, int cols, int length, int reach, int long_rows);

using PatternSource = std::function<const Pattern&()>;
/// A pattern that is made when its case runs, and kept until the next one is.
PatternSource made_by(std::function<Pattern()> make);
/// Of about `entries`.
PatternSource draw_pattern(Draw& draw, std::int64_t entries);

template <class T>
double sparse_bytes(const CsrMatrix<T>& a) {
  return (4.0 + sizeof(T)) * static_cast<double>(a.entries()) + 4.0 * static_cast<double>(a.rows());
}

template <class T>
CsrMatrix<T> random_sparse(const Pattern& pattern, Device device) {
  return CsrMatrix<T>::from_csr(pattern.rows(), pattern.cols, Vector<int>::from(pattern.offsets, device),
                                pattern.columns.to(device), random_vector<T>(pattern.columns.size(), device));
}

}  // namespace gable::bench
