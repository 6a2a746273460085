#pragma once

#include "families/blas.hpp"
#include "families/dense.hpp"
#include "runtime/operands/ranges.hpp"
#include "tuning/table.hpp"

namespace gable::detail {

/// How a routine reads the column-major matrix that lies in memory.
enum class Reading : std::uint8_t { plain, transposed, adjoint };

/// Turns views into the arguments of column-major BLAS, and copies those that BLAS cannot take as they are.
class BlasAdapter {
 public:
  explicit BlasAdapter(const Call& call);

  const Call& call() const { return call_; }
  const Blas& blas() const { return blas_; }
  const BlasLimits& limits() const { return limits_; }

  /// Of the strides alone.
  bool takes_by_columns(const Operand& a) const;
  bool takes(const Operand& a, Reading reading) const;
  bool takes(const Operand& a) const { return takes(a, Reading::plain) || takes_by_columns(transposed(a)); }
  /// How a symmetric or Hermitian update best reads `a`.
  Reading reading_for_update(const Operand& a, bool hermitian) const;
  /// Whether a symmetric update by `a` and its transpose is better done by gemm.
  bool prefers_gemm_to_syrk(const Operand& a) const;

  /// `a` as it is or, if the vendor cannot take it, a copy.
  Storage fitted(const Operand& a) const;
  Storage fitted(const Operand& a, Reading reading) const;
  /// The same for a column that is to be a vector.
  Storage fitted_vector(const Operand& a) const { return a.conjugated ? fitted(a, Reading::plain) : fitted(a); }

  // For operands that it takes.
  BlasMatrix matrix(const Operand& a) const;
  static BlasMatrix matrix(const Operand& a, Reading reading);
  BlasTriangle triangle(const Operand& a, Triangle triangle, bool unit = false) const;
  static BlasVector vector(const Operand& column);

 private:
  const Call& call_;
  const Blas& blas_;
  BlasLimits limits_;
};

}  // namespace gable::detail
