#pragma once

#include <gable/detail/sparse_solvers.hpp>

#include "solvers/method.hpp"

namespace gable::detail::direct {

using krylov::Formula, krylov::reduced;

/// It applies A⁻¹.
class SparseFactors : public SparsePreconditioner {
 public:
  using SparsePreconditioner::SparsePreconditioner;

  virtual std::int64_t entries() const = 0;
  virtual Term log_determinant() const = 0;
  virtual Term determinant_sign() const = 0;
  /// That of `scaled_rcond`, for the matrix that was factored.
  virtual double rcond(const SparseOperand& a) const = 0;
};

/// These have no factors until their first `update`.
std::shared_ptr<SparseFactors> new_cholesky(const SparseOperand& a);
std::shared_ptr<SparseFactors> new_lu(const SparseOperand& a);

/// Factors that the device could never hold, whatever else it held.
class TooLarge : public MemoryError {
 public:
  using MemoryError::MemoryError;
};
/// What a device's memory and its pool's cap allow.
double capacity_of(Device device);
/// Throws MemoryError, with the figure, unless so many bytes can be had.
void require_room(const char* operation, double bytes, Device device);

/// Overwrites a contiguous matrix with A⁻¹ times it, or with `adjoint` A⁻ᴴ times it.
using InPlaceSolve = std::function<void(const Operand& sides, bool adjoint)>;

/// An estimate of 1 / ‖|A⁻¹| |A|‖, to which the units of the rows make no difference. `col_scales` are the columns'
/// units, and it looks for better ones if it must.
double scaled_rcond(const Csr& magnitudes, const Operand& col_scales, const InPlaceSolve& solve);
inline bool is_singular(double rcond, DType type) { return !(rcond > 2 * epsilon(type)); }

/// Solves for the matrix `x`, and corrects it while that halves the error of the worst equation. Gives the corrections.
int solve_and_refine(const SparseOperand& a, const Csr& magnitudes, const InPlaceSolve& solve, const Operand& b,
                     const Operand& x);

/// The flops of Cholesky for a pattern made symmetric, by minimum degree.
double flops_to_factor(const SparsePattern& a);

/// Throws unless `b` is a vector or a matrix that suits the rows of `a`.
void check_sides(const char* operation, const Operand& a, const Operand& b);

}  // namespace gable::detail::direct
