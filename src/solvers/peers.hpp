#pragma once

#include <gable/detail/iterative.hpp>

#include <span>
#include <variant>

#include "solvers/magnitudes.hpp"

namespace gable::detail {

/// The processes that hold a system's other rows. Each call is made by all of them, and gives all the same bits.
class Peers {
 public:
  Peers(std::int64_t first_row, std::int64_t rows) : first_row(first_row), rows(rows) {}
  virtual ~Peers() = default;

  /// This process's rows of y = A x.
  virtual void multiply(const Operand& x, const Operand& y) const = 0;
  virtual bool is_hermitian() const = 0;
  /// Replaces each contiguous array with its sum over the processes.
  virtual void sum(std::span<const Operand> parts) const = 0;
  /// Of the vector whose rows here are `x`.
  virtual Term norm(const Term& x) const = 0;
  virtual bool any(bool here) const = 0;

  std::int64_t first_row;  ///< of this process
  std::int64_t rows;       ///< of the whole system
};

/// The square of A where a process's rows meet the same columns. A user's operator has none.
using DiagonalBlock = std::variant<std::monostate, Operand, SparseOperand>;

/// `b` and `x` are this process's rows.
GABLE_API SolveReport iterate_with_peers(IterativeMethod method, const Peers& peers, const DiagonalBlock& block,
                                         const Magnitudes& magnitudes, const Operand& b, const Operand& x,
                                         const SolveOptions& options);

}  // namespace gable::detail
