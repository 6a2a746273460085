#pragma once

#include <gable/detail/factor.hpp>

#include "portable/coefficient.hpp"
#include "portable/plain_lu.hpp"
#include "runtime/call.hpp"

// Here every matrix is a batch, and no dimension is 0. Arrays of integers are contiguous, item after item.
namespace gable::detail {

/// x = alpha U⁻¹ L⁻¹ P b for each item, where L and U are triangles of `a`, which alone may be conjugated.
struct Substitution {
  Operand a;
  Sweep lower = Sweep::none;
  Sweep upper = Sweep::none;
  bool mirrored = false;                      ///< U is the adjoint of the lower triangle
  const std::int32_t* permutation = nullptr;  ///< row i of P b is this row of b
  Coefficient alpha = {1};
  Operand b;                          ///< with no data, the identity
  Operand x;                          ///< is `b`, or lies apart from it and from `a`
  bool equilibrated = false;          ///< so no pivot that matters `is_extreme`
  const Verdict* screened = nullptr;  ///< if it is given, the items that it has as solved may be passed over
};

inline StridedItems strided_items(const Operand& a) {
  return {a.data, a.item_stride(), a.row_stride(), a.col_stride()};
}

/// For the solutions `x`. The small kernels spread items over the device; BLAS does that for one matrix's many columns.
inline bool suits_small_kernels(const Operand& x) {
  return x.rows() <= largest_small_order && (x.count() > 1 || x.cols() <= largest_small_order);
}

/// What solving with factors needs, beside BLAS.
struct FactorKernels : Routines {
  static constexpr const char* name = "factorization kernels";

  /// Whether `substitute` takes the solutions `x`, in one launch.
  virtual bool takes(const Call& call, const Operand& x) const = 0;
  virtual void substitute(const Call& call, const Substitution& substitution) const = 0;

  // For any order.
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

  /// Whether the next two take the solutions `x`.
  virtual bool takes(const Call& call, const Operand& x) const = 0;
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

}  // namespace gable::detail
