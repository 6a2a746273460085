#pragma once

#include <optional>
#include <vector>

#include "solvers/method.hpp"

// Smoothed aggregation (Vaněk, Mandel and Brezina, 1996). Each level's matrix is scaled to a diagonal of ones, which
// makes Jacobi's smoother a polynomial, and brings any coefficients within the range of single precision. The cycle
// runs in that. The coarse matrices are summed in the matrix's own, since they hold its smallest eigenvalues.
namespace gable::detail::amg {

using krylov::Formula;

/// float32 or complex64.
inline DType single_type(DType type) { return is_complex(type) ? DType::complex64 : DType::float32; }

/// What makes a diagonal of ones of `left` A `right`, as vectors of A's type.
struct Scales {
  Storage left, right;
};

struct Level {
  Csr a;
  Csr prolongator, restrictor;  ///< to and from the next level; the second is the adjoint of the first but for scales
  int vectors = 1;              ///< the next level's unknowns for each aggregate, whose rows have the same columns
  double radius = 0;            ///< about the largest eigenvalue of `a`, and no less
};

struct Hierarchy {
  Scales scales;  ///< of the finest level
  std::vector<Level> levels;
  /// If the last level is small, its pseudo-inverse is their product. Otherwise it is only smoothed.
  Storage expansion, projection;
  double drift = 0;  ///< how far the finest matrix has moved since the prolongators were made
};

/// The near null space of a level, with a vector in each column. With no data, it is a constant for each unknown of a
/// node.
struct SmoothVectors {
  Storage vectors;
  std::int64_t block_size;
};

/// It takes the prolongators of an `earlier` hierarchy of the same pattern if they still suit the values.
Hierarchy build_hierarchy(const Call& call, const SparseOperand& a, const SmoothVectors& smooth,
                          const Hierarchy* earlier);

/// z ≈ A⁻¹ r, as for `Operator::apply`.
void run_cycle(const Hierarchy& hierarchy, const Operand& r, const Operand& z);

/// `left` A `right` in `type`. A scale with no data is ones. `sums`, if it has data, gets the magnitudes of each row.
Csr scaled_matrix(const Call& call, const SparseOperand& a, DType type, const Operand& left, const Operand& right,
                  const Operand& sums = {});

/// An estimate of the largest eigenvalue of `a` that is safe to smooth with, and at most `bound`.
double spectral_radius(const Csr& a, double bound);

/// The nodes of a level in groups, each of which becomes a node of the next.
struct Aggregates {
  std::int64_t count;
  Storage of_node;    ///< int32; `count` for a node that is in none
  Storage strengths;  ///< of the entries, if a node is one unknown
  Storage offsets, members;
};

/// `smooth` is in the scaled level's terms, here and below.
Aggregates find_aggregates(const Call& call, const Csr& a, const SmoothVectors& smooth);

/// Makes a level's prolongator, and the smooth vectors of the next.
class Prolongation {
 public:
  /// It overwrites the vectors.
  Prolongation(const Call& call, const Level& level, const Aggregates& aggregates, const SmoothVectors& smooth);

  /// Nothing if it would have more than `most_entries`.
  std::optional<Csr> matrix(bool smoothed, std::int64_t most_entries) const;

  SmoothVectors coarse;

 private:
  Csr scalar_matrix(bool smoothed) const;
  void factor_aggregates();

  const Call& call_;
  const Level& level_;
  const Aggregates& aggregates_;
  const SmoothVectors& smooth_;
  std::optional<Csr> tentative_;  ///< unless a node is one unknown, with one vector
};

}  // namespace gable::detail::amg
