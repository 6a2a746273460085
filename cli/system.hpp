#pragma once

#include <gable/iterative.hpp>
#include <gable/sparse.hpp>

#include "commands.hpp"

namespace gable::cli {

/// A X = B on the default device, with A sparse or dense as its file had it, and every number finite.
class System {
 public:
  explicit System(const Request& request);

  std::int64_t rows() const { return is_sparse_ ? sparse_.rows() : dense_.rows(); }
  std::int64_t cols() const { return is_sparse_ ? sparse_.cols() : dense_.cols(); }
  bool is_sparse() const { return is_sparse_; }

  /// Calls `use` with A.
  template <class Use>
  auto with_matrix(const Use& use) const {
    return is_sparse_ ? use(sparse_) : use(dense_);
  }
  /// A, which is expanded into `scratch` if it is sparse.
  MatrixView<const double> as_dense(Matrix<double>& scratch) const {
    return is_sparse_ ? scratch = sparse_.to_dense() : dense_;
  }
  const Matrix<double>& b() const { return b_; }
  /// Whether B came as a vector or not at all, so that X goes back as a vector.
  bool has_vector() const { return has_vector_; }

  /// Whether A is symmetric with a positive diagonal, as a positive definite matrix is.
  bool may_be_definite() const;

  /// B − A X.
  Matrix<double> remainder(const Matrix<double>& x) const;
  /// The largest ‖b − Ax‖/‖b‖ of the columns. Where b is 0, ‖Ax‖.
  double residual(const Matrix<double>& x) const;

 private:
  void read_matrix(const Request& request);
  void read_right_side(const Request& request);

  bool is_sparse_ = true;
  bool has_vector_ = true;
  CsrMatrix<double> sparse_;
  Matrix<double> dense_;
  Matrix<double> b_;
};

}  // namespace gable::cli
