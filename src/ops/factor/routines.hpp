#pragma once

#include <gable/detail/factor.hpp>

#include "portable/coefficient.hpp"
#include "portable/substitution.hpp"
#include "runtime/call.hpp"

// Here every matrix is a batch, and no dimension is 0. Arrays of integers are contiguous, item after item.
namespace gable::detail {

/// The largest order that Gable's own kernels factor.
inline constexpr int largest_small_order = 32;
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
  Operand b;  ///< with no data, the identity
  Operand x;  ///< is `b`, or lies apart from it and from `a`
};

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
  /// The permutations that LAPACK's lists of exchanged rows, counted from 1, amount to.
  virtual void compose_swaps(const Call& call, std::int64_t count, std::int64_t n, const std::int32_t* swaps,
                             std::int32_t* permutation) const = 0;
  /// x = P b, where the two lie apart.
  virtual void permute_rows(const Call& call, const std::int32_t* permutation, const Operand& b,
                            const Operand& x) const = 0;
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
