#pragma once

#include <gable/distributed/fronts.hpp>

#include <variant>

#include "common/arrays.hpp"
#include "common/report.hpp"

// `solve` and `multiply` under an MPI launcher. Every matrix is split evenly by rows.
namespace gable::cli {

namespace split = detail::split;

using SplitMatrix = std::variant<split::DenseStorage, split::Sparse>;

/// What an argument names, before its type is settled: this rank's rows of a file, or a grid.
class SplitSource {
 public:
  SplitSource(const Request& request, const std::string& argument, const Communicator& world);

  detail::DType type() const { return file_ ? file_->local.type() : detail::DType::float64; }
  /// Of all ranks.
  detail::Operand shape() const;
  bool is_sparse() const { return !file_ || file_->local.structure == detail::Structure::sparse; }

  /// Reads the file again, as a vector.
  void read_as_vector() { read({.rank = 1}); }
  /// Gives the rows their type, and makes them dense if asked to.
  void convert(detail::DType type, bool dense = false);
  void require_finite() const;
  /// Of this rank's rows, after `convert`.
  DenseCopy dense_copy() const;
  /// Once, after `convert`. A vector becomes a column.
  SplitMatrix place(bool conjugate = false);

 private:
  void read(detail::Wanted wanted);

  const Request& request_;
  std::string argument_;
  const Communicator& world_;
  std::optional<split::HostRows> file_;
  std::optional<split::Sparse> grid_;
  std::int64_t side_ = 0;
};

split::RowsWriter open_split_output(const Request& request, const Communicator& world);
/// This rank's even share of a matrix that all ranks have.
split::DenseStorage own_share(const detail::Operand& whole, const Communicator& world);
/// The device of rank 0, the number of ranks and the transport.
Report report_on(const Communicator& world);

void solve_on_ranks(const Request& request, const Communicator& world);
void multiply_on_ranks(const Request& request, const Communicator& world);

}  // namespace gable::cli
