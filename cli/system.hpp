#pragma once

#include "common/arrays.hpp"
#include "common/attempts.hpp"

namespace gable::cli {

/// A X = B on the default device, in float64 or complex128, with A sparse or dense as its file had it, and every number
/// finite.
class System {
 public:
  explicit System(const Request& request);

  std::int64_t rows() const { return is_sparse_ ? sparse_.rows() : dense_.operand.rows(); }
  std::int64_t cols() const { return is_sparse_ ? sparse_.cols() : dense_.operand.cols(); }
  detail::DType type() const { return b().type; }
  bool is_sparse() const { return is_sparse_; }

  detail::SparseOperand sparse() const { return sparse_; }
  /// A itself, or a copy if it is sparse.
  detail::Storage as_dense() const;
  const detail::Operand& b() const { return b_.operand; }
  /// Whether B came as a vector or not at all, so that X goes back as a vector.
  bool has_vector() const { return has_vector_; }

  /// Whether a dense A is Hermitian with a positive diagonal, as a positive definite matrix is.
  bool may_be_definite() const;

 private:
  void place_matrix(const std::string& argument, detail::Contents a);
  void place_right_side(const std::string& argument, detail::Contents b);

  bool is_sparse_ = true;
  bool has_vector_ = true;
  detail::Csr sparse_;
  DenseCopy dense_copy_;
  detail::Storage dense_;
  detail::Storage b_;
};

}  // namespace gable::cli
