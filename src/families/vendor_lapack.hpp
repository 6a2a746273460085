#pragma once

#include "families/lapack.hpp"

namespace gable::detail {

/// LAPACK, as OpenBLAS and cuSOLVER both offer it, for each item of a batch. Items are column-major with no padding,
/// and are overwritten. For complex types, orgqr and syevd are ungqr and heevd, `values` are real, and `vt` is Vᴴ. No
/// operand is conjugated, and the diagonal of a Hermitian matrix arrives real. An item that fails has an `info` above
/// 0.
struct VendorLapack : Routines {
  static constexpr const char* name = "LAPACK";

  /// Of the lower triangle; zeros above it stay so. Columns may be padded.
  virtual void potrf(const Call& call, const Operand& a, std::int32_t* info) const = 0;
  virtual void getrf(const Call& call, const Operand& a, std::int32_t* swaps) const = 0;
  /// `tau` has a column for each item.
  virtual void geqrf(const Call& call, const Operand& a, const Operand& tau) const = 0;
  virtual void orgqr(const Call& call, const Operand& q, const Operand& tau) const = 0;

  // On a GPU, these wait. `values` has a column for each item.
  /// Of the lower triangle.
  virtual void syevd(const Call& call, const Operand& a, bool vectors, const Operand& values,
                     std::int32_t* info) const = 0;
  /// For items with no more columns than rows. `u` has no columns, as many as `a`, or as many as rows.
  virtual void gesvd(const Call& call, const Operand& a, const Operand& values, const Operand& u, const Operand& vt,
                     std::int32_t* info) const = 0;
  /// The same for one matrix through its polar decomposition, which gives V itself. It is far quicker for a large one,
  /// but may be less accurate. False if there is no such routine, or if it says that it failed.
  virtual bool try_gesvdp(const Call& /*call*/, const Operand& /*a*/, const Operand& /*values*/, const Operand& /*u*/,
                          const Operand& /*v*/) const {
    return false;
  }
};

inline void* item_address(const Operand& a, std::int64_t item) {
  return static_cast<std::byte*>(a.data) + item * a.item_stride() * a.element_size;
}

/// The members of `Lapack` by the device's `VendorLapack`, for where a back end has no kernel that wins.
namespace by_vendor {

/// In elements. It starts each column of one matrix on a line of the cache.
inline constexpr int cholesky_padding = 32;
/// By columns, as `potrf` takes it.
GABLE_API Factors padded_room_for_cholesky(const Operand& a);
GABLE_API Factors cholesky(const Call& call, const Operand& a);
GABLE_API Factors lu(const Call& call, const Operand& a);
GABLE_API void lu_in_place(const Call& call, const Operand& a, std::int32_t* permutation);
GABLE_API Factors qr(const Call& call, const Operand& a, Vectors q, const Operand& beside);
GABLE_API Spectrum eigh(const Call& call, const Operand& a, Vectors vectors);
GABLE_API Spectrum svd(const Call& call, const Operand& a, Vectors vectors);

}  // namespace by_vendor
}  // namespace gable::detail
