#pragma once

#include <gable/distributed/array.hpp>
#include <gable/sparse/csr_matrix.hpp>

namespace gable {

/// A sparse matrix whose rows are split over ranks. It never changes, and copies share it. A product sends each rank
/// only the elements of the other operand that its entries refer to.
template <class T>
class Distributed<CsrMatrix<T>> {
 public:
  using value_type = T;

  /// Copies each rank's rows, from any device. They have all of the matrix's columns. What the matrix multiplies is
  /// split by `cols`: by default as the rows are if it is square, and otherwise evenly.
  Distributed(const Communicator& world, const CsrMatrix<T>& rows)
      : matrix_(Partition::from_local_rows(world, rows.rows()), operand_of(rows)) {}
  Distributed(const Communicator& world, const CsrMatrix<T>& rows, const Partition& cols)
      : matrix_(Partition::from_local_rows(world, rows.rows()), operand_of(rows), &cols) {}
  explicit Distributed(detail::split::Sparse matrix) : matrix_(std::move(matrix)) {}

  // These involve no other rank.

  const Partition& partition() const { return matrix_.rows(); }
  const Partition& col_partition() const { return matrix_.cols(); }
  std::int64_t rows() const { return partition().rows(); }
  std::int64_t cols() const { return col_partition().rows(); }
  /// Of all ranks.
  std::int64_t entries() const { return matrix_.entries(); }
  Device device() const { return partition().communicator().device(); }

  /// An ordinary view of the entries in this rank's rows and its own columns, which count from its first.
  SparseView<T> diagonal_block() const& { return SparseView<T>(matrix_.diagonal_block()); }
  void diagonal_block() const&& = delete;
  /// A copy of this rank's rows, with all columns.
  CsrMatrix<T> local_rows() const { return CsrMatrix<T>(matrix_.local_rows(device())); }

  friend const detail::split::Sparse& split_of(const Distributed& a) { return a.matrix_; }

 private:
  detail::split::Sparse matrix_;
};

/// The 7-point Laplacian of an n×n×n grid, split evenly.
template <detail::Real T>
Distributed<CsrMatrix<T>> poisson(std::int64_t n, const Communicator& world) {
  return Distributed<CsrMatrix<T>>(detail::split::poisson(detail::dtype_of<T>, n, world));
}

/// A copy of the transpose, whose rows are split as the columns of `a` are.
template <class T>
Distributed<CsrMatrix<T>> transpose(const Distributed<CsrMatrix<T>>& a) {
  return Distributed<CsrMatrix<T>>(detail::split::transpose(split_of(a)));
}

/// The rows of `b` are split as the columns of `a` are.
template <class T>
Distributed<CsrMatrix<T>> matmul(const Distributed<CsrMatrix<T>>& a, const Distributed<CsrMatrix<T>>& b) {
  return Distributed<CsrMatrix<T>>(detail::split::matmul(split_of(a), split_of(b)));
}

}  // namespace gable
