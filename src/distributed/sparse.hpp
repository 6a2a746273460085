#pragma once

#include "distributed/dense.hpp"

namespace gable::detail::split {

/// An entry of any type, as it travels between hosts.
struct Entry {
  std::int64_t row;
  std::int64_t col;
  alignas(8) char value[16];
};

/// Appends the entries of a matrix whose first row and column are these of the whole.
void append_entries(std::vector<Entry>& entries, const Contents& a, std::int64_t first_row, std::int64_t first_col);
Csr to_csr(const std::vector<Entry>& entries, DType type, std::int64_t rows, std::int64_t cols, Device device);

/// A rank's rows are kept in two parts: the entries in its own columns, and those in other ranks' columns, its ghosts.
struct SparseState {
  /// Rows that have ghosts, with a column for each ghost.
  struct Band {
    RowRange rows;
    Csr matrix;
  };
  struct Neighbour {
    int rank;
    RowRange part;  ///< of `ghosts` or of `requested`
  };

  Partition rows;
  Partition cols;
  std::int64_t serial = 0;   ///< tells it from the communicator's other sparse matrices
  std::int64_t entries = 0;  ///< of all ranks
  Csr own{};
  std::vector<Band> bands = {};
  std::vector<std::int64_t> ghosts = {};  ///< ascending
  std::vector<Neighbour> suppliers = {};
  Storage requested = {};  ///< the rows of the other operand that each customer needs, counted from this rank's first
  std::vector<Neighbour> customers = {};

  std::string claim() const { return fmt::format("sparse matrix number {}", serial); }
  /// The entries in the ghosts' columns, row by row, with the indices of the whole matrix.
  std::vector<Entry> ghost_entries() const;
  /// All of this rank's entries, likewise but in no order.
  std::vector<Entry> all_entries() const;
};

/// C = alpha A B + beta C for this rank's rows, unchecked, inside `together`.
void multiply_with_ghosts(const Multiplier& alpha, const SparseState& a, const Operand& b, const Multiplier& beta,
                          const Operand& c);

}  // namespace gable::detail::split
