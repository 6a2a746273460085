#pragma once

#include <gable/detail/operator.hpp>

#include <optional>

#include "families/sparse_pattern.hpp"
#include "solvers/magnitudes.hpp"

namespace gable::detail {

/// What a solve needs of its A. All but a matrix have only `multiply`.
struct SystemMatrix {
  LinearMap multiply;
  std::function<Storage(std::int64_t size)> diagonal_blocks;
  std::function<bool()> is_hermitian;
  Magnitudes magnitudes;
  std::optional<SparseOperand> own_block;  ///< where this process's rows meet the same columns, if it is sparse
  const CsrState* sparse = nullptr;        ///< all of A, if it is sparse
  std::shared_ptr<void> copies;            ///< that the others read
};

/// A linear function of vectors, with its set-up done.
class Operator {
 public:
  Operator(DType type, Device device, std::int64_t rows, std::int64_t cols) : shape_(describe(type, 2, 1, rows, cols)) {
    shape_.device = device;
  }
  Operator(const Operator&) = delete;
  virtual ~Operator() = default;

  /// That of its matrix.
  const Operand& shape() const { return shape_; }

  /// For matrices with a vector in each column. They are contiguous, apart and not empty, and `x` is not conjugated.
  virtual void apply(const Operand& x, const Operand& y) const = 0;
  /// Throws ArgumentError if it has no conjugate transpose to apply.
  virtual void apply_adjoint(const Operand& x, const Operand& y) const;
  /// As `apply`, for such vectors.
  LinearMap on_vectors() const {
    return [this](const Operand& x, const Operand& y) { apply(transposed(x), transposed(y)); };
  }

  /// As the A of a solve, which writing `x` does not change.
  virtual SystemMatrix for_solving(const Operand& /*x*/) const { return {on_vectors()}; }
  /// What it is, after its shape and type.
  virtual std::string description() const = 0;

 private:
  Operand shape_;
};

/// One that is made from the values of a square sparse matrix.
class SparsePreconditioner : public Operator {
 public:
  /// Checks `a`, naming `operation`.
  SparsePreconditioner(const char* operation, const SparseOperand& a);

  /// Checks that `a` is like the first matrix. If this throws, nothing has changed.
  void update(const SparseOperand& a);

 protected:
  /// For a matrix with rows, on the kept pattern.
  virtual void set_up(const Call& call, const SparseOperand& a) = 0;

 private:
  const char* operation_;
  SharedPattern pattern_;
};

/// The diagonal blocks of a dense matrix, as `SystemMatrix` gives them.
Storage dense_diagonal_blocks(const Operand& a, std::int64_t size);

}  // namespace gable::detail
