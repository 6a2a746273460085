#pragma once

#include <gable/detail/factor.hpp>

#include "portable/coefficient.hpp"
#include "portable/plain_lu.hpp"
#include "runtime/call.hpp"

// Here every matrix is a batch, and no dimension is 0. Arrays of integers are contiguous, item after item.
namespace gable::detail {

/// In elements. It starts each column on a line of the cache.
inline constexpr int large_cholesky_padding = 32;

/// x = alpha U⁻¹ L⁻¹ P b for each item, where L and U are triangles of `a`, which alone may be conjugated.
struct Substitution {
  Operand a;
  Sweep lower = Sweep::none;
  Sweep upper = Sweep::none;
  bool mirrored = false;                      ///< U is the adjoint of the lower triangle
  const std::int32_t* permutation = nullptr;  ///< row i of P b is this row of b
  Coefficient alpha = {1};
  Operand b;                  ///< with no data, the identity
  Operand x;                  ///< is `b`, or lies apart from it and from `a`
  bool equilibrated = false;  ///< so no pivot that matters `is_extreme`
};

inline StridedItems strided_items(const Operand& a) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride()};
}

/// Gable's own kernels.
struct FactorKernels : Routines {
  static constexpr const char* name = "factorization kernels";

  // Up to `largest_small_order`. `a` is not conjugated, and the factors are contiguous and row-major.
  virtual void cholesky(const Call& call, const Operand& a, const Operand& l, std::int32_t* status) const = 0;
  virtual void lu(const Call& call, const Operand& a, const Operand& factors, std::int32_t* permutation,
                  std::int32_t* status) const = 0;
  virtual void substitute(const Call& call, const Substitution& substitution) const = 0;

  // For any order.
  /// In place, for column-major items with zeros above the diagonal. A batch is contiguous; the columns of a single
  /// item are padded to a multiple of `large_cholesky_padding`. A bad pivot shows on the diagonal. False, with nothing
  /// done, where LAPACK is the faster.
  virtual bool try_large_cholesky(const Call& call, const Operand& l) const = 0;
  /// The most rows that `solve_narrow` takes for the triangles of `a` and the columns `x`, or 0 where another way is as
  /// good.
  virtual std::int64_t largest_narrow_solve(const Operand& a, const Operand& x) const = 0;
  /// x = a⁻¹ x for each item, with few columns.
  virtual void solve_narrow(const Call& call, const TriangularOperand& a, const Operand& x) const = 0;
  /// Vendors multiply by a pivot's reciprocal. This factors again each item that has a pivot which `is_extreme`.
  virtual void mend_extreme_pivots(const Call& call, DType type, const VendorLu& lu) const = 0;
  /// The permutations that LAPACK's lists of exchanged rows, counted from 1, amount to.
  virtual void compose_swaps(const Call& call, std::int64_t count, std::int64_t n, const std::int32_t* swaps,
                             std::int32_t* permutation) const = 0;
  /// x = P b, where the two lie apart.
  virtual void permute_rows(const Call& call, const std::int32_t* permutation, const Operand& b,
                            const Operand& x) const = 0;
};

/// The steps of `solve` and `inverse`. portable/systems.hpp has the method.
struct SystemKernels : Routines {
  static constexpr const char* name = "solving kernels";

  // Up to `largest_small_order`.
  /// Scales, factors, screens and solves, in one pass. The operands are those that `systems` describes.
  virtual void solve_small(const Call& call, const Operand& a, const Operand& b, const Operand& x,
                           const Systems& systems) const = 0;
  /// Gives each doubtful item a `CarefulSolve`.
  virtual void settle_small(const Call& call, DType type, const Systems& systems) const = 0;

  // For any order.
  /// Finds the scales, and writes the scaled matrices to `factors`, which lie by columns.
  virtual void equilibrate(const Call& call, const Operand& a, const Operand& factors,
                           const LargeSystems& systems) const = 0;
  /// Fills `y`, once there is a permutation.
  virtual void start(const Call& call, DType type, const LargeSystems& systems) const = 0;
  /// Once `y` is solved for, finds the weights and the peaks, screens, and writes X.
  virtual void finish(const Call& call, DType type, const LargeSystems& systems) const = 0;
};

/// LAPACK, as OpenBLAS and cuSOLVER both offer it. Matrices are contiguous and column-major, and are overwritten.
/// For complex types, orgqr and syevd are ungqr and heevd, `values` are real, and `vt` is Vᴴ. No operand is conjugated,
/// and the diagonal of a Hermitian matrix arrives real.
struct Lapack : Routines {
  static constexpr const char* name = "LAPACK";

  /// Of the lower triangle; zeros above it stay so. Columns may be padded. An item that fails has an `info` above 0.
  virtual void potrf(const Call& call, const Operand& a, std::int32_t* info) const = 0;
  virtual void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const = 0;

  // These take one matrix.
  virtual void geqrf(const Call& call, const Operand& a, void* tau) const = 0;
  virtual void orgqr(const Call& call, const Operand& q, void* tau) const = 0;
  /// Of the lower triangle. False if it does not converge.
  virtual bool syevd(const Call& call, const Operand& a, void* values) const = 0;
  /// The thin decomposition of a matrix with no more columns than rows. False if it does not converge.
  virtual bool gesvd(const Call& call, const Operand& a, void* values, void* u, void* vt) const = 0;
};

}  // namespace gable::detail
