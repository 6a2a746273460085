#pragma once

#include <gable/detail/packed.hpp>
#include <gable/detail/sparse.hpp>

#include <functional>
#include <memory>

namespace gable {

/// What `multigrid` is told of a matrix, beyond its entries.
struct MultigridOptions {
  /// Shares the memory of a matrix, or of a vector as one column.
  struct Columns {
    Columns() = default;
    template <detail::Stored X>
    Columns(const X& x) : term(detail::leaf(detail::Storage{operand_of(x), detail::Buffer::under(operand_of(x))})) {}
    detail::Term term;
  };

  /// The unknowns of each node, which follow each other: 3 for elasticity in space. At most 32.
  std::int64_t block_size = 1;
  /// Up to 32 vectors that the matrix would annihilate with no boundary conditions, such as the rigid-body modes. By
  /// default, a constant for each unknown of a node.
  Columns near_null_space = {};
};

/// The size of one level of multigrid.
struct MultigridLevel {
  std::int64_t rows, entries;
};

}  // namespace gable

// The fronts of linear operators, and of the preconditioners that are such.
namespace gable::detail {

/// Writes a linear function of the first vector into the second.
using LinearMap = std::function<void(const Operand&, const Operand&)>;

class Operator;
using SharedOperator = std::shared_ptr<Operator>;

// These borrow the matrix.
GABLE_API SharedOperator operator_of(const SparseOperand& a);
GABLE_API SharedOperator operator_of(const Operand& a);
GABLE_API SharedOperator operator_of(const PackedOperand& a);
/// `shape` is that of the matrix which the map stands for, with its type and device.
GABLE_API SharedOperator operator_of(LinearMap map, const Operand& shape, LinearMap adjoint = {});

GABLE_API SharedOperator multigrid(const SparseOperand& a, const MultigridOptions& options);
GABLE_API SharedOperator incomplete_factors(const SparseOperand& a, bool cholesky);

/// Throws ArgumentError, naming `operation`, if there is none.
GABLE_API Operator& held(const char* operation, const SharedOperator& a);
GABLE_API const Operand& shape_of(const Operator& a);
/// `x` and `y` are vectors, or matrices with a vector in each column.
GABLE_API void apply_operator(const Operator& a, const Operand& x, const Operand& y);
GABLE_API std::string to_text(const Operator& a);

// Each of these is for the operators that its public member is for.
GABLE_API void update(Operator& preconditioner, const SparseOperand& a);
GABLE_API std::vector<MultigridLevel> levels_of(const Operator& multigrid);
GABLE_API std::int64_t bytes_of(const Operator& multigrid);
GABLE_API Csr factors_of(const Operator& incomplete);
GABLE_API double shift_of(const Operator& incomplete);

}  // namespace gable::detail
